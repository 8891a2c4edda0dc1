package simt

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/gophernb/gophernb/stdlib/plot"
)

func zeros(name string, n int) *Array { return Global(name, make([]float32, n)) }

func TestThreadsBlocksAndWarps(t *testing.T) {
	x := zeros("x", 3*40)
	r := Launch(3, 40, func(t *Thread) { t.Store(x, t.ID, float32(t.Block*10000+t.Warp()*100+t.Lane())) })
	if x.Data[119] != 20107 || r.Warps != 6 || r.Instructions != 6 ||
		r.Efficiency() != 40.0/64 || len(r.Warp(5).Columns) != 8 {
		t.Errorf("%v\n%v", x.Data, r)
	}
}

func TestDivergence(t *testing.T) {
	both := func(side func(t *Thread) bool) *Result {
		return Launch(1, 64, func(t *Thread) {
			t.If(side(t), func() { t.Work(10) }, func() { t.Work(10) })
			t.Work(1)
		})
	}
	if byLane := both(func(t *Thread) bool { return t.ID%2 == 0 }); byLane.Instructions != 44 || byLane.Divergent != 2 {
		t.Error(byLane)
	}
	byWarp := both(func(t *Thread) bool { return t.Warp() == 0 })
	if byWarp.Instructions != 2*12 || byWarp.Divergent != 0 || byWarp.Efficiency() != 1 {
		t.Error(byWarp)
	}
	const want = `Warp 0: 7 rows, 3 columns
lane         0  1  2
0. loop      F  T  T  diverges
1. │ work 2  .  #  #
2. loop      .  F  T  diverges
3. │ work 2  .  .  #
4. loop      .  .  F
5. work 1    #  #  #
6. work 1    .  .  #`
	r := Launch(1, 3, func(t *Thread) {
		t.For(0, t.ID, 1, func(int) { t.Work(2) })
		t.Work(1 + t.ID/2)
	})
	if !strings.HasPrefix(r.String(), want) {
		t.Errorf("got\n%v", r)
	}
}

func TestGoBranchesJoinAgain(t *testing.T) {
	x, y := zeros("x", 32), zeros("y", 32)
	r := Launch(1, 32, func(t *Thread) {
		if t.ID >= 30 {
			return
		}
		if t.ID%2 == 1 {
			t.Load(x, t.ID)
		}
		t.Store(y, t.ID, 1)
	})
	if r.Instructions != 2 || r.ActiveLanes != 15+30 || r.Divergent == 0 {
		t.Errorf("got\n%v", r)
	}
}

func TestGoBranchesAreToldApartByTheirCalls(t *testing.T) {
	work := func(t *Thread) { t.Work(1) }
	for name, c := range map[string]struct {
		kernel                  func(*Thread)
		instructions, divergent int
		estimated               bool
	}{
		"sides that look alike": {func(t *Thread) {
			if t.ID%2 == 0 { //nolint:gocritic,revive // the sides are meant to be the same
				work(t)
			} else {
				work(t)
			}
			work(t)
		}, 3, 1, true},
		"the lane with more to do waits": {func(t *Thread) {
			if t.ID == 0 {
				work(t)
			}
			work(t)
			if t.ID != 0 {
				work(t)
				work(t)
			}
		}, 4, 2, true},
		"sides that swap in a loop": {func(t *Thread) {
			for i := range 4 {
				if (t.ID+i)%2 == 0 {
					t.Work(2)
				} else {
					t.Work(3)
				}
				work(t)
			}
		}, 24, 4, true},
		"rounds that cannot be told apart": {func(t *Thread) {
			for i := range 4 {
				if (t.ID+i)%2 == 0 {
					work(t)
				}
			}
		}, 2, 0, true},
		"rounds with barriers": {func(t *Thread) {
			for range 4 {
				t.For(0, 2, 1, func(int) { work(t) })
				t.Sync()
			}
		}, 24, 0, false},
	} {
		r := Launch(1, 32, c.kernel)
		saysEstimated := strings.Contains(r.Table().Note, "may diverge more")
		if r.Instructions != c.instructions || r.Divergent != c.divergent || saysEstimated != c.estimated {
			t.Errorf("%s:\n%v", name, r)
		}
	}
}

func TestCoalescingAndBanks(t *testing.T) {
	x := zeros("x", 2048)
	for _, c := range []struct{ first, stride, transactions, ways int }{
		{0, 1, 1, 1}, {1, 1, 2, 1}, {31, -1, 1, 1}, {5, 0, 1, 1},
		{0, 2, 2, 2}, {0, 3, 3, 1}, {0, 8, 8, 8}, {0, 32, 32, 32}, {0, 33, 32, 1},
	} {
		r := Launch(1, 32, func(t *Thread) {
			t.Load(x, c.first+c.stride*t.ID)
			t.Load(t.Shared("s", 2048), c.first+c.stride*t.ID)
		})
		counted := r.Transactions() == c.transactions && r.BankConflicts() == c.ways-1
		drawn := len(r.Access(0, 0).Rows) == c.transactions && len(r.Access(0, 1).Rows) == c.ways
		if !counted || !drawn {
			t.Errorf("%+v:\n%v", c, r)
		}
	}
	r := Device{Segment: 32}.Launch(1, 32, func(t *Thread) {
		t.Load(x, 2*t.ID)
		t.AtomicAdd(t.Shared("s", 2), t.ID%2, 1)
	})
	if got := fmt.Sprint(r.Table().Rows); got != "[[x global 1 8 8 50] [s shared 1 16 16 0.4]]" {
		t.Error(got)
	}
	if got := r.Access(0, 0).String(); !strings.Contains(got, "x[8:16]              4   .  5   .  6   .  7   .") {
		t.Error(got)
	}
}

func TestLatencies(t *testing.T) {
	// Each array is read twice: first from memory, and then from the nearest cache that holds it.
	for bytes, again := range map[int]float64{128 << 10: 33, 1 << 20: 200, 12 << 20: 290} {
		x := zeros("x", bytes/4)
		r := Launch(1, 32, func(t *Thread) {
			for range 2 {
				t.For(32*t.ID, len(x.Data), 32*32, func(i int) { t.Load(x, i) })
			}
		})
		if got := r.Loads.MeanTime(); got != (290+again)/2 {
			t.Errorf("%d bytes: %v cycles", bytes, got)
		}
	}
}

func reduce(x, total *Array, sync bool) func(*Thread) {
	return func(t *Thread) {
		s := t.Shared("s", t.BlockSize)
		t.Store(s, t.Index, t.Load(s, t.Index)+t.Load(x, t.ID))
		half := t.BlockSize / 2
		t.While(func() bool { return half > 0 }, func() {
			if sync {
				t.Sync()
			}
			t.If(t.Index < half, func() { t.Store(s, t.Index, t.Load(s, t.Index)+t.Load(s, t.Index+half)) })
			half /= 2
		})
		t.If(t.Index == 0, func() { t.AtomicAdd(total, 0, t.Load(s, 0)) })
	}
}

func TestReduction(t *testing.T) {
	x, total := zeros("x", 1024), zeros("total", 1)
	for i := range x.Data {
		x.Data[i] = float32(i)
	}
	r := Launch(4, 256, reduce(x, total, true))
	if total.Data[0] != 1023*512 || r.BankConflicts() != 0 || r.Divergent != 4*6 ||
		r.SharedBytes != 1024 || r.Occupancy(32).Warps != 64 {
		t.Errorf("the sum is %v\n%v", total.Data, r)
	}
}

func TestOccupancy(t *testing.T) {
	for c, want := range map[[3]int]string{
		{1024, 32, 0}:       "2 blocks, 64 warps, occupancy 100%, limited by warp slots and registers",
		{256, 255, 0}:       "1 block, 8 warps, occupancy 12.5%, limited by registers",
		{32, 255, 0}:        "8 blocks, 8 warps, occupancy 12.5%, limited by registers",
		{256, 33, 0}:        "6 blocks, 48 warps, occupancy 75%, limited by registers",
		{64, 40, 0}:         "24 blocks, 48 warps, occupancy 75%, limited by registers",
		{32, 16, 0}:         "32 blocks, 32 warps, occupancy 50%, limited by block slots",
		{128, 16, 32 << 10}: "4 blocks, 16 warps, occupancy 25%, limited by shared memory",
		{33, 16, 128 << 10}: "1 block, 2 warps, occupancy 3.12%, limited by shared memory",
	} {
		if o := Default().Occupancy(c[0], c[1], c[2]); o.String() != want || slices.Min(o.allowed[:]) != o.Warps {
			t.Errorf("%v: %v", c, o)
		}
	}
	idle := func(l plot.Lanes) bool {
		return slices.ContainsFunc(l.Spans, func(s plot.Span) bool { return s.Kind == "idle" })
	}
	few, enough := Default().Hiding(29, 10), Default().Hiding(30, 10)
	if !idle(few) || idle(enough) || !strings.Contains(few.String(), "It takes 30 warps") {
		t.Errorf("%v\n%v", few, enough)
	}
}

func TestBreakEven(t *testing.T) {
	linear := func(k float64) func(float64) float64 { return func(n float64) float64 { return k * n } }
	if n, ok := (Offload{Bytes: linear(12), Operations: linear(1)}).BreakEven(); ok {
		t.Errorf("adding vectors pays from %d", n)
	}
	// 8n seconds against 1000 + 2n + n
	o := Offload{Bytes: linear(4), Operations: linear(8), CPU: 1, GPU: 8, Bandwidth: 2, Overhead: 1000}
	if n, _ := o.BreakEven(); n != 201 || o.Chart().Title != "The GPU wins from n = 201" {
		t.Errorf("it pays from %d", n)
	}
}

func panicOf(f func()) (text string) {
	defer func() { text = fmt.Sprint(recover()) }()
	f()
	return ""
}

func TestMistakesAreNamed(t *testing.T) {
	before, x := runtime.NumGoroutine(), zeros("x", 64)
	for want, kernel := range map[string]func(*Thread){
		"thread 1 writes s[1], which thread 0 reads with no Sync between": reduce(x, zeros("total", 1), false),
		"thread 1 reads x[0], which thread 0 writes with no Sync between": func(t *Thread) {
			t.Store(x, 0, t.Load(x, 0)+1)
		},
		"thread 32 writes x[0], which thread 0 writes in another block": func(t *Thread) {
			t.Sync()
			t.Store(x, t.Index, float32(t.ID))
		},
		"thread 1 reads x[0], which thread 0 adds to":      func(t *Thread) { t.AtomicAdd(x, 0, t.Load(x, 0)) },
		"thread 0 waits at a Sync, but thread 5 has ended": func(t *Thread) { t.If(t.ID < 5, t.Sync) },
		"thread 5 waits at a Sync, but thread 0 has ended": func(t *Thread) { t.If(t.ID >= 5, t.Sync) },
		"threads 0 and 5 wait at different calls":          func(t *Thread) { t.If(t.ID < 5, t.Sync, t.Sync) },
		"thread 63 uses x[64], but the length is 64":       func(t *Thread) { t.Sync(); t.Load(x, t.ID+1) },
		"block 0 has not ended after the limit of 8388608 instructions": func(t *Thread) {
			t.While(func() bool { return true }, func() {})
		},
		"s has 32769 elements, but the device's SharedBytes leave room": func(t *Thread) { t.Shared("s", 32769) },
		"thread 1 wants 1 elements of the shared array s, which has 0":  func(t *Thread) { t.Shared("s", t.ID) },
		"arrays that a kernel may use; call Global outside the kernel": func(t *Thread) {
			t.Store(zeros("a", 1), 0, t.Load(zeros("b", 1), 0))
		},
		"the arrays x and y have the same memory": func(t *Thread) {
			t.Store(Global("y", x.Data[1:]), t.ID, t.Load(x, t.ID))
		},
		"threads 0 and 7 wait at different calls": func(t *Thread) {
			if t.ID < 7 {
				t.Sync()
				return
			}
			t.Sync()
		},
		"the step of For is 0": func(t *Thread) { t.For(0, 1, 0, nil) },
	} {
		if got := panicOf(func() { Launch(2, 32, kernel) }); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	idle := func(t *Thread) { t.Work(1) }
	for want, f := range map[string]func(){
		"threads per block is 1025":   func() { Launch(1, 1025, idle) },
		"number of blocks is 0":       func() { Launch(0, 1, idle) },
		"Segment is 48":               func() { Device{Segment: 48}.Launch(1, 1, idle) },
		"registers per thread is 256": func() { Default().Occupancy(32, 256, 0) },
		"an SM has room for 256":      func() { Default().Occupancy(512, 255, 0) },
		"warp 100 cannot be drawn":    func() { Launch(200, 1, idle).Warp(100) },
		"not an access":               func() { Launch(1, 1, idle).Access(0, 0) },
		"needs both Bytes":            func() { Offload{}.BreakEven() },
	} {
		if got := panicOf(f); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if n := runtime.NumGoroutine() - before; n > 0 {
		t.Errorf("%d goroutines are left", n)
	}
}

func BenchmarkLaunch(b *testing.B) {
	x, total := zeros("x", 1<<16), zeros("total", 1)
	for name, kernel := range map[string]func(*Thread){
		"scale":  func(t *Thread) { t.Store(x, t.ID, 2*t.Load(x, t.ID)) },
		"reduce": reduce(x, total, true),
	} {
		b.Run(name, func(b *testing.B) {
			n := 0
			for b.Loop() {
				n += Launch(256, 256, kernel).ActiveLanes
			}
			b.ReportMetric(float64(n)/1e6/b.Elapsed().Seconds(), "Minstructions/s")
		})
	}
}
