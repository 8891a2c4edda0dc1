"""A kernel that uses an OpenCL device, which must be there."""
import threading

import survival

SPIN = """dev, err := gpu.Default()
if err != nil { panic(err) }
spin, err := dev.Kernel(`kernel void spin(global uint *x, long n) { uint v = x[0]; while (n--) v = v*v + (v >> 3) + 1; x[0] = v; }`)
x := []uint32{1}
spin.Run(gpu.Items(1), x, 1)
x"""


class Devices(survival.Case):
    def test_panics_and_interrupts_outlive_the_drivers_signal_handlers(self):
        self.start()
        self.assertEqual(self.ok(SPIN), "[2]")
        for _ in range(2):  # LLVM's handlers remove themselves when they are first called
            self.fails("var p *int; *p = 1", "Panic", "nil pointer")
            self.fails("(*strings.Reader)(nil).Len()", "Panic", "nil pointer")  # this one is a real SIGSEGV
            self.fails("zero := 0; 1 / zero", "Panic", "divide by zero")
            self.fails('fmt.Println("go"); for {}', "Interrupted", on_output=self.km.interrupt_kernel)
        self.ok("""signals := make(chan os.Signal, 1)
            signal.Notify(signals, syscall.SIGTERM)
            self, _ := os.FindProcess(os.Getpid())
            self.Signal(syscall.SIGTERM)
            <-signals""")
        self.fails("<-make(chan int)", "Deadlock")
        self.assertEqual(self.ok("spin.Run(gpu.Items(1), x, 1); x"), "[5]")

    def test_a_long_kernel_is_interrupted(self):
        self.start()
        self.ok(SPIN)
        self.fails('fmt.Println("go"); spin.Run(gpu.Items(1), x, 1e11)', "Interrupted",
                   on_output=threading.Timer(0.5, self.km.interrupt_kernel).start)
        self.assertIn("still busy with the kernel spin", self.ok("_, err = spin.Run(gpu.Items(1), x, 1); err"))
        self.assertEqual(self.ok("x"), "[2]")
