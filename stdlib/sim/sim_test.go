package sim

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/gophernb/gophernb/internal/hosting/hostingtest"
	"github.com/gophernb/gophernb/stdlib/display"
)

// A script is a protocol made of two functions, either of which may be nil.
type script struct {
	start   func(c *Ctx)
	receive func(c *Ctx, from int, msg any)
}

func (s script) node() Node { return s }

func (s script) Start(c *Ctx) {
	if s.start != nil {
		s.start(c)
	}
}

func (s script) Receive(c *Ctx, from int, msg any) {
	if s.receive != nil {
		s.receive(c, from, msg)
	}
}

func onStart(f func(c *Ctx)) Protocol { return script{start: f}.node }

// laps sends a message from each node that wakes, for that many hops. It calls hop at each one.
func laps(hops int, hop func(c *Ctx)) Protocol {
	return script{
		func(c *Ctx) { c.Send(c.Next(), small{1}) },
		func(c *Ctx, _ int, msg any) {
			if hop != nil {
				hop(c)
			}
			if c.Now() < hops {
				c.Send(c.Next(), msg)
			}
		},
	}.node
}

func panicOf(f func()) (value any) {
	defer func() { value = recover() }()
	f()
	return nil
}

func traceOf(run *Result) (lines []string) {
	for e := range run.Events() {
		lines = append(lines, e.String())
	}
	return lines
}

func expectTrace(t *testing.T, run *Result, end int, want string) {
	t.Helper()
	if got := "\n" + strings.Join(traceOf(run), "\n"); got != want || run.Time != end {
		t.Errorf("got%s\nending at %d; want%s\nending at %d", got, run.Time, want, end)
	}
}

func TestOrderAtOneInstant(t *testing.T) {
	run := Ring(1, 2).Wake(1).WakeAt(1, 2).Run(onStart(func(c *Ctx) {
		c.After(2-c.ID(), "alarm")
		if c.ID() == 1 {
			c.Send(2, "first")
			c.Send(2, "second")
		}
	}))
	expectTrace(t, run, 1, `
time 0: node 1 woke
time 0: node 1 set timer alarm
time 0: node 1 sent first to 2
time 0: node 1 sent second to 2
time 1: node 2 woke
time 1: node 2 set timer alarm
time 1: node 2 received first from 1
time 1: node 2 received second from 1
time 1: node 1 timed out alarm
time 1: node 2 timed out alarm`)
	if run.Messages != 2 {
		t.Errorf("%d messages", run.Messages)
	}
}

func TestWhatIsNoEvent(t *testing.T) {
	// A cancelled timer, the wake-up of a node that is awake, and a crash after the end.
	run := Ring(1, 2).Wake(1).WakeAt(50, 2).Crash(1, 60).Run(onStart(func(c *Ctx) {
		timer := c.After(Never, nil)
		c.Cancel(timer)
		c.Cancel(timer)
		c.Cancel(Timer{})
		c.Send(2, nil)
	}))
	expectTrace(t, run, 1, `
time 0: node 1 woke
time 0: node 1 set timer nil
time 0: node 1 cancelled timer nil
time 0: node 1 sent nil to 2
time 1: node 2 received nil from 1`)
	if run.Crashed(1) {
		t.Error("a crash after the end")
	}
}

func TestCrash(t *testing.T) {
	run := Ring(1, 2).Crash(2, 1).Run(onStart(func(c *Ctx) {
		c.Send(c.Next(), c.ID())
		if c.ID() == 2 {
			c.After(Never, "alarm")
		}
	}))
	expectTrace(t, run, 1, `
time 0: node 1 woke
time 0: node 1 sent 1 to 2
time 0: node 2 woke
time 0: node 2 sent 2 to 1
time 0: node 2 set timer alarm
time 1: node 2 crashed
time 1: node 2 cancelled timer alarm
time 1: node 2 lost 1 from 1
time 1: node 1 received 2 from 2`)
	if !run.Crashed(2) || run.Crashed(1) || run.Received(2) != 0 || run.Messages != 2 {
		t.Error(run.Table())
	}
}

func TestDelaysAreInRangeAndFIFO(t *testing.T) {
	// The large complete graph keeps its order in a map, whose old entries are removed.
	for _, s := range []Scenario{Ring(1, 2, 3), Star(40), Complete(5), Complete(2100)} {
		delays := map[int]bool{}
		latest := map[[2]int]int{}
		type stamped struct{ n, at int }
		count := 0
		run := s.Wake(1).Async(3, 9).Run(script{
			func(c *Ctx) { c.After(0, nil) },
			func(c *Ctx, from int, msg any) {
				if m, ok := msg.(stamped); ok {
					link := [2]int{from, c.ID()}
					if m.n < latest[link] {
						t.Fatalf("message %d overtook %d", latest[link], m.n)
					}
					latest[link], delays[c.Now()-m.at] = m.n, true
					return
				}
				count++
				c.Broadcast(stamped{count, c.Now()})
				if count < 4+2000/c.N() {
					c.After(c.Rand(8), nil)
				}
			},
		}.node)
		if len(delays) != 7 || !delays[3] || !delays[9] {
			t.Errorf("%v: delays %v", run, delays)
		}
	}
}

func TestTopologies(t *testing.T) {
	for _, c := range []struct {
		s    Scenario
		want string
	}{
		{Ring(7), "7[]"},
		{Ring(7, -3), "7[-3] -3[7]"},
		{Ring(7, 600, 9, 8), "7[600 8] 600[7 9] 9[600 8] 8[7 9]"},
		{AlternatingRing(5), "1[4 3] 4[1 2] 2[4 5] 5[2 3] 3[1 5]"},
		{Complete(3), "1[2 3] 2[1 3] 3[1 2]"},
		{Line(3), "1[2] 2[1 3] 3[2]"},
		{Star(4), "1[2 3 4] 2[1] 3[1] 4[1]"},
		{Tree(6, 2), "1[2 3] 2[1 4 5] 3[1 6] 4[2] 5[2] 6[3]"},
		{Grid(2, 3), "1[2 4] 2[1 3 5] 3[2 6] 4[1 5] 5[2 4 6] 6[3 5]"},
		{Graph(map[int][]int{5: {1, 9, 1}, 1: {5}, 7: nil}), "1[5] 5[1 9] 7[] 9[5]"},
	} {
		var got []string
		ids := c.s.network().ids
		c.s.Run(onStart(func(ctx *Ctx) {
			got = append(got, fmt.Sprintf("%d%v", ctx.ID(), ctx.Neighbors()))
			clear(ctx.Neighbors())
			i, n := slices.Index(ids, ctx.ID()), ctx.N()
			if ctx.Next() != ids[(i+1)%n] || ctx.Prev() != ids[(i+n-1)%n] {
				t.Errorf("in %v, node %d is between %d and %d", ids, ctx.ID(), ctx.Prev(), ctx.Next())
			}
			ctx.Broadcast(0)
		}))
		if strings.Join(got, " ") != c.want {
			t.Errorf("got %v, want %s", got, c.want)
		}
	}
}

type flooder struct{ reached bool }

func (n *flooder) Start(c *Ctx) { n.Receive(c, 0, nil) }
func (n *flooder) Receive(c *Ctx, _ int, _ any) {
	if !n.reached {
		n.reached = true
		c.Broadcast(small{})
	}
}

func flood() Node { return &flooder{} }

func TestRandomGraphIsConnected(t *testing.T) {
	times := map[int]bool{}
	for seed := range 50 {
		links := []int{29, 40, 435}[seed%3]
		run := RandomGraph(30, links).Seed(seed).Wake(1).Run(flood)
		if run.Messages != 2*links {
			t.Errorf("%d links: %v", links, run)
		}
		times[run.Time] = true
	}
	if len(times) < 4 {
		t.Errorf("the seed makes little difference: times %v", times)
	}
}

func TestScenarioIsImmutable(t *testing.T) {
	ids := []int{1, 2, 3}
	base := Ring(ids...).Wake(ids[:1]...)
	clear(ids)
	two, three := base.Wake(2), base.Wake(3).Crash(1, 0).Async(5, 5)
	p := onStart(func(c *Ctx) { c.Send(c.Next(), 0) })
	for want, s := range map[string]Scenario{"1 0 0 1": base, "1 1 0 1": two, "0 0 1 0": three} {
		if run := s.Run(p); fmt.Sprint(run.Sent(1), run.Sent(2), run.Sent(3), run.Time) != want {
			t.Errorf("want %s, got\n%v", want, run.Table())
		}
	}
}

func TestNodesShareNoMemory(t *testing.T) {
	type note struct{ seen []int }
	run := Complete(3).Wake(1).Run(script{
		func(c *Ctx) {
			m := &note{[]int{1}}
			c.Broadcast(m)
			c.Decide(m.seen)
			m.seen[0] = 100
		},
		func(c *Ctx, _ int, msg any) {
			msg.(*note).seen[0] += c.ID()
			c.Decide(msg.(*note).seen)
		},
	}.node)
	if got := fmt.Sprint(run.Decision(1), run.Decision(2), run.Decision(3), run.Count("note")); got != "[1] [3] [4] 2" {
		t.Errorf("got %s", got)
	}
	if trace := traceOf(run); !slices.Contains(trace, "time 1: node 3 received note([1]) from 1") {
		t.Errorf("the trace has later changes: %q", trace)
	}
}

func TestFlatMessagesAllocateNothing(t *testing.T) {
	allocations := func(hops int) float64 {
		p := script{
			func(c *Ctx) { c.Send(c.Next(), large{1, "text"}) },
			laps(hops, nil)().Receive,
		}.node
		return testing.AllocsPerRun(3, func() { Ring(1, 2, 3).Trace(0).Run(p) })
	}
	if few, many := allocations(10), allocations(10_000); many > few+10 {
		t.Errorf("%v allocations for 10 hops, %v for 10,000", few, many)
	}
}

func TestFailures(t *testing.T) {
	idle := onStart(nil)
	shared := &flooder{}
	var foreign Timer
	for _, c := range []struct {
		s    Scenario
		p    Protocol
		want string
	}{
		{Scenario{}, idle, "bad scenario: it has no nodes"},
		{Ring(), idle, "a ring needs from 1 to 16777216 nodes, not 0"},
		{Complete(1 << 40).Wake(1), idle, "not 1099511627776"},
		{Ring(4, 5, 4), idle, "duplicate id 4, at positions 1 and 3 of the ring"},
		{Ring(400, 5, 400), idle, "duplicate id 400"},
		{Ring(NoNode), idle, "is reserved"},
		{Grid(1<<32, 1<<32), idle, "Grid("},
		{Tree(3, 0), idle, "the arity"},
		{RandomGraph(4, 7), idle, "from 3 to 6"},
		{Graph(map[int][]int{1: {1}}), idle, "links node 1 to itself"},
		{Ring(1).Wake(), idle, "no node is named"},
		{Ring(1).Wake(2), idle, "no node 2 to wake"},
		{Ring(1).Crash(2, 3), idle, "no node 2 to crash at time 3"},
		{Ring(1).Crash(1, -1), idle, "cannot crash at time -1"},
		{Ring(1).Async(0, 3).Limit(0), idle, "Async(0, 3)"},
		{Ring(1).Async(3, 2), idle, "Async(3, 2)"},
		{Ring(1).Limit(0), idle, "Limit(0)"},
		{Ring(1).Trace(-1), idle, "Trace(-1)"},
		{Ring(1), nil, "the protocol is nil"},
		{Ring(1), func() Node { return nil }, "node 1 at time 0: the protocol returned a nil node"},
		{Ring(1), func() Node { panic("no parts") }, "node 1 at time 0: panic: no parts"},
		{Ring(1, 2), func() Node { return shared }, "the same node twice"},
		{Ring(1, 2, 3, 4), laps(9, func(c *Ctx) { c.Send(4, small{5}) }),
			"node 2 at time 1: cannot send small(5) to 4: node 4 is not its neighbour in the ring"},
		{Line(3), laps(9, nil), "node 3 at time 0: cannot send small(1) to 1: node 1 is not its neighbour in the line"},
		{Star(30), onStart(func(c *Ctx) { c.Send(31, 0) }), "there is no node 31"},
		{Complete(3), onStart(func(c *Ctx) { c.Send(0, 0) }), "there is no node 0"},
		{Complete(3), onStart(func(c *Ctx) { c.Send(1, 0) }), "not its own neighbour"},
		{Ring(1, 2), onStart(func(c *Ctx) { panicOf(func() { c.Send(9, 0) }) }), "node 1 at time 0: cannot send"},
		{Ring(1, 2), onStart(func(c *Ctx) { c.Send(2, []any{make(chan int)}) }), "it holds a chan int"},
		{Ring(1, 2), onStart(func(c *Ctx) { c.Send(2, c) }), "cannot send Ctx"},
		{Ring(1), onStart(func(c *Ctx) { c.After(-1, small{}) }), "the delay is negative"},
		{Ring(1), onStart(func(c *Ctx) { c.Rand(0) }), "Rand(0)"},
		{Ring(1, 2), onStart(func(c *Ctx) { c.Cancel(foreign); foreign = c.After(1, nil) }),
			"cannot cancel a timer of node 1"},
		{Ring(1).WakeAt(5, 1), onStart(func(c *Ctx) { c.After(Pow2(500), small{}) }),
			"node 1 at time 5: the run's end lies past the clock's range"},
		{Ring(1, 2).Async(1<<62, 1<<62), laps(Never, nil), "past the clock's range: it waits for the message"},
		{Ring(1, 2), laps(Never, nil), "no end within the limit of 2,000,800 events"},
		{Ring(1, 2).Limit(9), laps(4, nil), "node 2 at time 4: no end within the limit of 9 events"},
		{Ring(1).Limit(5000), script{
			func(c *Ctx) { c.After(0, nil) },
			func(c *Ctx, _ int, _ any) { c.After(0, nil) },
		}.node, "at time 0: no end"},
		{Ring(1).Limit(5000), onStart(func(c *Ctx) {
			for {
				c.Send(1, 0)
			}
		}), "no end"},
		{Ring(1).Limit(5000), onStart(func(c *Ctx) {
			for {
				c.After(1, nil)
			}
		}), "no end"},
	} {
		run, err := c.s.Try(c.p)
		var failure *Error
		if run != nil || !errors.As(err, &failure) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
			continue
		}
		if b := failure.Display(); b[display.Text] != err.Error() || (b[display.SVG] != "") != (failure.Run != nil) {
			t.Errorf("%v shows %q and %d bytes of SVG", err, b[display.Text], len(b[display.SVG]))
		}
	}
	if _, err := Ring(1, 2).Limit(10).Try(laps(4, nil)); err != nil {
		t.Errorf("a run that just fits: %v", err)
	}
}

func explode(*Ctx) { panic(io.EOF) }

func TestPanicKeepsItsValueAndFrames(t *testing.T) {
	defer func() {
		stack := make([]byte, 1<<16)
		stack = stack[:runtime.Stack(stack, false)]
		err := recover().(*Error)
		keepsPanic := err.Panic == io.EOF && errors.Is(err, io.EOF)
		if err.Node != 2 || err.Time != 1 || !keepsPanic || !strings.Contains(string(stack), "explode") {
			t.Errorf("got %v from\n%s", err, stack)
		}
	}()
	Ring(1, 2).Run(laps(5, explode))
}

func TestCtxAfterTheRun(t *testing.T) {
	var kept *Ctx
	Ring(1).Run(onStart(func(c *Ctx) { kept = c }))
	if got := panicOf(func() { kept.Send(1, 0) }); got != errNoHandler {
		t.Errorf("got %v", got)
	}
}

type signal struct{}

func (signal) Error() string { return "interrupted" }
func (signal) Interrupt()    {}

func TestInterrupt(t *testing.T) {
	events := 0
	hostingtest.OnPoll(t, func() {
		if events > 10 {
			panic(signal{})
		}
	})
	got := panicOf(func() { _, _ = Ring(1, 2).Try(laps(Never, func(*Ctx) { events++ })) })
	if got != (signal{}) || events > 2*pollInterval {
		t.Errorf("got %v after %d events", got, events)
	}
}

func TestContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, err := Ring(1, 2).Trace(0).TryContext(ctx, laps(Never, func(*Ctx) { cancel() }))
	if !errors.Is(err, context.Canceled) || len(traceOf(err.(*Error).Run)) != 2*pollInterval {
		t.Errorf("got %v", err)
	}
}

func TestLabels(t *testing.T) {
	type link struct{ next *link }
	type empty struct{}
	type level int
	loop := &link{}
	loop.next = loop
	for want, value := range map[string]any{
		"small(3)": small{3}, "large(1, a)": &large{1, "a"}, "empty": empty{},
		"level(2)": level(2), "7": 7, "nil": (*small)(nil),
		"link({…})": loop, "EOF": io.EOF, "sent": Sent, "{a:1, b:2}": map[string]int{"b": 2, "a": 1},
		"[0, 0, 0, 0, 0, 0, 0, 0, …]": make([]int, 1000), strings.Repeat("é", 48) + "…": strings.Repeat("é", 99),
	} {
		if got := Label(value); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func BenchmarkFlood(b *testing.B) {
	for name, s := range map[string]Scenario{
		"grid": Grid(300, 300), "complete": Complete(1000), "random": RandomGraph(10_000, 200_000),
	} {
		b.Run(name, func(b *testing.B) { measure(b, s.Wake(1).Async(1, 20), flood) })
	}
}

func BenchmarkCopiedMessages(b *testing.B) {
	type clock struct{ ticks []int }
	sendClock := func(c *Ctx) { c.Send(c.Next(), clock{make([]int, 16)}) }
	measure(b, RandomRing(100), script{sendClock, laps(2000, nil)().Receive}.node)
}

func BenchmarkHeartbeats(b *testing.B) {
	timeouts := make([]Timer, 1001)
	beat := func(c *Ctx) {
		if c.Now() < 5000 {
			c.Send(c.Next(), small{})
			c.After(10, nil)
		}
	}
	measure(b, RandomRing(1000).Async(1, 5), script{beat, func(c *Ctx, from int, _ any) {
		if from == c.ID() {
			beat(c)
			return
		}
		c.Cancel(timeouts[c.ID()])
		timeouts[c.ID()] = c.After(100, nil)
	}}.node)
}

func measure(b *testing.B, s Scenario, p Protocol) {
	messages := 0
	for b.Loop() {
		messages += s.Run(p).Messages
	}
	b.ReportMetric(float64(messages)/1e6/b.Elapsed().Seconds(), "Mmsg/s")
}
