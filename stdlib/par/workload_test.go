package par_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/gophernb/gophernb/internal/hosting/hostingtest"
	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/par"
	"github.com/gophernb/gophernb/stdlib/plot"
)

func costs(units float64) func() { return func() { par.Cost(units) } }

func diamond() {
	var a, b, c int
	par.Tasks(func() {
		par.Go(costs(1), par.Name("A"), par.Out(&a))
		par.Go(costs(5), par.Name("B"), par.In(&a), par.Out(&b))
		par.Go(costs(3), par.Name("C"), par.In(&a), par.Out(&c))
		par.Go(costs(2), par.Name("D"), par.In(&a, &b, &c))
	})
}

func TestDAG(t *testing.T) {
	w := par.Record(diamond)
	equal(t, "summary", w.String(), "Work 11, span 8, parallelism 1.38")
	equal(t, "path", fmt.Sprint(w.CriticalPath()), "[A B D]")
	dag, edges := w.DAG(), ""
	for _, e := range dag.Edges {
		mark := map[bool]string{true: "!"}[e.Marked]
		edges += fmt.Sprint(dag.Nodes[e.From].Label, ">", dag.Nodes[e.To].Label, mark, " ")
	}
	equal(t, "edges", edges, "A>B! A>C B>D! C>D ")
	const replay = "Simulated on 2 virtual workers: time 8, speed-up 1.38, imbalance 45%, idle 31%, steals 1"
	equal(t, "replay", w.Replay(2).String(), replay)
}

// Each time is worked out by hand.
func TestReplay(t *testing.T) {
	triangle := func(o ...par.Option) func() {
		return func() { par.For(8, func(i int) { par.Cost(float64(i + 1)) }, o...) }
	}
	twoLoops := func(o ...par.Option) func() {
		return func() {
			par.Team(2, func(th *par.Thread) {
				th.For(2, func(i int) { par.Cost(float64(1 + 4*i)) }, append(o, par.Static(0))...)
				th.For(2, func(i int) { par.Cost(float64(5 - 4*i)) }, par.Static(0))
			})
		}
	}
	prioritised := func(priority int) func() {
		return func() {
			par.Tasks(func() {
				for i := range 5 {
					if i == 2 {
						par.Go(costs(4), par.Priority(priority))
					} else {
						par.Go(costs(1))
					}
				}
			})
		}
	}
	spread := func() { par.Range(1<<14, func(lo, hi int) { par.Cost(float64(hi - lo)) }, par.Static(0)) }
	shared := func() { par.Team(2, func(th *par.Thread) { th.For(8, func(int) { par.Cost(1) }, par.Dynamic(1)) }) }
	var x int
	for name, c := range map[string]struct {
		f                func()
		workers          int
		work, span, time float64
	}{
		"nothing":  {func() {}, 3, 0, 0, 0},
		"static":   {triangle(par.Static(0)), 2, 36, 8, 26},
		"cyclic":   {triangle(par.Static(1)), 2, 36, 8, 20},
		"dynamic":  {triangle(par.Dynamic(2)), 3, 36, 15, 18},
		"guided":   {triangle(par.Guided(1)), 2, 36, 8, 19},
		"limited":  {triangle(par.Dynamic(1), par.Threads(2)), 8, 36, 8, 20},
		"barrier":  {twoLoops(), 2, 12, 10, 10},
		"nowait":   {twoLoops(par.NoWait()), 2, 12, 6, 6},
		"plain":    {prioritised(0), 2, 8, 4, 6},
		"priority": {prioritised(1), 2, 8, 4, 4},
		"Amdahl":   {func() { par.Cost(64); par.For(640, func(int) { par.Cost(1) }, par.Static(0)) }, 64, 704, 65, 74},
		"counted":  {func() { par.For(100_000, func(int) {}, par.Static(0)) }, 50, 100_000, 7, 2000},
		"spread":   {spread, 256, 1 << 14, 1, 64},
		"reduce":   {func() { par.Sum(4096, func(int) int { return 1 }) }, 4, 4096, 4, 1024},
		"critical": {func() { par.For(8, func(int) { par.Cost(3); par.Critical("c", costs(1)) }) }, 8, 32, 4, 11},
		"ordered":  {func() { par.Ordered(8, func(int) func() { par.Cost(3); return costs(1) }) }, 8, 32, 11, 11},
		"single":   {func() { par.Team(4, func(th *par.Thread) { th.Single(costs(3)); par.Cost(1) }) }, 4, 7, 4, 4},
		"shared":   {shared, 8, 8, 1, 4},
		"fib":      {func() { par.Tasks(func() { fib(10) }) }, 1000, 176, 9, 9},
		"mutex": {func() {
			par.Tasks(func() { par.Go(costs(2), par.MutexInOut(&x)); par.Go(costs(3), par.MutexInOut(&x)) })
		}, 2, 5, 3, 5},
	} {
		w := par.Record(c.f)
		equal(t, name, [3]float64{w.Work(), w.Span(), w.Replay(c.workers).Time()}, [3]float64{c.work, c.span, c.time})
	}
	w := par.Record(triangle(par.Static(0)))
	equal(t, "another schedule", w.Replay(2, par.Static(1), par.Overhead(10)).Time(), 60)
	equal(t, "imbalance", w.Replay(2).Imbalance(), 26.0/18-1)
	equal(t, "scaling", fmt.Sprint(w.Scaling([]int{8, 1}).Series[0].Y), "[1 4.5]")
}

func TestOneCostlyIterationOfALongLoopIsTheSpan(t *testing.T) {
	const n, heavy = 100_000, 50_000
	for _, at := range []int{0, 3, 6, 54_321, n - 1} {
		w := par.Record(func() {
			par.For(n, func(i int) {
				if i == at {
					par.Cost(heavy)
				} else {
					par.Cost(1)
				}
			})
		})
		equal(t, "work and span", [2]float64{w.Work(), w.Span()}, [2]float64{n - 1 + heavy, heavy})
		equal(t, "path", fmt.Sprint(w.CriticalPath()), fmt.Sprint([]int{at}))
	}
}

// checkLanes fails if a worker does two things at once.
func checkLanes(t *testing.T, r *par.Run) {
	t.Helper()
	spans, ends := r.Lanes().Spans, map[int]float64{}
	slices.SortStableFunc(spans, func(a, b plot.Span) int {
		return slices.Compare([]float64{a.From, a.To}, []float64{b.From, b.To})
	})
	for _, s := range spans {
		if s.From < ends[s.Lane] || s.Lane >= r.Workers() {
			t.Fatalf("%v: %+v overlaps another span", r, s)
		}
		ends[s.Lane] = s.To
	}
}

func TestRandomWorkloads(t *testing.T) {
	pictures := map[uint64]string{}
	onCrews(t, func(t *testing.T) {
		for seed := range uint64(25) {
			f := func() { nest(seed, 3, new(atomic.Int64), true) }
			w := par.Record(f)
			equal(t, "work", w.Work(), par.Record(func() { nest(seed, 3, new(atomic.Int64), false) }).Work())
			equal(t, "one worker", w.Replay(1).Time(), w.Work())
			r := w.Replay(5)
			checkLanes(t, r)
			if r.Time() < max(w.Work()/5, w.Span()) || r.Time() > w.Work() {
				t.Errorf("seed %d: %v, %v", seed, w, r)
			}
			picture := w.Display()[display.SVG] + r.Display()[display.SVG]
			if pictures[seed] != "" && picture != pictures[seed] {
				t.Errorf("seed %d: the figures depend on the machine", seed)
			}
			pictures[seed] = picture

			traced := par.Trace(f)
			checkLanes(t, traced)
			if one := traced.Replay(1).Time(); math.Abs(one/traced.Work()-1) > 1e-9 {
				t.Errorf("seed %d: %v, %v, %v on one", seed, traced, traced.Workload, one)
			}
		}
	})
}

// A greedy schedule takes at most work/P + span (Graham 1969, Brent 1974).
func TestBrent(t *testing.T) {
	var split func(n int)
	split = func(n int) {
		par.Cost(float64(n))
		if n > 3 {
			par.Do(func() { split(n / 3) }, func() { split(n - n/3) })
		}
	}
	w := par.Record(func() { split(3000) })
	for _, p := range []int{2, 7, 64, 4096} {
		if got := w.Replay(p).Time(); got > w.Work()/float64(p)+w.Span() || got < w.Span() {
			t.Errorf("%v takes %v on %d workers", w, got, p)
		}
	}
	if dag := w.DAG(); len(dag.Nodes) > plot.MaxDAGNodes || !strings.Contains(dag.String(), "Only the beginning") {
		t.Error(dag)
	}
}

func TestTrace(t *testing.T) {
	measured := false
	hostingtest.OnShow(t, func(o display.Output) { measured = measured || o.Mark != 0 })
	_ = par.Record(diamond).Replay(2).Display()
	equal(t, "a record is measured", measured, false)

	var both sync.WaitGroup
	both.Add(2)
	meet := func() { both.Done(); both.Wait() }
	r := par.Trace(func() {
		par.Tasks(func() { par.Do(meet, meet) }, par.Threads(2))
		par.For(10, func(int) {}, par.Static(5), par.Threads(2), par.Name("halves"))
	})
	equal(t, "a trace is marked before it is shown", measured, false)
	r.Display()
	got := fmt.Sprint(measured, r.Simulated(), r.Workers(), r.Steals(), len(r.Lanes().Links))
	equal(t, "trace", got, "true false 2 1 1")
	var chunks []string
	for _, s := range r.Lanes().Spans {
		if s.Kind == "halves" {
			chunks = append(chunks, s.Label)
		}
	}
	slices.Sort(chunks)
	equal(t, "chunks", fmt.Sprint(chunks), "[0–4 5–9]")
	if text := r.Replay(64).Display()[display.Text]; !strings.HasPrefix(text, "Simulated on 64 virtual workers") {
		t.Error(text)
	}
}

func TestRecordingLimit(t *testing.T) {
	err := panicOf(func() { par.Record(func() { par.For(1e9, func(int) {}, par.Dynamic(1)) }) })
	if !strings.Contains(fmt.Sprint(err), "too large to record") {
		t.Error(err)
	}
}
