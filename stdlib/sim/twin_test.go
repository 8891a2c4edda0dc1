package sim

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

// A twin is the engine written as plainly as possible: one list, searched for its least element.
// It drives the same nodes through the same Ctx.
type twin struct {
	Ctx
	scenario        Scenario
	delays, choices stream
	agenda          []item
	added, timers   int
	last            map[[2]int]int
	log             []string
}

// At one instant, items are handled in the order of their kinds here.
var twinOrder = []Kind{Crashed, Woke, Received, TimerFired}

type item struct {
	at, order   int
	kind        Kind
	node, from  int
	value       any
	timerSerial int
}

func (w *twin) add(x item) {
	w.added++
	x.order = w.added
	w.agenda = append(w.agenda, x)
}

func (w *twin) note(e Event) {
	e.Time, e.Node = w.now, w.self.id
	w.log = append(w.log, e.String())
}

func (w *twin) send(to int, msg any) {
	at := w.now + w.scenario.minDelay + w.delays.below(w.scenario.maxDelay-w.scenario.minDelay+1)
	link := [2]int{w.self.id, to}
	w.last[link] = max(at, w.last[link])
	w.add(item{at: w.last[link], kind: Received, node: to, from: w.self.id, value: msg})
	w.note(Event{Kind: Sent, Peer: to, Value: msg})
}

func (w *twin) setTimer(delay int, value any) Timer {
	w.timers++
	w.add(item{at: w.now + delay, kind: TimerFired, node: w.self.id, from: w.self.id, value: value, timerSerial: w.timers})
	return Timer{serial: w.timers}
}

func (w *twin) cancelTimer(t Timer) {
	w.agenda = slices.DeleteFunc(w.agenda, func(x item) bool { return x.kind == TimerFired && x.timerSerial == t.serial })
}

func (w *twin) random(n int) int             { return w.choices.below(n) }
func (w *twin) declare(kind Kind, value any) { w.note(Event{Kind: kind, Value: value}) }

func runTwin(s Scenario, p Protocol) (log []string, end int) {
	net := s.network()
	w := &twin{scenario: s, delays: newStream(s.seed, forDelays), choices: newStream(s.seed, forNodes), last: map[[2]int]int{}}
	w.Ctx = Ctx{net: net, world: w}
	members := map[int]*member{}
	for i, id := range net.ids {
		members[id] = &member{id: id, next: net.ids[(i+1)%len(net.ids)], index: int32(i), node: p()}
	}
	for _, kind := range []Kind{Crashed, Woke} {
		cues := s.cues(net, kind)
		if kind == Woke {
			cues = nil
			for _, w := range s.wakeUps(net) {
				cues = append(cues, cue{at: w.at, index: w.index})
			}
		}
		for _, c := range cues {
			w.add(item{at: c.at, kind: kind, node: net.ids[c.index]})
		}
	}
	for len(w.agenda) > 0 {
		x := slices.MinFunc(w.agenda, func(a, b item) int {
			return cmp.Or(a.at-b.at, slices.Index(twinOrder, a.kind)-slices.Index(twinOrder, b.kind), a.order-b.order)
		})
		w.agenda = slices.DeleteFunc(w.agenda, func(y item) bool { return y.order == x.order })
		m := members[x.node]
		w.self, w.now = m, x.at
		m.crashed = m.crashed || x.kind == Crashed
		if m.crashed || x.kind == Woke && m.awake {
			continue
		}
		m.awake, end = true, x.at
		w.note(Event{Kind: x.kind, Peer: x.from, Value: x.value})
		if x.kind == Woke {
			m.node.Start(&w.Ctx)
		} else {
			m.node.Receive(&w.Ctx, x.from, x.value)
		}
	}
	return w.log, end
}

// A monkey does a bounded number of random things.
type monkey struct {
	energy int
	timers []Timer
}

type (
	small struct{ n int }
	large struct {
		n    int
		text string
	}
)

func (n *monkey) Start(c *Ctx) { n.Receive(c, 0, nil) }

func (n *monkey) Receive(c *Ctx, _ int, _ any) {
	for range 1 + c.Rand(4) {
		if n.energy--; n.energy < 0 {
			return
		}
		switch neighbors := c.Neighbors(); c.Rand(8) {
		case 0:
			c.Broadcast(large{n.energy, "all"})
		case 1, 2:
			n.timers = append(n.timers, c.After(c.Rand([]int{2, 20, 600}[c.Rand(3)]), small{n.energy}))
		case 3:
			if len(n.timers) > 0 {
				c.Cancel(n.timers[c.Rand(len(n.timers))])
			}
		case 4:
			c.Decide(c.Now())
		default:
			if len(neighbors) > 0 {
				c.Send(neighbors[c.Rand(len(neighbors))], small{n.energy})
			}
		}
	}
}

func randomScenario(r *rand.Rand) Scenario {
	n := 1 + r.IntN(20)
	s := []Scenario{RandomRing(n), Complete(1 + n/2), Line(n), Star(n), Tree(n, 3), Grid(1+n/4, 3), RandomGraph(n+4, 2*n+4)}[r.IntN(7)]
	s = s.Seed(r.Int())
	if least := 1 + r.IntN(3); r.IntN(3) > 0 {
		s = s.Async(least, least+r.IntN([]int{1, 5, 300, 10_000}[r.IntN(4)]))
	}
	ids := s.network().ids
	for range r.IntN(4) {
		s = s.WakeAt(r.IntN(20), ids[r.IntN(len(ids))])
	}
	for range r.IntN(3) {
		s = s.Crash(ids[r.IntN(len(ids))], r.IntN(30))
	}
	return s
}

func TestEngineAgainstTwin(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	protocol := func() Node { return &monkey{energy: 25} }
	total := 0
	for round := range 400 {
		s := randomScenario(r)
		want, end := runTwin(s, protocol)
		run := s.Trace([]int{0, 50, defaultTraceSize}[round%3]).Run(protocol)
		var got []string
		sent, received := map[int]int{}, map[int]int{}
		for e := range run.Events() {
			switch e.Kind {
			case Sent:
				sent[e.Node]++
			case Received:
				received[e.Node]++
			case TimerSet, TimerCancelled, Lost, Crashed:
				continue
			}
			got = append(got, e.String())
		}
		if !slices.Equal(got, want) || run.Time != end {
			t.Fatalf("round %d: %v\ngot %q\nwant %q, ending at %d", round, run, got, want, end)
		}
		sum := 0
		for _, id := range run.IDs() {
			if sum += sent[id]; run.Sent(id) != sent[id] || run.Received(id) != received[id] {
				t.Fatalf("round %d: the counts of node %d differ from its trace", round, id)
			}
		}
		if run.Messages != sum || run.Count("small")+run.Count("large") != sum {
			t.Fatalf("round %d: %v, but the trace has %d messages", round, run, sum)
		}
		total += sum
	}
	if total < 20_000 {
		t.Errorf("only %d messages were compared", total)
	}
}

func TestCalendarAgainstSorting(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for _, horizon := range []int{1, 7, 64, 255, 1 << 20} {
		q := newCalendar(horizon)
		var want [][2]int // time and number
		now, added := 0, 0
		for range 600 {
			for range r.IntN([]int{3, 80}[r.IntN(2)]) {
				at := now + r.IntN([]int{2, horizon + 1, 3 * horizon, 10_000}[r.IntN(4)])
				added++
				q.add(now, at).from = added
				i, _ := slices.BinarySearchFunc(want, at+1, func(x [2]int, at int) int { return x[0] - at })
				want = slices.Insert(want, i, [2]int{at, added})
			}
			if r.IntN(100) == 0 {
				gone := map[int]bool{}
				q.purge(func(x *entry) bool { gone[x.from] = x.from%2 == 0; return gone[x.from] })
				want = slices.DeleteFunc(want, func(x [2]int) bool { return gone[x[1]] })
			}
			for range r.IntN(30) {
				if len(want) == 0 {
					break
				}
				if now = q.next(now); now != want[0][0] {
					t.Fatalf("horizon %d: next is %d, want %v", horizon, now, want[0])
				}
				for batch := q.take(now); len(batch) > 0; batch = q.take(now) {
					for _, x := range batch {
						if want[0] != [2]int{now, x.from} {
							t.Fatalf("horizon %d: got %d at %d, want %v", horizon, x.from, now, want[0])
						}
						want = want[1:]
					}
				}
			}
			if q.len != len(want) {
				t.Fatalf("horizon %d: %d entries, want %d", horizon, q.len, len(want))
			}
		}
	}
}

// One seed gives one run on any machine and in any version, so this never changes.
func TestSeedsAreStable(t *testing.T) {
	run := RandomRing(6).Async(1, 100).Seed(42).Run(func() Node { return &monkey{energy: 10} })
	if got, want := fmt.Sprint(run.IDs(), run.Messages, run.Time), "[1 6 2 4 5 3] 33 634"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func (w *twin) clock() int        { return w.now }
func (w *twin) restartCount() int { return 0 }
func (w *twin) save(_, _ any)     {}
func (w *twin) load(any) any      { return nil }
func (w *twin) retire()           {}
func (w *twin) setState(s string) { w.declare(StateChanged, s) }
