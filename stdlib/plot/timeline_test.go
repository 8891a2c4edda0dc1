package plot

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gophernb/gophernb/stdlib/display"
)

func numbered(n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = strconv.Itoa(i)
	}
	return names
}

// relay is a ring on which each node sends a message in each round.
func relay(nodes, messages int) Timeline {
	t := Timeline{Lanes: numbered(nodes)}
	for i := range messages {
		round := int64(i / nodes)
		t.Messages = append(t.Messages, Message{From: i % nodes, To: (i + 1) % nodes, Sent: round, Arrived: round + 1, Type: "Token", Label: strconv.Itoa(i)})
	}
	return t
}

// randomRun has every kind of element, in no order, at times from close together to the ends of an int64.
func randomRun(r *rand.Rand) Timeline {
	t := Timeline{Lanes: numbered(1 + r.IntN(30))}
	bases := []int64{0, 0, 0, 40, 1 << 40, 1 << 62, math.MaxInt64 - 200, math.MinInt64}[:1+r.IntN(8)]
	spread := []int64{1, 5, 100}[r.IntN(3)]
	lane := func() int { return r.IntN(len(t.Lanes)) }
	when := func() int64 { return bases[r.IntN(len(bases))] + r.Int64N(spread) }
	name := func() string { return []string{"", "a", "bb", "leader"}[r.IntN(4)] }
	for range []int{0, 1, 10, 30, 700}[r.IntN(5)] {
		at, other := when(), when()
		m := Message{From: lane(), To: lane() - r.IntN(2), Sent: at, Arrived: at + r.Int64N(4), Type: name(), Label: name(), Fate: Fate(r.IntN(4))}
		if r.IntN(20) == 0 {
			m.Sent, m.Arrived = min(at, other), max(at, other)
		}
		t.Messages = append(t.Messages, m)
		if r.IntN(3) == 0 {
			t.States = append(t.States, State{lane(), when(), r.IntN(3), name()})
			t.Marks = append(t.Marks, Mark{lane(), when(), r.IntN(3), MarkKind(r.IntN(len(markNames))), name()})
			t.Holds = append(t.Holds, Hold{Lane: lane(), From: min(at, other), To: max(at, other), Type: name(), Label: name(), Cancelled: r.IntN(2) == 0})
		}
	}
	if a, b := when(), when(); r.IntN(3) == 0 {
		t.Start, t.End = min(a, b), max(a, b)
		t.Cuts = []Cut{{Label: "cut", Times: slices.Repeat([]int64{when()}, len(t.Lanes))}}
		p := Partition{From: t.Start, To: max(t.Start, when()), OneWay: r.IntN(2) == 0}
		for range t.Lanes {
			p.Groups = append(p.Groups, r.IntN(3))
		}
		t.Partitions, t.Milestones = []Partition{p}, []Milestone{{when(), name()}}
	}
	return t
}

func TestAnyRunGivesAPicture(t *testing.T) {
	texts(t, Timeline{}.Display())
	texts(t, Graph{}.Display())
	for seed := range uint64(120) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 6))
			run := randomRun(r)
			g := Graph{Nodes: run.Lanes, Run: &run, Directed: seed%2 == 0}
			for range r.IntN(3 * len(g.Nodes)) {
				g.Edges = append(g.Edges, Edge{r.IntN(len(g.Nodes)), r.IntN(len(g.Nodes))})
			}
			wantTexts(t, run, "0")
			wantTexts(t, g, "0")
		})
	}
}

// A window has every message of its lanes and times, or says that it has not.
func TestWindowIsCompleteOrSaysSo(t *testing.T) {
	for seed := range uint64(300) {
		run := randomRun(rand.New(rand.NewPCG(seed, 7)))
		given := slices.Clone(run.Messages)
		w := run.window(MaxLanes, MaxMessages)
		want := 0
		for _, m := range run.Messages {
			from, to := m.From < MaxLanes, m.To >= 0 && m.To < MaxLanes
			if from && to && m.Sent <= w.End && m.Arrived >= w.Start || from && w.hasTime(m.Sent) || to && m.arrives() && w.hasTime(m.Arrived) {
				want++
			}
		}
		if len(w.Messages) > MaxMessages || len(w.Messages) != want && !strings.Contains(w.Note, "more messages") {
			t.Errorf("seed %d: %d of %d messages, with the note %q", seed, len(w.Messages), want, w.Note)
		}
		if run.End == 0 && len(w.Messages) < len(run.Messages) && w.Note == "" {
			t.Errorf("seed %d: no note", seed)
		}
		if !slices.Equal(given, run.Messages) {
			t.Errorf("seed %d: the caller's messages have changed", seed)
		}
	}
	if text := relay(100, 5000).String(); !strings.Contains(text, "room only for the first 24 of 100 nodes and time 0 to 11.") {
		t.Errorf("no note in\n%s", text)
	}
}

func TestTimeAxisIsToScaleBetweenFolds(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 8))
		times := []int64{0}
		for range r.IntN(40) {
			times = append(times, times[len(times)-1]+1+r.Int64N([]int64{1, 3, 30, 1 << 56}[r.IntN(4)]))
		}
		a := newTimeAxis(times, 1, 10, 800, 96)
		if a.x(0) != 10 || a.right() > 810.001 {
			t.Fatalf("seed %d: the axis runs from %v to %v", seed, a.x(0), a.right())
		}
		for i, to := range times[1:] {
			want := float64(to-times[i]) * a.unit
			if slices.ContainsFunc(a.stretches, func(s stretch) bool { return s.from == to }) {
				if want = a.fold; to-times[i] < 8 {
					t.Fatalf("seed %d: a gap of %d is folded", seed, to-times[i])
				}
			}
			if got := a.x(to) - a.x(times[i]); math.Abs(got-want) > 1e-6 || got < 0.5 {
				t.Fatalf("seed %d: %d to %d takes %v pixels, want %v", seed, times[i], to, got, want)
			}
		}
	}
}

func TestInstant(t *testing.T) {
	for at, want := range map[int64]string{
		0: "0", -1234: "-1,234", 1_000_000_000: "1,000,000,000", 1234567891: "1,234,567,891", 1 << 40: "2⁴⁰",
		3<<40 + 2: "3·2⁴⁰+2", 1<<62 - 1: "2⁶²−1", math.MaxInt64: "2·2⁶²−1", 1<<40 + 224: "2⁴⁰+224",
	} {
		if got := instant(at); got != want {
			t.Errorf("instant(%d) = %s, want %s", at, got, want)
		}
	}
}

func TestTimelineText(t *testing.T) {
	run := Timeline{
		Lanes: []string{"1", "8"},
		Messages: []Message{
			{From: 0, To: 1, Arrived: 1, Type: "Fast", Label: "1"},
			{From: 1, To: 0, Sent: 1<<40 + 1, Arrived: 1<<40 + 2, Type: "Slow", Label: "1", Fate: Dropped},
		},
		Holds: []Hold{{Lane: 1, From: 1, To: 1<<40 + 1, Type: "Slow", Label: "1"}},
		Marks: []Mark{{Kind: Wake}},
	}
	want := `timeline of 2 nodes and 2 messages, time 0 to 1,099,511,627,778
             time  node
                0     1  wakes up; sends Fast 1 to 8
                1     8  receives Fast 1 from 1; holds Slow 1
1,099,511,627,777     8  releases Slow 1; sends Slow 1 to 1
1,099,511,627,778     1  drops Slow 1 from 8`
	if got := run.Display()[display.Text]; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	wantTexts(t, run, "+2⁴⁰", "2⁴⁰+1", "2⁴⁰+2", "Fast", "Slow", "held", "dropped")
}

func TestGridIsLaidOutAsAGrid(t *testing.T) {
	for rows := 1; rows <= 8; rows++ {
		for columns := 3; columns <= 8; columns++ {
			var edges []Edge
			for i := range rows * columns {
				if i%columns > 0 {
					edges = append(edges, Edge{i - 1, i})
				}
				if i >= columns {
					edges = append(edges, Edge{i - columns, i})
				}
			}
			places := arrange(rows*columns, edges).places
			for _, e := range edges {
				if d := places[e.To].minus(places[e.From]); d != (point{1, 0}) && d != (point{0, 1}) {
					t.Fatalf("%d by %d: the edge %v runs along %v", rows, columns, e, d)
				}
			}
		}
	}
}

func TestTypesFixTheColours(t *testing.T) {
	window := Timeline{Lanes: numbered(2), Types: []string{"Probe", "Reply"}, Messages: []Message{{To: 1, Arrived: 1, Type: "Reply"}}}
	if picture := window.Display()[display.SVG]; !strings.Contains(picture, vermilion) || strings.Contains(picture, blue) || strings.Contains(picture, "Probe") {
		t.Errorf("Reply alone should be drawn, in the second colour:\n%s", picture)
	}
}

func TestPartOfARunClaimsNoConcurrency(t *testing.T) {
	for nodes, partial := range map[int]bool{MaxLanes: false, MaxLanes + 1: true} {
		if page := relay(nodes, 50).Display()[display.HTML]; !strings.Contains(page, fmt.Sprint(`"partial":`, partial)) {
			t.Errorf("with %d nodes, partial is not %v", nodes, partial)
		}
	}
}

func TestCutPassesBetweenItsEvents(t *testing.T) {
	run := Timeline{Lanes: []string{"a"}, End: 3}
	for _, at := range []moment{{0, 0, 2}, {0, 1, 4}, {0, 2, 6}, {0, 2, 8}, {0, 2, 10}} {
		run.Marks = append(run.Marks, Mark{Time: at.time, Step: at.step, Kind: Wake})
	}
	events := run.events()
	d := &diagram{Timeline: &run, f: &figure{}}
	d.layOut(events)
	for time := range int64(4) {
		for step := range 12 {
			x := d.crossing(Cut{Times: []int64{time}, Steps: []int{step}}, 0).x
			for i, e := range events {
				if before := e.compare(moment{0, time, step}) <= 0; before != (d.points[i].x < x) {
					t.Errorf("the cut after time %d, step %d is on the wrong side of %v", time, step, e.moment)
				}
			}
		}
	}
}

func TestShortRunHasRoomForItsTitle(t *testing.T) {
	for _, messages := range []int{0, 3, 12} {
		run := relay(3, messages)
		run.Title = "Replica on a complete graph of 3 nodes: 6 messages, done at time 20"
		if !strings.Contains(run.Display()[display.SVG], ">"+run.Title+"<") {
			t.Errorf("with %d messages, the title takes more than a line", messages)
		}
	}
}
