package sim

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/gophernb/gophernb/stdlib/plot"
)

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
		n.energy--
		if n.energy < 0 {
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
	networks := []Scenario{
		RandomRing(n), Complete(1 + n/2), Line(n), Star(n), Tree(n, 3), Grid(1+n/4, 3), RandomGraph(n+4, 2*n+4),
	}
	s := networks[r.IntN(len(networks))]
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

// A diarist is a monkey that also uses its clock and its stable storage.
type diarist struct{ monkey }

func (n *diarist) Start(c *Ctx) {
	c.Note(fmt.Sprint(c.Restarts(), c.Load("last")))
	n.monkey.Start(c)
}

func (n *diarist) Receive(c *Ctx, from int, msg any) {
	c.Save("last", c.Clock())
	c.Note(fmt.Sprint(c.Clock()))
	n.monkey.Receive(c, from, msg)
}

func newDiarist() Node { return &diarist{monkey{energy: 25}} }

// withFaults adds each kind of fault with some chance.
func withFaults(r *rand.Rand, s Scenario) Scenario {
	ids := s.network().ids
	id := func() int { return ids[r.IntN(len(ids))] }
	t := func() int { return r.IntN(40) }
	delay := func() Delay {
		return []Delay{Fixed(1 + t()), Uniform(1, 9), Exponential(1, 6), Normal(8, 5), Pareto(2, 1.5)}[r.IntN(5)]
	}
	filters := func() []Filter {
		all := []Filter{
			From(id(), id()), To(id(), id()), Between(id(), id()), OfType("small"), During(3, 4+t()), Nth(1, 2, 5),
			Where(func(msg any) bool { return msg != small{20} }),
		}
		return slices.DeleteFunc(all, func(Filter) bool { return r.IntN(8) > 0 })
	}
	change := func(any) any { return small{-1} }
	noisy := func(c *Ctx, to int, msg any) any { c.Send(to, small{-2}); return msg }
	lie := func() Lie {
		return []Lie{Silent, Drops(0.5), Garbles(0.5), Alters(change), Equivocates(change), noisy}[r.IntN(6)]
	}
	for _, add := range []func(){
		func() { a, at := id(), 30+t(); s = s.Crash(a, at).Restart(a, at+t()) },
		func() { at := t(); s = s.Pause(id(), at, at+1+t()) },
		func() { s = s.RandomPauses(6, 0, 30, delay()) },
		func() { s = s.Loss(r.Float64()/3, filters()...) },
		func() { s = s.Duplicate(r.Float64(), filters()...) },
		func() { s = s.Reorder(r.Float64(), 1+t(), filters()...) },
		func() { s = s.Delay(delay(), filters()...).Delay(delay(), filters()...) },
		func() { s = s.PartialSynchrony(t(), 1+r.IntN(6)) },
		func() { s = s.RandomClocks(100, 0.5).Clock(id(), -5, r.Float64()-0.5) },
		func() { s = s.Byzantine(id(), lie()) },
		func() { s = s.Until(3 * t()) },
	} {
		if r.IntN(3) == 0 {
			add()
		}
	}
	if at := t(); len(ids) > 4 && r.IntN(2) == 0 {
		s = s.RandomCrashes(r.IntN(2), 0, 50).RandomRestarts(r.IntN(8), 0, 30, delay()).
			RandomByzantine(r.IntN(2), lie()).RandomPartitions(r.IntN(3), 0, 30, delay()).
			Partition(at, at+5, ids[:1], ids[1:3]).OneWay(at/2, Never, ids[3:4], ids[:2])
	}
	return s
}

func TestEngineAgainstTwin(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	seen := map[Kind]int{}
	for round := range 1000 {
		s := randomScenario(r)
		if round >= 300 {
			s = withFaults(r, s)
		}
		want, end := runTwin(s, newDiarist)
		var observed []Event
		traced := s.Trace([]int{0, 50, defaultTraceSize}[round%3])
		run := traced.Watch(func(e Event) { observed = append(observed, e) }).Run(newDiarist)
		if trace := slices.Collect(run.Events()); !reflect.DeepEqual(trace, observed) {
			t.Fatalf("round %d: the observer saw\n%v\nbut the trace is\n%v", round, observed, trace)
		}
		var got []string
		kinds, sent, received := map[Kind]int{}, map[int]int{}, map[int]int{}
		for _, e := range observed {
			kinds[e.Kind]++
			seen[e.Kind]++
			switch e.Kind {
			case Sent:
				sent[e.Node]++
			case Received:
				received[e.Node]++
			case TimerSet, TimerCancelled:
				continue
			}
			got = append(got, e.String())
		}
		if !slices.Equal(got, want) || run.Time != end {
			t.Fatalf("round %d: %v\ngot %q\nwant %q, ending at %d", round, run, got, want, end)
		}
		for _, id := range run.IDs() {
			if run.Sent(id) != sent[id] || run.Received(id) != received[id] {
				t.Fatalf("round %d: the counts of node %d differ from its trace", round, id)
			}
		}
		faults := Faults{kinds[Crashed], kinds[Restarted], kinds[Paused], run.Faults.Partitions,
			kinds[Dropped], kinds[Blocked], kinds[Lost],
			kinds[Duplicated], kinds[Overtaken], kinds[Withheld], kinds[Altered], run.Faults.Equivocated}
		if run.Messages != kinds[Sent] || run.Count("small")+run.Count("large") != kinds[Sent] || run.Faults != faults {
			t.Fatalf("round %d: %v, but the trace has %v", round, run, kinds)
		}
	}
	for kind := Crashed; kind <= Overtaken; kind++ {
		if seen[kind] < 200 || seen[Sent] < 50_000 {
			t.Errorf("only %d messages and %d times %q were compared", seen[Sent], seen[kind], kind)
		}
	}
}

// A timeline has an arrow for each message and each copy, with the fate that the trace gives it, in any window.
func TestTimelineAgainstTrace(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	compared := 0
	for round := range 300 {
		run := withFaults(r, randomScenario(r)).Run(newDiarist)
		f, whole := run.Faults, run.Timeline()
		if whole.Note != "" {
			continue
		}
		compared++
		var got [5]int
		for _, m := range whole.Messages {
			fates := []bool{m.Fate == plot.Delivered, m.Fate == plot.Lost, m.Duplicate, m.Altered, m.Overtaken}
			for i, is := range fates {
				if is {
					got[i]++
				}
			}
		}
		received := 0
		for _, id := range run.IDs() {
			received += run.Received(id)
		}
		if want := [5]int{received, f.Dropped + f.Blocked + f.Lost, f.Duplicated, f.Altered, f.Reordered}; got != want {
			t.Fatalf("round %d: %v\ndrawn are %v, want %v", round, run, got, want)
		}
		from := r.IntN(run.End() + 1)
		part := run.Window(from, from+r.IntN(30))
		for _, m := range part.Messages {
			if !slices.ContainsFunc(whole.Messages, func(o plot.Message) bool {
				sameSending := o.From == m.From && o.To == m.To && o.SentStep == m.SentStep
				return sameSending && o.Arrived == m.Arrived && o.Fate == m.Fate
			}) {
				t.Fatalf("round %d: only the window has %+v", round, m)
			}
		}
		if !slices.Equal(part.Types, whole.Types) {
			t.Fatalf("round %d: the colours go to %v in a window, and to %v in the whole",
				round, part.Types, whole.Types)
		}
		if round%10 == 0 {
			part.Display()
			run.Graph().Display()
			run.Draw(View{Apart: true}).Display()
		}
	}
	if compared < 150 {
		t.Errorf("only %d timelines were whole", compared)
	}
}

// One seed gives one run on any machine and in any version, so this never changes.
func TestSeedsAreStable(t *testing.T) {
	run := RandomRing(6).Async(1, 100).Seed(42).Run(func() Node { return &monkey{energy: 10} })
	if got, want := fmt.Sprint(run.IDs(), run.Messages, run.Time), "[1 6 2 4 5 3] 33 634"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
