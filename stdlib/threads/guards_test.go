package threads

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"
)

// noLeaks fails the test if it ends with more goroutines than it began with.
func noLeaks(t *testing.T) {
	before := runtime.NumGoroutine()
	t.Cleanup(func() {
		for start := time.Now(); runtime.NumGoroutine() > before; time.Sleep(time.Millisecond) {
			if time.Since(start) > time.Minute {
				t.Fatal("goroutines are left")
			}
		}
	})
}

func TestWhatCannotBeCheckedIsUnknown(t *testing.T) {
	noLeaks(t)
	calls := 0
	for name, c := range map[string]struct {
		want    string
		program func(*Program)
	}{
		"random": {"A is not deterministic", func(p *Program) {
			x := p.Var("x", 0)
			p.Go("A", func() { x.Store(rand.IntN(2)) })
		}},
		"map order": {"A is not deterministic", func(p *Program) {
			x := p.Var("x", 0)
			p.Go("A", func() {
				for k := range map[int]bool{1: true, 2: true, 3: true, 4: true, 5: true} {
					x.Store(k)
				}
			})
		}},
		"global": {"A is not deterministic", func(p *Program) {
			x := p.Var("x", 0)
			p.Go("A", func() { calls++; x.Store(calls) })
		}},
		"set-up": {"the program function is not deterministic", func(p *Program) {
			calls++
			p.Go("A", p.Semaphore("s", calls).Release)
		}},
		"nothing visible": {"A uses no variable", pair(func(*Program) (a, b func()) {
			n := 0
			return func() { n++ }, func() { n++ }
		})},
		"plain flag": {"seems to share a plain Go variable", pair(func(p *Program) (a, b func()) {
			inside, x := 0, p.Atomic("x", 0)
			a = func() {
				x.Load()
				inside++
				x.Load()
				p.Assert(inside == 1, "alone")
				inside--
				x.Load()
			}
			return a, a
		})},
		"plain total": {"finally seems to share a plain Go variable", func(p *Program) {
			n, x := 0, p.Atomic("x", 0)
			p.Go("A", func() { x.Load(); n++ })
			p.Finally(func() { p.Assert(n == 1, "n") })
		}},
		"plain total that passes": {"finally seems to share a plain Go variable", func(p *Program) {
			n, x := 0, p.Atomic("x", 0)
			p.Go("A", func() { x.Load(); n++ })
			p.Finally(func() { p.Assert(n <= 1, "n is %d", n) })
		}},
		"go statement": {"A starts a goroutine of its own", func(p *Program) {
			x := p.Var("x", 0)
			p.Go("A", func() {
				var wg sync.WaitGroup
				wg.Go(func() { x.Add(1) })
				wg.Go(func() { x.Add(1) })
				wg.Wait()
			})
		}},
		"test that counts": {"remembers its earlier calls", handOver(2, func(mu *Mutex, c *Cond, items *Atomic) {
			tests := 0
			mu.Lock()
			c.WaitUntil(func() bool { tests++; return items.Load() > 0 })
			if tests == 7 {
				mu.Unlock()
			}
		})},
		"test that writes": {"does more than read", handOver(1, func(mu *Mutex, c *Cond, items *Atomic) {
			mu.Lock()
			c.WaitUntil(func() bool { return items.Swap(1) > 0 })
		})},
		"late thread": {`A makes "B" while it runs`, func(p *Program) { p.Go("A", func() { p.Go("B", func() {}) }) }},
	} {
		for _, r := range []*Result{Explore(c.program), Sample(c.program, 10, 1)} {
			if r.Verdict != Unknown || !strings.Contains(r.Reason, c.want) {
				t.Errorf("%s: got %v", name, r)
			}
		}
		if e := Outcomes(c.program); e.Complete || len(e.List) > 0 || !strings.Contains(e.String(), c.want) {
			t.Errorf("%s: got %v", name, e)
		}
	}
}

func TestRecoverHidesNothing(t *testing.T) {
	noLeaks(t)
	stubborn := func(want int) func(*Program) {
		return pair(func(p *Program) (a, b func()) {
			mu, x := p.Mutex("mu"), p.Var("x", 0)
			attempt := func() (done bool) {
				defer func() { _ = recover() }()
				mu.Lock()
				defer mu.Unlock()
				x.Add(1)
				p.Assert(x.Load() <= want, "too many")
				done = true
				panic("caught")
			}
			a = func() {
				for !attempt() {
					continue
				}
			}
			return a, a
		})
	}
	if r := Explore(stubborn(2)); r.Verdict != Holds {
		t.Errorf("got %v", r)
	}
	if r := Explore(stubborn(1)); r.Problem != FailedAssertion {
		t.Errorf("got %v", r)
	}
}

type stop struct{}

func (stop) Error() string { return "stop" }
func (stop) Interrupt()    {}

func panicOf(f func()) (value any) {
	defer func() { value = recover() }()
	f()
	return nil
}

// The signal comes while a thread runs alone, while it runs with others, and while it is being ended.
func TestInterruptGetsThrough(t *testing.T) {
	noLeaks(t)
	for at := 1; at < 200; at++ {
		polls := 0
		poll := func() {
			polls++
			if polls == at {
				panic(stop{})
			}
		}
		got := panicOf(func() {
			Explore(pair(func(p *Program) (a, b func()) {
				x := p.Atomic("x", 0)
				a = func() {
					defer poll()
					x.Add(1)
					poll()
					x.Add(1)
				}
				return a, a
			}))
		})
		if got != (stop{}) {
			t.Fatalf("poll %d: got %v", at, got)
		}
	}
}

func TestRefusals(t *testing.T) {
	for want, f := range map[string]func(){
		"no thread":                    func() { Explore(func(*Program) {}) },
		"not for the program function": func() { Explore(func(p *Program) { p.Var("x", 0).Store(1) }) },
		"size of b is 0":               func() { Explore(func(p *Program) { p.Barrier("b", 0) }) },
		"more than 32 threads":         func() { Explore(philosophers(33, true)) },
		"MaxStates(0)":                 func() { MaxStates(0) },
		`"x" is no step`:               func() { Replay(philosophers(2, true), "1 x") },
		"step 2 of the schedule":       func() { Replay(philosophers(2, true), "1 2") },
		`no variable "m"`:              func() { Outcomes(counter(1, 1, racy)).Values("m") },
		"values of n are unknown":      func() { Outcomes(counter(2, 2, racy), MaxDepth(2)).Values("n") },
	} {
		if got := fmt.Sprint(panicOf(f)); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
