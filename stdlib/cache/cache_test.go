package cache

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/gophernb/gophernb/stdlib/display"
)

func sum(a *Matrix, byRows bool) (s float64) {
	rows, columns := a.Size()
	if byRows {
		for i := range rows {
			for j := range columns {
				s += a.At(i, j)
			}
		}
		return s
	}
	for j := range columns {
		for i := range rows {
			s += a.At(i, j)
		}
	}
	return s
}

func fill(a *Matrix, value float64) {
	for _, row := range a.Data {
		for j := range row {
			row[j] = value
		}
	}
}

func TestRowsAgainstColumns(t *testing.T) {
	for byRows, want := range map[bool]int{true: 131_072, false: 1_048_576} {
		m := New()
		a := m.Matrix("a", 1024, 1024)
		fill(a, 2)
		if s := sum(a, byRows); s != 2<<20 {
			t.Errorf("the sum is %v", s)
		}
		l1 := m.Report().Level(1)
		if all, misses := a.Accesses(); l1.Misses != want || l1.By[Cold] != 131_072 || all != 1<<20 || misses != want {
			t.Errorf("by rows %v: %d of %d missed\n%v", byRows, misses, all, m)
		}
	}
}

func TestDefaultHierarchy(t *testing.T) {
	h := Default()
	latencies := map[int]float64{
		32 * KB: 4, 64 * KB: 12, 256 * KB: 12, 512 * KB: 35, 16 * MB: 35, 32 * MB: 100 * h.GHz,
	}
	for bytes, want := range latencies {
		if got := h.Latency(bytes); got != want {
			t.Errorf("%d bytes take %v cycles, want %v", bytes, got, want)
		}
	}
	m := Multicore(2)
	x := m.Array("x", 9)
	x.At(0)
	m.On(1)
	x.At(0) // only L3 is shared
	x.At(7) // a line is 64 bytes
	x.At(8)
	if got := m.Report().Cycles; !slices.Equal(got, []int{300, 35 + 4 + 300}) {
		t.Errorf("the cores took %v cycles", got)
	}
}

func TestPaddingEndsConflicts(t *testing.T) {
	for padding, want := range map[int]int{0: 256*256 - 8192, 8: 0} {
		m := New()
		sum(m.PaddedMatrix("a", 256, 256, padding), false)
		if got := m.Report().Level(1).By; got != [causes]int{Cold: 8192, Conflict: want} {
			t.Errorf("padding %d: %v", padding, got)
		}
	}
}

// The example of true and false sharing in Hennessy and Patterson's chapter on multiprocessors.
func TestSharingStepByStep(t *testing.T) {
	m := Multicore(2)
	x := m.Array("x", 2)
	h := x.Watch(0)
	for _, s := range []struct {
		core, i int
		write   bool
		want    string
	}{
		{0, 0, false, "cold [exclusive invalid]"},
		{1, 0, false, "cold [shared shared]"},
		{0, 1, false, "none [shared shared]"},
		{1, 1, false, "none [shared shared]"}, // The book's example starts here: both cores have read both words.
		{0, 0, true, "true sharing [modified invalid]"},
		{1, 1, false, "false sharing [shared shared]"},
		{0, 0, true, "false sharing [modified invalid]"},
		{1, 1, true, "false sharing [invalid modified]"},
		{0, 1, false, "true sharing [shared shared]"},
		{0, 0, false, "none [shared shared]"},
	} {
		m.On(s.core)
		x.touch(s.i, s.write)
		if last := h.Steps[len(h.Steps)-1]; fmt.Sprintf("%v %v", last.Cause, last.States) != s.want {
			t.Errorf("%+v: got %+v", s, last)
		}
	}
	const row = "core 0 writes x[0]  M       I       miss: true sharing"
	if m.Report().Invalidations != 3 || !strings.Contains(h.String(), row) {
		t.Errorf("%v\n%v", m, h)
	}
}

// An eviction is silent, so the core that is left with the only copy still has it Shared, and needs the bus to write.
func TestWriteToSharedLineAfterTheOtherCopyIsEvicted(t *testing.T) {
	for written, want := range map[int]Cause{0: TrueSharing, 1: FalseSharing} {
		m := Multicore(2, Level{Size: 64}, Level{Size: KB, Shared: true})
		x := m.Array("x", 16)
		h := x.Watch(0)
		x.At(0)
		m.On(1)
		x.At(0)
		x.At(8) // evicts core 1's copy
		m.On(0)
		x.Set(written, 1)
		x.Set(written, 2)

		upgrade, next := h.Steps[2], h.Steps[3]
		if upgrade.Hit || upgrade.Cause != want || !slices.Equal(upgrade.States, []State{Modified, Invalid}) {
			t.Errorf("the first write to x[%d] should miss for %v:\n%v", written, want, h)
		}
		if r := m.Report(); !next.Hit || r.Invalidations != 0 || r.Cycles[0] != 300+12+4 {
			t.Errorf("x[%d]: %v cycles\n%v\n%v", written, r.Cycles, r, h)
		}
	}
}

func TestParallel(t *testing.T) {
	count := func(apart int) (Counts, float64) {
		m := Multicore(4)
		x := m.Array("x", 32)
		m.Parallel(func(core int) {
			for range 100 {
				x.Add(core*apart, 1)
			}
		})
		return m.Report().Level(1), x.Data[0]
	}
	if c, n := count(0); c.By[TrueSharing] != c.Misses-4 || c.Misses < 400 || n != 100 {
		t.Errorf("one counter, whose updates are lost: %v, %v", c, n)
	}
	if c, n := count(1); c.By[FalseSharing] != c.Misses-4 || c.Misses < 400 || n != 100 {
		t.Errorf("neighbours: %v, %v", c, n)
	}
	if c, n := count(8); c.Misses != 4 || n != 100 {
		t.Errorf("padded: %v, %v", c, n)
	}
}

func TestSpinLock(t *testing.T) {
	m := Multicore(4)
	lock, total := m.Array("lock", 1), m.Array("total", 1)
	m.Parallel(func(int) {
		for range 100 {
			for was := 1.0; was == 1; {
				m.Atomic(func() {
					was = lock.At(0)
					lock.Set(0, 1)
				})
			}
			total.Add(0, 1)
			lock.Set(0, 0)
		}
	})
	if total.Data[0] != 400 {
		t.Errorf("the total is %v", total.Data[0])
	}
}

func panicOf(f func()) (text string) {
	defer func() { text = fmt.Sprint(recover()) }()
	f()
	return ""
}

func TestPanicInParallelEndsAllCores(t *testing.T) {
	before := runtime.NumGoroutine()
	m := Multicore(8)
	x := Trace(m, "x", make([]int32, 4))
	got := panicOf(func() {
		m.Parallel(func(core int) {
			for x.At(0) == 0 {
				x.At(core)
			}
		})
	})
	if !strings.Contains(got, "x[4] is out of range") || runtime.NumGoroutine() > before {
		t.Errorf("%s, with %d goroutines more", got, runtime.NumGoroutine()-before)
	}
	x.Set(1, 7)
	if x.At(1) != 7 {
		t.Error("the machine is broken afterwards")
	}
}

func TestRandomReplacement(t *testing.T) {
	latency := func(p Policy, bytes int) float64 {
		return Hierarchy{Levels: []Level{{Size: 4 * KB, Replacement: p}}}.Latency(bytes)
	}
	fits, over := latency(Random, 4*KB), latency(Random, 5*KB)
	if fits != 4 || over <= 4 || over > 200 || latency(LRU, 5*KB) != 300 {
		t.Errorf("random replacement takes %v and %v cycles", fits, over)
	}
}

func TestMemoryDoesNotGrow(t *testing.T) {
	for _, m := range []*Machine{New(), Multicore(2)} {
		a := m.Matrix("a", 256, 256)
		if len(m.cores) > 1 {
			a.Watch(0, 0)
			for range 8 {
				sum(a, true)
			}
		}
		if n := testing.AllocsPerRun(3, func() { sum(a, false) }); n > 0 {
			t.Errorf("%d cores: %v allocations", len(m.cores), n)
		}
	}
}

func TestFigures(t *testing.T) {
	m := New()
	a := m.PaddedMatrix("a", 2, 9, 7)
	sum(a, true)
	a.Add(1, 2, 1)
	got := fmt.Sprint(a.MissMap().Values, a.AccessMap().Values[1])
	if got != "[[1 0 0 0 0 0 0 0 1] [1 0 0 0 0 0 0 0 1]] [1 1 3 1 1 1 1 1 1]" {
		t.Error(got)
	}
	b := m.Matrix("b", 3, 1)
	for range 5 {
		sum(b, true)
	}
	if !strings.Contains(b.AccessMap().Display()[display.SVG], ">3</text>") {
		t.Error("the colours do not run from 0 to 5")
	}
	x := m.Array("x", 100_000)
	for i := range x.Len() {
		x.At(i)
	}
	if got := x.MissMap().Values[3][5]; got != 0.125 {
		t.Errorf("%v misses an element", got)
	}
	if got := m.Report().Chart().Series[0].Y; !slices.Equal(got, []float64{12_505, 0, 0}) {
		t.Error(got)
	}
	chart := Hierarchy{Levels: []Level{{Size: KB}}, GHz: 2}.MeasuredChart()
	model, actual := chart.Series[0].Y, chart.Series[1].Y
	if !slices.Equal(model, []float64{2, 2, 2, 2, 150, 150}) || slices.Min(actual) <= 0 || !chart.Measured {
		t.Errorf("the model has %v, the machine %v", model, actual)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for want, f := range map[string]func(){
		"L1's Size is 0":                func() { New(Level{}) },
		"L1's Size is 1000":             func() { New(Level{Size: 1000}) },
		"L2's Line is 48":               func() { New(Level{Size: KB}, Level{Size: 960, Line: 48}) },
		"L1's Ways is 3":                func() { New(Level{Size: KB, Ways: 3}) },
		"L1's Latency is -1":            func() { New(Level{Size: KB, Latency: -1}) },
		"L1's Replacement is 9":         func() { New(Level{Size: KB, Replacement: 9}) },
		"L1's Size brings":              func() { New(Level{Size: 1 << 40}) },
		"L2's Line is 32":               func() { New(Level{Size: KB}, Level{Size: KB, Line: 32}) },
		"L2 must be Shared":             func() { New(Level{Size: KB, Shared: true}, Level{Size: KB}) },
		"all private levels":            func() { Multicore(2, Level{Size: KB}, Level{Size: KB, Line: 128}) },
		"cores is 0":                    func() { Multicore(0) },
		"the core is 1":                 func() { New().On(1) },
		"a is too large":                func() { New().Matrix("a", 1e6, 1e6) },
		"x has the length -1":           func() { New().Array("x", -1) },
		"a[0, 2] is out of range":       func() { New().Matrix("a", 2, 2).At(0, 2) },
		"Watch needs several cores":     func() { New().Array("x", 1).Watch(0) },
		"the level is 0":                func() { New().Report().Level(0) },
		"called inside Parallel":        func() { m := New(); m.Parallel(m.On) },
		"by several goroutines at once": func() { m := New(); m.busy = true; m.Array("x", 1).At(0); m.Report() },
	} {
		if got := panicOf(f); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func BenchmarkAccess(b *testing.B) {
	for _, levels := range []int{1, 2, 3} {
		for _, byRows := range []bool{true, false} {
			b.Run(fmt.Sprintf("levels=%d/rows=%v", levels, byRows), func(b *testing.B) {
				m := New(Default().Levels[:levels]...)
				a := m.Matrix("a", 1024, 1024)
				fill(a, 1)
				for b.Loop() {
					sum(a, byRows)
				}
				b.ReportMetric(float64(m.Report().Accesses)/1e6/b.Elapsed().Seconds(), "Maccesses/s")
			})
		}
	}
}

func BenchmarkScattered(b *testing.B) {
	m := New(Default().Levels[0])
	x, i := m.Array("x", 8192), uint32(1)
	for b.Loop() {
		for range 1 << 16 {
			i = i*1664525 + 1013904223
			x.At(int(i >> 19))
		}
	}
	b.ReportMetric(float64(m.Report().Accesses)/1e6/b.Elapsed().Seconds(), "Maccesses/s")
}

func BenchmarkParallel(b *testing.B) {
	m := Multicore(4)
	x := m.Array("x", 4)
	for b.Loop() {
		m.Parallel(func(core int) {
			for range 10_000 {
				x.Add(core, 1)
			}
		})
	}
	b.ReportMetric(float64(m.Report().Accesses)/1e6/b.Elapsed().Seconds(), "Maccesses/s")
}
