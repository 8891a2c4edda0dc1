package threads

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gophernb/gophernb/stdlib/display"
)

// counter has threads that each add 1 so many times, and must reach the total.
func counter(threads, times int, add func(p *Program, n *Var) func()) func(*Program) {
	return func(p *Program) {
		n := p.Var("n", 0)
		once := add(p, n)
		for range threads {
			p.Go("adder", func() {
				for range times {
					once()
				}
			})
		}
		p.Finally(func() {
			got := n.Load()
			p.Assert(got == threads*times, "n is %d", got)
		})
	}
}

func racy(_ *Program, n *Var) func() { return func() { n.Add(1) } }

func spelledOut(_ *Program, n *Var) func() { return func() { n.Store(n.Load() + 1) } }

func locked(p *Program, n *Var) func() {
	mu := p.Mutex("mu")
	return func() {
		mu.Lock()
		defer mu.Unlock()
		n.Store(n.Load() + 1)
	}
}

func philosophers(n int, ordered bool) func(*Program) {
	return func(p *Program) {
		var forks []*Mutex
		for i := range n {
			forks = append(forks, p.Mutex(fmt.Sprint("f", i)))
		}
		for i := range n {
			a, b := i, (i+1)%n
			if ordered {
				a, b = min(a, b), max(a, b)
			}
			p.Go(fmt.Sprint("P", i), func() {
				forks[a].Lock()
				defer forks[a].Unlock()
				forks[b].Lock()
				defer forks[b].Unlock()
			})
		}
	}
}

// handOver has consumers that each wait for one item, in the way that await says.
func handOver(consumers int, await func(mu *Mutex, c *Cond, items *Atomic)) func(*Program) {
	return func(p *Program) {
		mu, items := p.Mutex("mu"), p.Atomic("items", 0)
		c := p.Cond("c", mu)
		for range consumers {
			p.Go("consumer", func() {
				await(mu, c, items)
				p.Assert(items.Add(-1) >= 0, "no item")
				mu.Unlock()
			})
		}
		p.Go("producer", func() {
			for range consumers {
				mu.Lock()
				items.Increment()
				c.Signal()
				mu.Unlock()
			}
		})
	}
}

func inLoop(mu *Mutex, c *Cond, items *Atomic) {
	for mu.Lock(); items.Load() == 0; {
		c.Wait()
	}
}

func until(mu *Mutex, c *Cond, items *Atomic) {
	mu.Lock()
	c.WaitUntil(func() bool { return items.Load() > 0 })
}

func once(mu *Mutex, c *Cond, items *Atomic) {
	mu.Lock()
	if items.Load() == 0 {
		c.Wait()
	}
}

func outsideLock(mu *Mutex, c *Cond, items *Atomic) {
	empty := items.Load() == 0
	mu.Lock()
	if empty {
		c.Wait()
	}
}

func peterson(turnFirst, spin bool) func(*Program) {
	return func(p *Program) {
		wants, turn, n := []*Atomic{p.Atomic("wants", 0), p.Atomic("wants", 0)}, p.Atomic("turn", 0), p.Var("n", 0)
		for me := range 2 {
			p.Go("T", func() {
				if turnFirst {
					turn.Store(1 - me)
					wants[me].Store(1)
				} else {
					wants[me].Store(1)
					turn.Store(1 - me)
				}
				for spin && wants[1-me].Load() == 1 && turn.Load() != me {
					continue
				}
				if !spin {
					p.Await(wants[1-me].Is(0), turn.Is(me))
				}
				n.Add(1)
				wants[me].Store(0)
			})
		}
	}
}

// pair has two threads, A and B.
func pair(bodies func(p *Program) (a, b func())) func(*Program) {
	return func(p *Program) {
		a, b := bodies(p)
		p.Go("A", a)
		p.Go("B", b)
	}
}

func inTurn(steps ...func()) func() {
	return func() {
		for _, step := range steps {
			step()
		}
	}
}

func twice(mu *Mutex) func() { return inTurn(mu.Lock, mu.Lock, mu.Unlock, mu.Unlock) }

func TestVerdicts(t *testing.T) {
	for name, c := range map[string]struct {
		program func(*Program)
		options []Option
		want    string // the start of the headline
		steps   int
	}{
		"race": {counter(2, 1, racy), nil,
			"violated: data race on n: adder is about to write it and adder 2 to read it", 1},
		"lost update": {counter(2, 1, spelledOut), []Option{AllowRaces()},
			"violated: failed assertion in finally: n is 1", 5},
		"mutex":     {counter(3, 2, locked), nil, "holds", 0},
		"long loop": {counter(2, 30, racy), []Option{AllowRaces(), MaxDepth(9)}, "unknown: the depth limit", 0},
		"cycle": {philosophers(3, false), nil,
			"violated: deadlock: P0 waits for f1, which P1 holds; P1 waits for f2", 3},
		"lock order":  {philosophers(4, true), nil, "holds", 0},
		"wait loop":   {handOver(2, inLoop), []Option{Spurious(2)}, "holds", 0},
		"wait until":  {handOver(3, until), []Option{Spurious(2)}, "holds", 0},
		"if, alone":   {handOver(1, once), nil, "holds", 0},
		"spurious":    {handOver(1, once), []Option{Spurious(1)}, "violated: failed assertion in consumer: no item", 6},
		"stolen item": {handOver(2, once), nil, "violated: failed assertion", 13},
		"lost signal": {handOver(1, outsideLock), nil,
			"violated: lost wake-up: producer signals c at step 4, before consumer waits", 7},
		"peterson":   {peterson(false, false), nil, "holds", 0},
		"turn first": {peterson(true, true), nil, "violated: data race on n", 8},
		"spinning":   {peterson(false, true), nil, "unknown: T 2 can go round a loop 20 times", 0},
		"relock": {pair(func(p *Program) (a, b func()) { f := twice(p.Mutex("m")); return f, f }),
			nil, "violated: deadlock: A waits for m, which it holds itself", 1},
		"recursive": {pair(func(p *Program) (a, b func()) { f := twice(p.RecursiveMutex("m")); return f, f }),
			nil, "holds", 0},
		"never unlocked": {pair(func(p *Program) (a, b func()) { m := p.Mutex("m"); return m.Lock, m.Lock }),
			nil, "violated: deadlock: B waits for m, which A still held when it ended", 1},
		"not the holder": {pair(func(p *Program) (a, b func()) { m := p.Mutex("m"); return m.Lock, m.Unlock }),
			nil, "violated: B unlocks m, which it does not hold", 0},
		"wait without lock": {func(p *Program) { p.Go("A", p.Cond("c", p.Mutex("m")).Wait) },
			nil, "violated: A waits on c without holding m", 0},
		"time-out": {pair(func(p *Program) (a, b func()) {
			x, y := p.Mutex("x"), p.Mutex("y")
			return inTurn(x.Lock, y.Lock, y.Unlock, x.Unlock), func() {
				y.Lock()
				if x.TimedLock() {
					x.Unlock()
				}
				y.Unlock()
			}
		}), nil, "holds", 0},
		"readers and a writer": {pair(func(p *Program) (a, b func()) {
			m, x := p.RWMutex("m"), p.Var("x", 0)
			return func() { m.RLock(); x.Load(); m.RUnlock() }, func() { m.Lock(); x.Add(1); m.Unlock() }
		}), nil, "holds", 0},
		"writing readers": {counter(2, 1, func(p *Program, n *Var) func() {
			m := p.RWMutex("m")
			return func() { m.RLock(); n.Add(1); m.RUnlock() }
		}), nil, "violated: data race", 3},
		"read lock twice": {pair(func(p *Program) (a, b func()) {
			m := p.RWMutex("m")
			return inTurn(m.RLock, m.RLock, m.RUnlock, m.RUnlock), inTurn(m.Lock, m.Unlock)
		}), nil, "violated: deadlock: A waits for turn at m, which B holds; B waits for m, which A holds", 2},
		"semaphore as lock": {counter(3, 1, func(p *Program, n *Var) func() {
			s := p.Semaphore("s", 1)
			return func() { s.Acquire(); n.Add(1); s.Release() }
		}), nil, "holds", 0},
		"semaphore cycle": {pair(func(p *Program) (a, b func()) {
			x, y := p.Semaphore("x", 1), p.Semaphore("y", 1)
			a = inTurn(x.Acquire, y.Acquire, x.Release, y.Release)
			b = inTurn(y.Acquire, x.Acquire, x.Release, y.Release)
			return a, b
		}), nil, "violated: deadlock: A waits for y, which B holds; B waits for x", 2},
		"barrier": {pair(func(p *Program) (a, b func()) {
			gate, x := p.Barrier("gate", 2), p.Var("x", 0)
			a = func() { x.Store(1); gate.Wait(); gate.Wait(); x.Store(2) }
			b = func() { gate.Wait(); p.Assert(x.Load() == 1, "x"); gate.Wait() }
			return a, b
		}), nil, "holds", 0},
		"short of a barrier": {pair(func(p *Program) (a, b func()) { g := p.Barrier("g", 3); return g.Wait, g.Wait }),
			nil, "violated: deadlock: A waits at g, which only 2 of 3 threads reach", 2},
		"join": {func(p *Program) {
			x := p.Var("x", 0)
			a := p.Go("A", func() { x.Store(1) })
			p.Go("B", func() { a.Join(); p.Assert(x.Load() == 1, "x") })
		}, nil, "holds", 0},
		"panic": {func(p *Program) { p.Go("A", func() { _ = 1 / (p.Choose(3) - 2) }) },
			nil, "violated: panic in A: runtime error: integer divide", 1},
		"endless": {func(p *Program) {
			x := p.Atomic("x", 0)
			p.Go("A", func() {
				for {
					x.Increment()
				}
			})
		}, nil, "unknown: A takes more than 500 steps", 0},
		"state limit":  {counter(3, 2, locked), []Option{MaxStates(10)}, "unknown", 0},
		"memory limit": {philosophers(14, true), []Option{MaxMemory(1)}, "unknown: the limit of 1 MB", 0},
		"time limit":   {counter(3, 2, locked), []Option{MaxTime(1)}, "unknown", 0},
	} {
		t.Run(name, func(t *testing.T) {
			r := Explore(c.program, c.options...)
			if !strings.HasPrefix(r.headline(), c.want) || len(r.Steps) != c.steps {
				t.Fatalf("want %q after %d steps, got %v", c.want, c.steps, r)
			}
			if r.Verdict != Violated {
				return
			}
			if again := Replay(c.program, r.Schedule); again.Reason != r.Reason || !slices.Equal(again.Steps, r.Steps) {
				t.Errorf("the replay of %v\ngives %v", r, again)
			}
			b := r.Display()
			showsCycle := strings.Contains(b[display.HTML], "Coffman")
			if !strings.Contains(b[display.SVG], "<rect") || showsCycle != (r.Cycle != nil) {
				t.Errorf("a figure is missing from %v", r)
			}
		})
	}
}

// Two threads that each add 1 ten times can end with any total from 2 to 20.
func TestOutcomesOfRacyCounter(t *testing.T) {
	adders := func(times int, add func(*Program, *Var) func()) *Endings {
		return Outcomes(pair(func(p *Program) (a, b func()) {
			once := add(p, p.Var("n", 0))
			a = func() {
				for range times {
					once()
				}
			}
			return a, a
		}))
	}
	if got := adders(10, racy).Values("n"); len(got) != 19 || got[0] != 2 || got[18] != 20 {
		t.Errorf("got %v", got)
	}
	e := adders(3, spelledOut)
	if got := e.Values("n"); !slices.Equal(got, []int{2, 3, 4, 5, 6}) {
		t.Errorf("got %v", got)
	}
	if text := e.List[0].Display()[display.Text]; !strings.HasPrefix(text, "A schedule that ends with n = 2") {
		t.Errorf("got %s", text)
	}
}

func TestOutcomesHaveOutputAndProblems(t *testing.T) {
	e := Outcomes(func(p *Program) {
		mu := p.Mutex("mu")
		c := p.Cond("c", mu)
		for _, name := range []string{"A", "B"} {
			p.Go(name, func() { mu.Lock(); c.Wait(); p.Print(name); mu.Unlock() })
		}
		p.Go("C", func() { mu.Lock(); p.Print(c.TimedWait()); c.Signal(); mu.Unlock() })
	})
	const want = `[deadlock after printing ["false"] deadlock after printing ["false" "A"] ` +
		`deadlock after printing ["false" "B"]]`
	if got := fmt.Sprint(e.List); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// buffer has one slot, one condition variable, and two consumers that print what they take.
func buffer(waitFor func(*Cond, func() bool), wake func(*Cond)) func(*Program) {
	return func(p *Program) {
		mu, slot := p.Mutex("mu"), p.Var("slot", 0)
		c := p.Cond("c", mu)
		exchange := func(name string, values ...int) {
			p.Go(name, func() {
				for _, value := range values {
					mu.Lock()
					p.Assert(true, "before the test")
					waitFor(c, func() bool { return (slot.Load() == 0) == (value != 0) })
					p.Print(name, slot.Load())
					slot.Store(value)
					wake(c)
					mu.Unlock()
				}
			})
		}
		exchange("P", 1, 2, 3)
		exchange("A", 0, 0)
		exchange("B", 0)
	}
}

func TestWaitUntilIsTheLoop(t *testing.T) {
	loop := func(c *Cond, ready func() bool) {
		for !ready() {
			c.Wait()
		}
	}
	for _, wake := range []func(*Cond){(*Cond).Signal, (*Cond).Broadcast} {
		got, want := Outcomes(buffer((*Cond).WaitUntil, wake), Spurious(1)), Outcomes(buffer(loop, wake), Spurious(1))
		same := got.Complete && want.Complete && fmt.Sprint(got.List) == fmt.Sprint(want.List)
		if !same || got.States >= want.States {
			t.Errorf("got %v\nwant %v", got, want)
		}
	}
	if r := Explore(buffer((*Cond).WaitUntil, (*Cond).Signal)); r.Problem != Deadlock {
		t.Errorf("got %v", r)
	}
}

func TestSample(t *testing.T) {
	r := Sample(philosophers(8, false), 5000, 1)
	if r.Problem != Deadlock || len(r.Cycle) != 8 || len(r.Steps) != 8 {
		t.Errorf("got %v", r)
	}
	if r := Sample(philosophers(2, true), 100, 1); r.Verdict != Unknown {
		t.Errorf("got %v", r)
	}
}

func TestCoresChangeNothing(t *testing.T) {
	for _, program := range []func(*Program){philosophers(6, false), philosophers(6, true), counter(3, 2, spelledOut)} {
		one, many := Explore(program, AllowRaces(), Cores(1)), Explore(program, AllowRaces(), Cores(5))
		if one.String() != many.String() {
			t.Errorf("one core: %v\nfive: %v", one, many)
		}
	}
}

func BenchmarkExplore(b *testing.B) {
	for _, c := range []struct {
		name    string
		program func(*Program)
	}{
		{"tiny", counter(2, 1, locked)}, {"philosophers=9", philosophers(9, true)},
		{"racy=3x5", counter(3, 5, racy)}, {"histories=2x6", counter(2, 6, spelledOut)},
	} {
		b.Run(c.name, func(b *testing.B) {
			states := 0
			for b.Loop() {
				states = Outcomes(c.program).States
			}
			b.ReportMetric(float64(states), "states")
			b.ReportMetric(float64(states*b.N)/b.Elapsed().Seconds(), "states/s")
		})
	}
}

func TestValuesThatFinallyRejects(t *testing.T) {
	for _, inThread := range []bool{false, true} {
		got := Outcomes(func(p *Program) {
			n := p.Var("n", 0)
			for range 2 {
				p.Go("adder", func() { n.Add(1) })
			}
			p.Go("doubter", func() { p.Assert(n.Load() >= 0 && !inThread, "no run ends") })
			p.Finally(func() { p.Assert(n.Load() == 2, "an update is lost") })
		}).Values("n")
		if inThread && got != nil || !inThread && !slices.Equal(got, []int{1, 2}) {
			t.Errorf("with a failure in a thread = %v: got %v", inThread, got)
		}
	}
}
