package check_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/gophernb/gophernb/internal/hosting/hostingtest"
	"github.com/gophernb/gophernb/stdlib/check"
	"github.com/gophernb/gophernb/stdlib/election"
	"github.com/gophernb/gophernb/stdlib/mutex"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// A scripted node sets one timer when it starts, and leaves all else to a function.
type scripted struct {
	handle func(n *scripted, c *sim.Ctx, from int, msg any)
	count  int
	list   []int
	peers  map[int]bool
	other  any
	timer  sim.Timer
}

func (n *scripted) Start(c *sim.Ctx)                      { c.After(1, "go") }
func (n *scripted) Receive(c *sim.Ctx, from int, msg any) { n.handle(n, c, from, msg) }

func script(handle func(n *scripted, c *sim.Ctx, from int, msg any)) sim.Protocol {
	return func() sim.Node {
		return &scripted{handle: handle, list: []int{1}, peers: map[int]bool{1: true, 2: true}}
	}
}

func once(handle func(n *scripted, c *sim.Ctx)) sim.Protocol {
	return script(func(n *scripted, c *sim.Ctx, _ int, msg any) {
		if msg == "go" {
			handle(n, c)
		}
	})
}

func expect(t *testing.T, r *check.Report, verdict check.Verdict, text string) {
	t.Helper()
	if r.Verdict != verdict || !strings.Contains(strings.ToLower(r.String()), strings.ToLower(text)) {
		t.Errorf("want %v and %q, got %v", verdict, text, r)
	}
	r.Display()
}

func TestDoubtsAreNeverHolds(t *testing.T) {
	var counter, last int
	shared := map[int]bool{}
	for _, c := range []struct {
		want   string
		handle func(n *scripted, c *sim.Ctx)
	}{
		{"not deterministic", func(n *scripted, c *sim.Ctx) { counter++; n.count = counter }},
		{"not deterministic", func(n *scripted, c *sim.Ctx) { n.count = rand.Int() }},
		{"not deterministic", func(n *scripted, c *sim.Ctx) { n.other = time.Now(); time.Sleep(time.Microsecond) }},
		{"not deterministic", func(n *scripted, c *sim.Ctx) {
			for id := range n.peers {
				n.count = id
			}
		}},
		{"not deterministic", func(n *scripted, c *sim.Ctx) {
			n.count = last
			if c.ID() == 3 {
				n.count, last = 0, 3
			}
		}},
		{"depends on the time", func(n *scripted, c *sim.Ctx) { n.count = c.Now() }},
		{"depends on the time", func(n *scripted, c *sim.Ctx) { n.other = c.Now() > 500 }},
		{"depends on the time", func(n *scripted, c *sim.Ctx) { c.Clock() }},
		{"depends on the time", func(n *scripted, c *sim.Ctx) { n.other = c.Now() == 57 }},
		{"depends on the time", func(n *scripted, c *sim.Ctx) { n.other = c.Now() == 123_457 }},
		{"field other holds a chan", func(n *scripted, c *sim.Ctx) {
			n.other = struct{ other chan int }{make(chan int)}
		}},
		{"function value", func(n *scripted, c *sim.Ctx) { n.other = func() { n.count++ } }},
		{"only its own node", func(n *scripted, c *sim.Ctx) { c.Send(c.Next(), c.After(1, 0)) }},
		{"nodes share", func(n *scripted, c *sim.Ctx) { n.peers = shared; n.peers[c.ID()] = true }},
		{"spare capacity", func(n *scripted, c *sim.Ctx) {
			a, b := append(n.list, 1), append(n.list, 2)
			n.count = a[1] + b[1]
		}},
		{"random outcomes", func(n *scripted, c *sim.Ctx) { c.Rand(1 << 40) }},
		{"random choices", func(n *scripted, c *sim.Ctx) {
			for c.Rand(2) == 0 {
			}
		}},
	} {
		expect(t, check.Explore(sim.Complete(3), once(c.handle)), check.Unknown, c.want)
	}
	p := once(func(*scripted, *sim.Ctx) {})
	expect(t, check.Explore(sim.Complete(2), p, check.AtMostOne("hled")), check.Unknown, "never put to the test")
	expect(t, check.Explore(sim.Complete(2), p, check.Agreement()), check.Unknown, "no node ever decides")
	expect(t, check.Explore(sim.Complete(2), p, check.Always("x", func(s *check.State) bool {
		s.Node(1).(*scripted).count++
		return true
	})), check.Unknown, "only to read")
}

func TestHarmlessHabitsHold(t *testing.T) {
	table := []int{1, 2, 3}
	expect(t, check.Explore(sim.Ring(1), script(func(n *scripted, c *sim.Ctx, _ int, _ any) {
		c.Cancel(n.timer)
		n.other, n.list, n.timer = c, table[n.count:], c.At(9, "again")
		n.count = (n.count + 1) % 3
	})), check.Holds, "5 states")
}

func TestLimitsGiveUnknown(t *testing.T) {
	endless := script(func(n *scripted, c *sim.Ctx, _ int, _ any) { n.count++; c.After(1, 0) })
	for text, limit := range map[string]check.Option{
		"100 states":        check.MaxStates(100),
		"up to 5 steps":     check.MaxDepth(5),
		"time limit":        check.MaxTime(time.Millisecond),
		"1 MB":              check.MaxMemory(1),
		"random schedules":  check.Random(3),
		"only one schedule": check.Replay("start timer1"),
	} {
		expect(t, check.Explore(sim.Complete(2), endless, limit), check.Unknown, text)
	}
}

func TestProperties(t *testing.T) {
	two := sim.Complete(2)
	own := once(func(_ *scripted, c *sim.Ctx) { c.Decide(c.ID()) })
	expect(t, check.Explore(two, own, check.Agreement()), check.Violated, "node 2 decides 2")
	expect(t, check.Explore(two, own, check.Validity(1)), check.Violated, "start timer2")
	solved := check.Explore(two, own, check.Validity(1, 2), check.Termination(), check.NoDeadlock(), check.Crashes(2))
	expect(t, solved, check.Holds, "2 crashes")
	fickle := once(func(_ *scripted, c *sim.Ctx) { c.Decide(1); c.Decide(2) })
	expect(t, check.Explore(two, fickle, check.Agreement()), check.Violated, "node 1 decides 2")
	misaddressed := once(func(_ *scripted, c *sim.Ctx) { c.Send(7, 0) })
	expect(t, check.Explore(two, misaddressed), check.Violated, "there is no node 7")
	outOfRange := once(func(n *scripted, c *sim.Ctx) { n.list[c.Rand(2)]++ })
	expect(t, check.Explore(two, outOfRange), check.Violated, "start timer1/1")
	expect(t, check.Explore(two, once(func(_ *scripted, c *sim.Ctx) {
		c.SetState("held")
		if c.ID() == 1 {
			c.SetState("")
		}
	}), check.AtMostOne("held")), check.Violated, "start timer2 timer1")
	expect(t, check.Explore(two, ra(true), check.NoDeadlock("released")), check.Holds, "")
	expect(t, check.Explore(two, ra(true), check.NoDeadlock("released"), check.Losses(1)), check.Violated, "lose")
	expect(t, check.Explore(two.Crash(2, 5), ra(true), check.NoDeadlock("released")), check.Violated, "crash2")
	duplicated := check.Explore(sim.Complete(3), ra(true), check.AtMostOne("held"), check.Duplicates(1))
	expect(t, duplicated, check.Violated, "copy")

	busy := check.Sometimes("busy", func(s *check.State) bool { return len(s.InFlight()) == 2 })
	r := check.Explore(two, ra(true), busy)
	if r.Verdict != check.Holds || r.Example("busy").Schedule != "start timer1 timer2" {
		t.Error(r.Example("busy"))
	}
	expect(t, check.Explore(two, own, busy), check.Violated, "No schedule makes it true")
	expect(t, check.Explore(two, own, busy, check.MaxDepth(1)), check.Unknown, "")
}

func TestSchedulesThatNeverEnd(t *testing.T) {
	retry := func(odds int) sim.Protocol {
		return script(func(_ *scripted, c *sim.Ctx, _ int, _ any) {
			if c.Rand(odds) == 1 {
				c.Decide(1)
			} else {
				c.After(1, "go")
			}
		})
	}
	two, ends, replay := sim.Complete(2), check.Termination(), check.Replay("start timer1")
	expect(t, check.Explore(two, retry(1), ends), check.Violated, "every message and timer gets its turn")
	expect(t, check.Explore(two, retry(1), ends, replay), check.Violated, "every message and timer gets its turn")
	expect(t, check.Explore(two, retry(2), ends, replay), check.Unknown, "one schedule")
	expect(t, check.Explore(two, retry(2), ends), check.Unknown, "depends on luck")
	never := check.AtEnd("x", func(*check.State) bool { return false })
	expect(t, check.Explore(two, retry(1), never), check.Unknown, "no schedule comes to an end")
}

func TestRestartsKeepOnlyStorage(t *testing.T) {
	voter := func(saves bool) sim.Protocol {
		return once(func(_ *scripted, c *sim.Ctx) {
			vote := c.Load("vote")
			if vote == nil {
				vote = c.Rand(2)
			}
			c.Decide(vote)
			if saves {
				c.Save("vote", vote)
			}
		})
	}
	options := []check.Option{check.Agreement(), check.Crashes(1), check.Restarts(1)}
	expect(t, check.Explore(sim.Ring(1).AtomicHandlers(), voter(true), options...), check.Holds, "atomic handlers")
	savesTooLate := check.Explore(sim.Ring(1), voter(true), options...)
	expect(t, savesTooLate, check.Violated, "start timer1! restart1 timer1/1")
	forgetful := check.Explore(sim.Ring(1), voter(false), options...)
	expect(t, forgetful, check.Violated, "start timer1 crash1 restart1 timer1/1")
	spared := check.Explore(sim.Ring(1).Spare(1), voter(false), append(options[1:], check.Validity(0, 1))...)
	expect(t, spared, check.Holds, "4 states")
}

func TestTimeMatters(t *testing.T) {
	ring, one := sim.Ring(1, 2), check.AtMostOne("leader")
	expect(t, check.Explore(ring, election.TimeSlice, one), check.Violated, "")
	expect(t, check.Explore(ring.Async(1, 2), election.TimeSlice, one, check.Timed()), check.Holds, "")
	expect(t, check.Explore(ring.Async(1, 3), election.TimeSlice, one, check.Timed()), check.Violated, "tick")
}

func TestSameOnAnyCores(t *testing.T) {
	p := mutex.Busy(2).Drive(mutex.Lamport)
	for _, how := range []check.Option{check.MaxStates(1 << 30), check.Random(500)} {
		explore := func(cores int) string {
			r := check.Explore(sim.Complete(3), p, check.AtMostOne("held"), check.Unordered(), how, check.Cores(cores))
			return r.String()
		}
		if one, many := explore(1), explore(8); one != many || !strings.Contains(one, "violated") {
			t.Errorf("one core: %s\neight: %s", one, many)
		}
	}
}

func TestRandomSearchShrinks(t *testing.T) {
	r := check.Explore(sim.Complete(4), ra(false), check.AtMostOne("held"), check.Random(2000))
	if r.Verdict != check.Violated || r.Run.Time != 14 { // two requests, each with three messages out and three back
		t.Error(r)
	}
	again := check.Explore(sim.Complete(4), ra(false), check.AtMostOne("held"), check.Replay(r.Schedule))
	expect(t, again, check.Violated, r.Schedule)
}

func TestRefusals(t *testing.T) {
	s := sim.Complete(3)
	explore := func(s sim.Scenario, options ...check.Option) func() {
		return func() { check.Explore(s, ra(true), options...) }
	}
	for want, f := range map[string]func(){
		"Reorder with a filter": explore(s.Reorder(0.1, 2, sim.From(1))),
		"scenario's Pause":      explore(s.Pause(1, 1, 2), check.Timed()),
		"scenario's Delay":      explore(s.Delay(sim.Fixed(2)), check.Timed()),
		"scenario's Clock":      explore(s.Clock(1, 1, 0), check.Timed()),
		"too large":             explore(sim.Complete(100)),
		"duplicate id":          explore(sim.Ring(1, 1)),
		"no node can crash":     explore(s, check.Restarts(1)),
		`step 2, "1>2"`:         explore(s, check.Replay("start 1>2 timer1")),
		"Losses(-1)":            func() { check.Losses(-1) },
		"protocol is nil":       func() { check.Explore(s, nil) },
	} {
		if got := fmt.Sprint(recovered(f)); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func recovered(f func()) (p any) {
	defer func() { p = recover() }()
	f()
	return nil
}

type signal struct{ error }

func (signal) Interrupt() {}

func TestInterrupt(t *testing.T) {
	stop, deadline := signal{errors.New("stop")}, time.Now().Add(30*time.Millisecond)
	hostingtest.OnPoll(t, func() {
		if time.Now().After(deadline) {
			panic(stop)
		}
	})
	endless := func() { check.Explore(sim.Complete(5), mutex.Busy(1).Drive(mutex.Lamport), check.Cores(4)) }
	if p := recovered(endless); p != stop {
		t.Errorf("recovered %v", p)
	}
}
