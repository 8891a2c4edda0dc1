//go:build unix

package main

import (
	"bytes"
	"fmt"
	"os"
	"strings"

	"github.com/gophernb/gophernb/stdlib/cache"
	"github.com/gophernb/gophernb/stdlib/linalg"
	"github.com/gophernb/gophernb/stdlib/par"
	"github.com/gophernb/gophernb/stdlib/pipeline"
	"github.com/gophernb/gophernb/stdlib/psort"
	"github.com/gophernb/gophernb/stdlib/sched"
	"github.com/gophernb/gophernb/stdlib/simt"
	"github.com/gophernb/gophernb/stdlib/threads"
)

// scramble is a cheap stand-in for random numbers.
func scramble(i int) int { return int(uint32(i) * 2654435761 >> 8) }

// adders is a program whose two threads each add n times under a lock, and then assert what they are told.
func adders(n int, ok bool) func(*threads.Program) {
	return func(p *threads.Program) {
		sum, m := p.Var("sum", 0), p.Mutex("m")
		for _, name := range []string{"A", "B"} {
			p.Go(name, func() {
				for range n {
					m.Lock()
					sum.Add(1)
					m.Unlock()
				}
				p.Assert(ok, "it fails")
			})
		}
	}
}

func requesters(n, jobs int) [][]int {
	return each(n, func(r int) []int { return each(jobs, func(j int) int { return 1 + scramble(r*jobs+j)%99 }) })
}

// recorded does all that can be done with a recording.
func recorded(work func(n int)) func(int) func() any {
	return whole(func(n int) any {
		w := par.Record(func() { work(n) })
		w.CriticalPath()
		w.Replay(8).Display()
		return w
	})
}

// tasks starts n tasks, with options that may name cells.
func tasks(options func(i int, cells []int) []par.Option) func(n int) {
	return func(n int) {
		cells := make([]int, n+1)
		par.Tasks(func() {
			for i := range n {
				par.Go(func() {}, options(i, cells)...)
			}
		})
	}
}

func halve(n int) {
	if n > 1 {
		par.Do(func() { halve(n / 2) }, func() { halve(n - n/2) })
	}
}

func descend(n int) {
	if n > 0 {
		par.Do(func() { descend(n - 1) }, func() {})
	}
}

func sorting(sort func([]int)) func(int) func() any {
	return whole(func(n int) any {
		sort(each(n, scramble))
		return nil
	})
}

func loop(cpu pipeline.CPU) func(int) func() any {
	p := pipeline.MustAssemble("top: lw t0, 0(zero)\nmul t1, t0, a0\naddi a0, a0, -1\nbnez a0, top")
	return whole(func(n int) any {
		r := p.Set("a0", n).Run(cpu)
		r.Diagram(4*n-8, 8).Display()
		_ = r.ILP()
		return r
	})
}

func scan(cores int, levels ...cache.Level) func(int) func() any {
	return whole(func(n int) any {
		m := cache.Multicore(cores, levels...)
		a := m.Array("a", n)
		m.Parallel(func(core int) {
			for i := range n / cores {
				a.Add(scramble(i+core)%n, 1)
			}
		})
		a.MissMap().Display()
		return m
	})
}

func band(n int) *linalg.CSR {
	return linalg.NewCSR(n, n, each(3*n, func(i int) linalg.Entry {
		if i < n {
			return linalg.Entry{Row: i, Col: i, Value: 9}
		}
		j, small := i%n, 1/float64(n)
		if i < 2*n {
			return linalg.Entry{Row: j, Col: 0, Value: small}
		}
		return linalg.Entry{Row: 0, Col: n - 1 - j, Value: small}
	}))
}

var programs = []feature{
	{"threads: MaxStates", 1000, whole(func(n int) any {
		return threads.Explore(adders(100, true), threads.MaxStates(n))
	})},
	{"threads: Outcomes", 100, whole(func(n int) any {
		return threads.Outcomes(func(p *threads.Program) {
			x := p.Var("x", 0)
			p.Go("A", func() { x.Store(50*p.Choose(n/50) + p.Choose(50)) })
		})
	})},
	{"threads: n samples", 100, whole(func(n int) any { return threads.Sample(adders(5, true), n, 1) })},
	{"threads: Replay of n steps", 40, whole(func(n int) any {
		return threads.Replay(adders(n/4, false), strings.Repeat("1 ", n))
	})},
	{"sched: Serve and Check, n requesters", 2000, whole(func(n int) any {
		var log []sched.Event
		jobs := requesters(n, 3)
		if err := sched.Serve(n, jobs, func(e sched.Event) { log = append(log, e) }); err != nil {
			return err
		}
		return sched.Check(n, jobs, log)
	})},
	{"sched: Batch", 3000, whole(func(n int) any { return sched.Batch(9, requesters(n, 3)...).Run(sched.SJF) })},
	{"sched: Compare", 2000, whole(func(n int) any {
		return sched.Random(n, 1.2, 1).Compare(sched.SRTF, sched.RoundRobin(4), sched.Aging(9))
	})},
	{"sched: Table", 3000, whole(func(n int) any { return sched.Random(n, 0.9, 1).Run(sched.FCFS).Table() })},
	{"sched: ReadFiles", 50_000, whole(func(n int) any {
		f := must(os.CreateTemp("", "jobs"))
		defer func() { _, _ = f.Close(), os.Remove(f.Name()) }()
		must(f.WriteString(strings.Repeat("12\n", n)))
		return must(sched.ReadFiles(f.Name()))
	})},
	{"par: a dynamic loop", 10_000, recorded(func(n int) {
		par.For(n, func(i int) { par.Cost(float64(i % 9)) }, par.Dynamic(1))
	})},
	{"par: n loops", 500, recorded(func(n int) {
		for range n {
			par.For(4, func(int) {})
		}
	})},
	{"par: Ordered", 2000, recorded(func(n int) { par.Ordered(n, func(int) func() { return func() {} }) })},
	{"par: Critical", 2000, recorded(func(n int) {
		par.For(n, func(int) { par.Critical("c", func() { par.Cost(1) }) })
	})},
	{"par: barriers", 500, recorded(func(n int) {
		par.Team(4, func(t *par.Thread) {
			for range n {
				t.Single(func() { par.Cost(1) })
			}
		})
	})},
	{"par: a tree of Do", 2000, recorded(halve)},
	{"par: a chain of Do", 1000, recorded(descend)},
	{"par: a chain of tasks", 2000, recorded(tasks(func(_ int, c []int) []par.Option {
		return []par.Option{par.InOut(&c[0])}
	}))},
	{"par: readers and a writer", 2000, recorded(tasks(func(i int, c []int) []par.Option {
		if i%(len(c)/3) == 0 {
			return []par.Option{par.Out(&c[0])}
		}
		return []par.Option{par.In(&c[0])}
	}))},
	{"par: MutexInOut", 1000, recorded(tasks(func(_ int, c []int) []par.Option {
		return []par.Option{par.MutexInOut(&c[0])}
	}))},
	{"par: Priority", 2000, recorded(tasks(func(i int, _ []int) []par.Option {
		return []par.Option{par.Priority(scramble(i) % 999)}
	}))},
	{"par: Replay on n workers", 100, whole(func(n int) any { return par.Record(func() { halve(20 * n) }).Replay(n) })},
	{"par: Scaling", 1000, whole(func(n int) any { return par.Record(func() { halve(n) }).Scaling(nil) })},
	{"par: a team of n", 100, recorded(func(n int) { par.Team(n, func(t *par.Thread) { t.For(n, func(int) {}) }) })},
	{"par: Trace", 2000, whole(func(n int) any { return par.Trace(func() { halve(n) }) })},
	{"psort: Sort", 200_000, sorting(psort.Sort)},
	{"psort: Quick", 100_000, sorting(psort.Quick)},
	{"psort: Merge", 100_000, sorting(psort.Merge)},
	{"psort: SerialQuick", 30_000, sorting(psort.SerialQuick)},
	{"psort: SerialMerge", 30_000, sorting(psort.SerialMerge)},
	{"pipeline: in order", 3000, loop(pipeline.CPU{Predictor: pipeline.TwoBit})},
	{"pipeline: out of order", 2000, loop(pipeline.CPU{Width: 4, OutOfOrder: true})},
	{"pipeline: n lines", 1000, whole(func(n int) any {
		lines := each(n, func(i int) string { return fmt.Sprintf("l%d: bnez a0, l%d", i, n-1-i) })
		return pipeline.MustAssemble(strings.Join(lines, "\n")).Run(pipeline.CPU{})
	})},
	{"cache: one core", 30_000, scan(1)},
	{"cache: four cores", 10_000, scan(4)},
	{"cache: fully associative", 30_000, scan(1, cache.Level{Size: 256 * cache.KB})},
	{"cache: n arrays", 500, whole(func(n int) any {
		m := cache.New()
		for i := range n {
			m.Array(fmt.Sprint("a", i), 8).At(0)
		}
		return m
	})},
	{"simt: n blocks", 100, whole(func(n int) any {
		x := simt.Global("x", make([]float32, 64*n))
		return simt.Launch(n, 64, func(t *simt.Thread) {
			t.Store(t.Shared("s", 64), t.Index, t.Load(x, t.ID))
			t.Sync()
			t.If(t.ID%3 == 0, func() { t.AtomicAdd(x, t.ID, 1) })
		})
	})},
	{"simt: n steps", 500, whole(func(n int) any {
		x := simt.Global("x", make([]float32, 64))
		return simt.Launch(1, 64, func(t *simt.Thread) {
			t.For(0, n+t.ID, 1, func(i int) { t.If((i+t.ID)%3 == 0, func() { t.Load(x, t.ID) }) })
		}).Table()
	})},
	{"linalg: NewCSR, CSROf", 20_000, whole(func(n int) any { return linalg.CSROf(band(n).T()) })},
	{"linalg: Matrix Market", 10_000, of(band, func(a *linalg.CSR) any {
		var file bytes.Buffer
		return must(linalg.ReadMatrixMarket(must(&file, linalg.WriteMatrixMarket(&file, a))))
	})},
	{"linalg: Save, LoadDense", 500, whole(func(n int) any {
		dir := must(os.MkdirTemp("", "growth"))
		defer func() { _ = os.RemoveAll(dir) }()
		path := dir + "/a.mtx.gz"
		return must(linalg.LoadDense(must(path, linalg.Save(path, linalg.Random(n, 20, 1)))))
	})},
	{"linalg: Jacobi, CG, GMRES", 20_000, func(n int) func() any {
		a, b := band(n), linalg.Random(1, n, 1).RawRowView(0)
		return func() any {
			return linalg.Residuals(must(linalg.Jacobi(a, b)), must(linalg.CG(a, b)), must(linalg.GMRES(a.T(), b)))
		}
	}},
	{"linalg: Mul, n rows", 2000, whole(func(n int) any {
		return linalg.Mul(linalg.Random(n, 64, 1), linalg.Random(64, 64, 2))
	})},
}
