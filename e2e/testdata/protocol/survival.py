"""What students do to a kernel, through jupyter_client."""
import os
import signal
import tempfile
import time
import unittest

import psutil
from jupyter_client import KernelManager

TIMEOUT = 60
FORK = 'child := exec.Command("sleep", "100"); child.Start()'


class Case(unittest.TestCase):
    def start(self, env={}, **manager):
        self.km = KernelManager(kernel_name="gophernb", **manager)
        self.km.start_kernel(env={**os.environ, **env})
        self.kc = self.km.client()
        self.kc.start_channels()
        self.addCleanup(self.km.shutdown_kernel, now=True)
        self.addCleanup(self.kc.stop_channels)
        self.kc.wait_for_ready(TIMEOUT)

    def cell(self, code, on_output=None, **options):
        """Runs a cell, and returns its reply and its (stream, text) pairs. on_output is called at the first."""
        outputs = []

        def hook(m):
            c = m["content"]
            if m["msg_type"] == "stream":
                outputs.append((c["name"], c["text"]))
            elif "data" in c:
                outputs.append(("value", c["data"]["text/plain"]))
            else:
                return
            if on_output and len(outputs) == 1:
                on_output()

        return self.kc.execute_interactive(code, output_hook=hook, timeout=TIMEOUT, **options)["content"], outputs

    def ok(self, code, **options):
        reply, outputs = self.cell(code, **options)
        self.assertEqual(reply["status"], "ok", reply)
        return "".join(text for _, text in outputs)

    def fails(self, code, kind, *parts, **options):
        reply, outputs = self.cell(code, **options)
        self.assertEqual(reply.get("ename"), kind, reply)
        for part in parts:
            self.assertIn(part, "\n".join(reply["traceback"]))
        self.assertNotIn("goroutine ", "".join(text for _, text in outputs))
        return reply

    def family(self):
        kernel = psutil.Process(self.km.provisioner.pid)
        return [kernel, *kernel.children(recursive=True)]

    def assert_gone(self, processes):
        def alive(p):
            try:
                return p.is_running() and p.status() != psutil.STATUS_ZOMBIE
            except psutil.NoSuchProcess:
                return False

        deadline = time.monotonic() + TIMEOUT
        while any(map(alive, processes)) and time.monotonic() < deadline:
            time.sleep(0.02)
        self.assertEqual([p for p in processes if alive(p)], [])


class Errors(Case):
    def test_variables_survive(self):
        self.start()
        self.ok("kept := 42")
        for code, kind in [
            ("var m map[int]int; m[1] = 1", "Panic"),
            ('go func() { panic("boom") }(); time.Sleep(time.Minute)', "Panic"),
            ("func deep(n int) int { return deep(n+1) + 1 }\ndeep(0)", "StackOverflow"),
            ("os.Exit(3)", "Exit"),
            ("<-make(chan int)", "Deadlock"),
        ]:
            with self.subTest(code):
                self.fails(code, kind)
                self.assertEqual(self.ok("kept"), "42")

    def test_fatal_errors(self):
        self.start(env={"GOPHERNB_MEMORY": "300"})
        self.ok("type P struct{ X int }\nfunc twice(p P) int { return 2 * p.X }\nkept := 42")
        for code, cause in [
            ("new(sync.Mutex).Unlock()", "unlock of unlocked mutex"),
            ("m := map[int]int{}\nfor range 4 { go func() { for i := 0; ; i++ { m[i%999] = i } }() }\ntime.Sleep(time.Minute)", "concurrent map"),
            ('var all []string\nfor { all = append(all, strings.Repeat("x", 1<<20)) }', "out of memory"),
            ("p, _ := os.FindProcess(os.Getpid()); p.Kill(); time.Sleep(time.Minute)", "killed"),
        ]:
            with self.subTest(cause):
                self.ok("kept := 42")
                reply = self.fails(code, "Fatal", cause, "kept")
                self.assertLess(len(reply["traceback"]), 8)
                self.assertEqual(self.ok("twice(P{4})"), "8")

    def test_run_all_stops_at_the_error(self):
        self.start()
        for code in ["1", "missing", "2", "3"]:
            self.kc.execute(code)
        got = [self.kc.get_shell_msg(timeout=TIMEOUT)["content"]["status"] for _ in range(4)]
        self.assertEqual(got, ["ok", "error", "aborted", "aborted"])


class Interrupts(Case):
    def by_message(self):
        self.kc.control_channel.send(self.kc.session.msg("interrupt_request", {}))

    def test_interrupts(self):
        self.start()
        self.ok("kept := 42")
        for code in ["for {}", "time.Sleep(time.Hour)", "for { fmt.Println(1) }", 'exec.Command("sleep", "100").Run()', "var s string; fmt.Scan(&s)"]:
            for interrupt in [self.km.interrupt_kernel, self.by_message]:
                with self.subTest(code, how=interrupt.__name__):
                    self.fails('fmt.Println("started")\n' + code, "Interrupted", on_output=interrupt, allow_stdin=True, stdin_hook=lambda _: None)
                    self.assertEqual(self.ok("kept"), "42")

    def test_second_interrupt(self):
        self.start()
        self.ok("kept := 42")

        def freeze():
            self.family()[1].suspend()
            self.km.interrupt_kernel()
            self.by_message()

        self.fails('fmt.Println("started"); for {}', "Interrupted", "kept", on_output=freeze)
        self.assertEqual(self.ok("1 + 1"), "2")


class Output(Case):
    def test_order(self):
        self.start()
        _, outputs = self.cell('fmt.Print(1); fmt.Fprint(os.Stderr, 2); fmt.Print(3); Show(4); print(5); 6')
        self.assertEqual(outputs, list(zip(["stdout", "stderr", "stdout", "value", "stderr", "value"], "123456")))

    def test_many_lines_and_a_flood(self):
        self.start()
        self.assertEqual(self.ok("for i := range 100000 { fmt.Println(i) }"), "".join(f"{i}\n" for i in range(100000)))
        text = self.ok('for range 100000 { fmt.Println(strings.Repeat("é", 99)) }; fmt.Println("end")')
        self.assertLess(len(text.encode()), 3e6)
        self.assertIn("bytes were left out", text)
        self.assertNotIn("\ufffd", text)
        self.assertTrue(text.endswith("end\n"))

    def test_background(self):
        self.start()
        self.ok('go func() { time.Sleep(100 * time.Millisecond); fmt.Print("late") }()')
        self.assertEqual(self.kc.get_iopub_msg(timeout=TIMEOUT)["content"]["text"], "late")

    def test_input(self):
        self.start()
        answers = ["3 4", "Ada Lovelace"]
        options = dict(allow_stdin=True, stdin_hook=lambda _: self.kc.input(answers.pop(0)))
        self.assertEqual(self.ok("var a, b int; fmt.Scan(&a, &b); a * b", **options), "12")
        self.assertEqual(self.ok("in := bufio.NewScanner(os.Stdin); in.Scan(); len(in.Text())", **options), "12")
        self.assertEqual(self.ok("_, err := fmt.Scan(&a); err == io.EOF", allow_stdin=False), "true")


class Life(Case):
    def test_nothing_outlives_the_kernel(self):
        for end in [lambda: self.kc.shutdown(), lambda: self.family()[0].kill(), lambda: self.km.signal_kernel(signal.SIGTERM)]:
            self.start()
            self.ok(FORK + '; go func() { for i := 0; ; i++ {} }()')
            family = self.family()
            self.assertGreaterEqual(len(family), 3)
            end()
            self.assert_gone(family)

    def test_ipc_and_restart(self):
        folder = self.enterContext(tempfile.TemporaryDirectory())
        self.start(transport="ipc", ip=folder + "/kernel")
        for now in [False, True]:
            self.ok("x := 1")
            self.km.restart_kernel(now=now)
            self.kc.wait_for_ready(TIMEOUT)
            self.fails("x", "CompileError", "undefined: x")
        self.assertTrue(self.kc.hb_channel.is_beating())

    def test_no_go_on_the_path(self):
        self.start(env={"PATH": "/nowhere"})
        self.assertEqual(self.ok("slices.Max([]int{1, 3, 2})"), "3")
