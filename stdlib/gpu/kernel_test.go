package gpu

import (
	"errors"
	"math"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/gophernb/gophernb/internal/hosting/hostingtest"
	"github.com/gophernb/gophernb/stdlib/linalg"
)

const source = `
typedef float real;
kernel void axpy(global real *y, real a, global const float *x) {
	int i = get_global_id(0);
	y[i] += a*x[i];
}
kernel void add(global int *a, global int *b, global int *c) {
	int i = get_global_id(0);
	c[i] = a[i] + b[i];
}
kernel void numbers(global long *out, char a, unsigned int b, long c, float d) {
	out[0] = a, out[1] = b, out[2] = c, out[3] = d;
}
kernel void reverse(global float4 *x, local float4 *shared) {
	int i = get_local_id(0), n = get_local_size(0);
	shared[i] = x[get_global_id(0)];
	barrier(CLK_LOCAL_MEM_FENCE);
	x[get_global_id(0)] = shared[n - 1 - i];
}
kernel void label(global float *m, int rows, int cols) {
	int col = get_global_id(0), row = get_global_id(1);
	if (row < rows && col < cols) m[row*cols + col] += 10*row + col;
}
kernel void spin(global uint *x, long rounds) {
	uint v = x[0];
	for (long i = 0; i < rounds; i++) v = v*v + (v >> 3) + 1;
	x[0] = v;
}
kernel void divide(global int *x, int d) { x[0] /= d; }
kernel void store(global int *x, long i) { x[i] = 1; }
`

func kernel(t testing.TB, name string) *Kernel {
	t.Helper()
	return must(device(t).KernelNamed(name, source))
}

func wantEqual[T comparable](t *testing.T, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestSlicesGoThereAndBack(t *testing.T) {
	type metres float32
	y, x := []metres{1, 2, 3}, []float32{10, 20, 30}
	timing := must(kernel(t, "axpy").Run(Items(3), y, 2, x))
	wantEqual(t, y, 21, 42, 63)
	if timing.Uploaded != 24 || timing.Downloaded != 12 || timing.Upload <= 0 || timing.Download <= 0 {
		t.Error("x is const, so it should only go up:", timing)
	}
	must(kernel(t, "axpy").Run(Items(0), []float32{}, 2, []float32(nil)))
}

func TestOneSliceTwiceIsOneArray(t *testing.T) {
	x, y := []int32{1, 2, 3}, []int32{10, 20, 30}
	must(kernel(t, "add").Run(Items(3), x, y, x))
	wantEqual(t, x, 11, 22, 33)
	wantError(t, failure(kernel(t, "add").Run(Items(2), x[:2], y, x[1:])), "argument 3", "overlaps a")
}

func TestBuffersStayOnTheDevice(t *testing.T) {
	d := device(t)
	x, y := upload(d, []float32{1, 2, 3}), must(Make[float32](d, 3))
	defer y.Free()
	for range 3 {
		if timing := must(kernel(t, "axpy").Run(Items(3), y, 1, x)); timing.Transfer() != 0 {
			t.Error(timing)
		}
	}
	must(x.Write([]float32{100, 0, 0}))
	must(kernel(t, "axpy").Run(Items(3), y, 1, x))
	got := make([]float32, 3)
	must(y.Read(got))
	wantEqual(t, got, 103, 6, 9)

	wantError(t, failure(y.Read(got[:2])), "buffer of 3 float32", "it has 2 float32")
	wantError(t, failure(y.Write(make([]int32, 3))), "it has 3 int32")
	wantError(t, failure(y.Read(x)), "on a device itself")
	x.Free()
	x.Free()
	wantError(t, failure(x.Read(got)), "has been freed")
	wantError(t, failure(Make[float64](d, 1<<40)), "too large")
	wantError(t, failure(Make[float64](d, 1<<40, 1<<40)), "no buffer of")
	wantError(t, failure(Make[float64](d, -1)), "no buffer of")
}

func TestAViewLongerThanAChunk(t *testing.T) {
	const rows, cols = 2900, 2901
	whole := linalg.NewDense32(rows, cols+2, nil)
	for i := range whole.Data {
		whole.Data[i] = float32(i)
	}
	b := upload(device(t), whole.Slice(0, rows, 1, cols+1))
	defer b.Free()
	back := linalg.NewDense32(rows, cols+3, nil)
	must(b.Read(back.Slice(0, rows, 2, cols+2)))
	for i := range rows {
		want := slices.Concat([]float32{0, 0}, whole.Data[i*whole.Stride+1:][:cols], []float32{0})
		if !slices.Equal(back.Data[i*back.Stride:][:cols+3], want) {
			t.Fatal("row", i, "differs")
		}
	}
}

func TestGroupsAndLocalMemory(t *testing.T) {
	x := []float32{1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 4, 4}
	must(kernel(t, "reverse").Run(Items(4).InGroups(2), x, Local(2)))
	wantEqual(t, x, 2, 2, 2, 2, 1, 1, 1, 1, 4, 4, 4, 4, 3, 3, 3, 3)

	m := linalg.NewDense32(3, 4, nil)
	must(kernel(t, "label").Run(Items(3, 2).InGroups(2, 4), m.Slice(1, 3, 1, 4), 2, 3))
	wantEqual(t, m.Data, 0, 0, 0, 0, 0, 0, 1, 2, 0, 10, 11, 12)
}

func TestNumbersAreConverted(t *testing.T) {
	out := make([]int, 4)
	must(kernel(t, "numbers").Run(Items(1), out, -128, uint64(math.MaxUint32), math.MinInt64+1, 7.9))
	wantEqual(t, out, -128, math.MaxUint32, math.MinInt64+1, 7)
	must(kernel(t, "numbers").Run(Items(1), out, 3.0, 1e6, int8(-1), 5))
	wantEqual(t, out, 3, 1e6, -1, 5)
}

func TestWrongArguments(t *testing.T) {
	f, out, one := make([]float32, 4), make([]int64, 4), Items(1)
	for _, c := range []struct {
		kernel string
		grid   Grid
		args   []any
		want   string
	}{
		{"axpy", one, []any{f, 1}, "*x) takes 3 arguments after the grid, not 2"},
		{"axpy", one, []any{f, 1, make([]float64, 4)},
			"argument 3 of axpy, for global const float *x: it holds float64, which is OpenCL's double; use float32"},
		{"add", one, []any{[]int{1}, nil, nil}, "it holds int, which is OpenCL's long; use int32"},
		{"axpy", one, []any{1, 1, f}, "not a slice of numbers"},
		{"axpy", one, []any{[][]float32{f}, 1, f}, "it is a [][]float32"},
		{"axpy", one, []any{nil, 1, f}, "it is nil"},
		{"axpy", one, []any{(*Buffer)(nil), 1, f}, "it is nil"},
		{"axpy", one, []any{mat.NewDense(1, 1, nil).T(), 1, f}, "can take a result"},
		{"axpy", one, []any{&linalg.Dense32{Rows: 3, Cols: 3, Stride: 3, Data: f}, 1, f}, "do not make"},
		{"axpy", one, []any{f, f, f}, "it is a []float32, not a number"},
		{"axpy", one, []any{f, "1", f}, "it is a string, not a number"},
		{"axpy", one, []any{f, 1e300, f}, "float cannot hold 1e+300"},
		{"axpy", one, []any{f, Local(1), f}, "only for a pointer to local memory"},
		{"numbers", one, []any{out, 128, 0, 0, 0}, "char cannot hold 128"},
		{"numbers", one, []any{out, 0, -1, 0, 0}, "uint cannot hold -1"},
		{"numbers", one, []any{out, 0, 0, 0.5, 0}, "long cannot hold 0.5"},
		{"numbers", one, []any{out, 0, 0, uint64(1 << 63), 0}, "long cannot hold"},
		{"numbers", one, []any{out, 0, 0, math.NaN(), 0}, "long cannot hold NaN"},
		{"reverse", one, []any{f, f}, "as in gpu.Local(256)"},
		{"reverse", one, []any{f, Local(1 << 28)}, "needs 4 GiB of local memory"},
		{"axpy", Grid{}, []any{f, 1, f}, "one to three sizes"},
		{"axpy", Items(-1), []any{f, 1, f}, "none negative"},
		{"axpy", one.InGroups(1, 1), []any{f, 1, f}, "for each dimension"},
		{"axpy", one.InGroups(0), []any{f, 1, f}, "positive size"},
		{"axpy", one.InGroups(1 << 20), []any{f, 1, f}, "groups are too large"},
	} {
		wantError(t, failure(kernel(t, c.kernel).Run(c.grid, c.args...)), c.want)
	}
}

func TestAWritePastTheEndIsCaught(t *testing.T) {
	a, c := make([]int32, 100), make([]int32, 100)
	a[0] = 1
	_, err := kernel(t, "add").Run(Items(100).InGroups(64), a, a, c)
	wantError(t, err, "wrote c[100], past the end of its 100 elements")
	wantEqual(t, c[:1], 0)

	b := upload(device(t), c)
	defer b.Free()
	wantError(t, failure(kernel(t, "store").Run(Items(1), b, 103)), "wrote x[103]")
	must(kernel(t, "store").Run(Items(1), b, 99))
}

func TestBuildErrorsHaveTheirLines(t *testing.T) {
	d := device(t)
	_, err := d.Kernel("\r\nkernel void f(global float *x) {\r\n\tx[0] = nothing;\r\n\tx[1] = 2\r\n}")
	var e *BuildError
	if !errors.As(err, &e) || len(e.Problems) != 2 || e.Problems[1].Line != 4 {
		t.Fatalf("%#v", e)
	}
	wantError(t, err, "line 3: ", "nothing'\n    x[0] = nothing;\n           ^\nline 4: ")
	wantError(t, failure(d.Kernel(" ")), "no kernel")
	wantError(t, failure(d.Kernel("float f(float x) { return x; }")), "no kernel")
	wantError(t, failure(d.Kernel(source)), "axpy", "KernelNamed")
	wantError(t, failure(d.KernelNamed("sub", source)), `no kernel "sub"`, "add")
	_, err = d.Kernel("typedef struct { float x; } Body;\nkernel void f(global Body *b) {}")
	wantError(t, err, "global Body *b, which Go cannot pass")
}

func TestEachDriversLog(t *testing.T) {
	for _, log := range []string{
		"<kernel>:2:3: error: oops\n  b c\n  ^\n",
		"error: /home/a b/.cache/pocl/tempfile_1.cl:2:3: oops\nwarning: /x.cl:1:1: hm",
		"error: /t.cl:2:3 <Spelling=/t.cl:1:1>: oops",
		"C:\\Temp\\OCL1.cl:2:3: error: oops\r\n",
		"program_source:1:1: warning: hm\n1:2:3: error: oops",
		"2:3: error: oops",
	} {
		wantEqual(t, newBuildError("a\nb c", log).Problems, Problem{2, 3, "oops", "b c"})
	}
	wantError(t, newBuildError("a", "cannot find symbol f"), "cannot find symbol f")
	wantError(t, newBuildError("a", "header.h:1:1: error: oops"), "header.h:1:1")
}

func TestMemoryIsFreed(t *testing.T) {
	d := device(t)
	for i := range 24 {
		must(Make[byte](d, 32<<20))
		if d.Allocated() > 2*minGarbage {
			t.Fatalf("after %d dropped buffers, %d bytes are held", i, d.Allocated())
		}
	}
	must(kernel(t, "axpy").Run(Items(1), []float32{1}, 1, []float32{1}))
	wantError(t, failure(kernel(t, "axpy").Run(Items(1), []float32{1}, 1, 1)), "argument 3")
	for start := time.Now(); d.Allocated() > 0; time.Sleep(time.Millisecond) {
		runtime.GC()
		if time.Since(start) > time.Minute {
			t.Fatal(d.Allocated(), "bytes are still held")
		}
	}
}

func TestGoroutinesTakeTurns(t *testing.T) {
	k := kernel(t, "axpy")
	var wg sync.WaitGroup
	for g := range 4 {
		wg.Go(func() {
			y := []float32{0, 0, 0}
			x := upload(k.device, []float32{1, 2, 3})
			defer x.Free()
			for range 20 {
				must(k.Run(Items(3), y, g, x))
			}
			wantEqual(t, y, float32(20*g), float32(40*g), float32(60*g))
		})
	}
	wg.Wait()
}

func TestAnInterruptEndsTheWait(t *testing.T) {
	k, x := kernel(t, "spin"), []uint32{1}
	checks := 0
	hostingtest.OnPoll(t, func() {
		checks++
		if checks > 4 { // The first three checks come before the launch.
			panic("interrupted")
		}
	})
	func() {
		defer func() {
			if recover() != "interrupted" || k.device.leftover.Load() == nil {
				t.Error("the call did not end while the kernel ran")
			}
		}()
		defer hostingtest.OnPoll(t, func() {})
		must(k.Run(Items(1), x, 5e7))
	}()
	y := []uint32{1}
	for _, err := k.Run(Items(1), y, 1); err != nil; _, err = k.Run(Items(1), y, 1) {
		wantError(t, err, "still busy with the kernel spin") // on a slow machine
	}
	wantEqual(t, append(x, y...), 1, 2)
}

var zero int

func TestGoKeepsItsSignals(t *testing.T) {
	must(kernel(t, "divide").Run(Items(1), []int32{1}, 0))
	var nowhere *[1]int
	for _, fault := range []func(){func() { nowhere[zero]++ }, func() { zero = 1 / zero }} {
		func() {
			defer func() {
				if _, ok := recover().(runtime.Error); !ok {
					t.Error("no panic")
				}
			}()
			fault()
		}()
	}
}
