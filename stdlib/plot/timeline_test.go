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
	"github.com/gophernb/gophernb/stdlib/plot/internal/canvas"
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
		t.Messages = append(t.Messages, Message{
			From: i % nodes, To: (i + 1) % nodes, Sent: round, Arrived: round + 1,
			Type: "Token", Label: strconv.Itoa(i),
		})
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
		from, to := min(at, other), max(at, other)
		m := Message{From: lane(), To: lane() - r.IntN(2), Sent: at, Arrived: at + r.Int64N(4)}
		m.Type, m.Label, m.Fate = name(), name(), Fate(r.IntN(4))
		if r.IntN(20) == 0 {
			m.Sent, m.Arrived = from, to
		}
		t.Messages = append(t.Messages, m)
		if r.IntN(3) == 0 {
			t.States = append(t.States, State{lane(), when(), r.IntN(3), name()})
			t.Marks = append(t.Marks, Mark{lane(), when(), r.IntN(3), MarkKind(r.IntN(int(Point) + 1)), name()})
			t.Holds = append(t.Holds, Hold{
				Lane: lane(), From: from, To: to, Type: name(), Label: name(), Cancelled: r.IntN(2) == 0,
			})
		}
		if r.IntN(30) == 0 {
			t.Operations = append(t.Operations, Operation{
				Lane: lane(), From: from, To: to, Kind: name(), Label: name(), Pending: r.IntN(4) == 0,
			})
			t.Gaps = append(t.Gaps, Gap{at, at + r.Int64N(9)})
		}
	}
	if a, b := when(), when(); r.IntN(3) == 0 {
		t.Start, t.End = min(a, b), max(a, b)
		t.Cuts = []Cut{{Label: "cut", Times: slices.Repeat([]int64{when()}, len(t.Lanes))}}
		p := Partition{From: t.Start, To: max(t.Start, when()), OneWay: r.IntN(2) == 0}
		for range t.Lanes {
			p.Groups = append(p.Groups, r.IntN(3))
		}
		t.Partitions, t.Milestones = []Partition{p}, []Milestone{{Time: when(), Label: name()}}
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

func TestShortRunHasRoomForItsTitle(t *testing.T) {
	for _, messages := range []int{0, 3, 12} {
		run := relay(3, messages)
		run.Title = "Replica on a complete graph of 3 nodes: 6 messages, done at time 20"
		if !strings.Contains(run.Display()[display.SVG], ">"+run.Title+"<") {
			t.Errorf("with %d messages, the title takes more than a line", messages)
		}
	}
}

func isInWindow(m Message, start, end int64) bool {
	within := func(time int64) bool { return time >= start && time <= end }
	from, to := m.From < MaxLanes, m.To >= 0 && m.To < MaxLanes
	passes := from && to && m.Sent <= end && m.Arrived >= start
	arrives := to && m.Fate <= Dropped && within(m.Arrived)
	return passes || arrives || from && within(m.Sent)
}

// A window has every message of its lanes and times, or says that it has not.
func TestWindowIsCompleteOrSaysSo(t *testing.T) {
	for seed := range uint64(300) {
		run := randomRun(rand.New(rand.NewPCG(seed, 7)))
		given := slices.Clone(run.Messages)
		w := run.run().Window(limits(MaxLanes, MaxMessages))
		want := 0
		for _, m := range run.Messages {
			if isInWindow(m, w.Start, w.End) {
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
	const note = "room only for the first 24 of 100 nodes and time 0 to 11."
	if text := relay(100, 5000).String(); !strings.Contains(text, note) {
		t.Errorf("no note in\n%s", text)
	}
}

func TestTypesFixTheColours(t *testing.T) {
	window := Timeline{Lanes: numbered(2), Types: []string{"Probe", "Reply"}}
	window.Messages = []Message{{To: 1, Arrived: 1, Type: "Reply"}}
	picture := window.Display()[display.SVG]
	has := func(text canvas.Colour) bool { return strings.Contains(picture, string(text)) }
	if !has(canvas.Palette[1]) || has(canvas.Palette[0]) || has("Probe") {
		t.Errorf("Reply alone should be drawn, in the second colour:\n%s", picture)
	}
}

func TestCausesPassThroughWhatIsNotDrawn(t *testing.T) {
	const beyond = MaxLanes + 1
	run := Timeline{Lanes: numbered(beyond + 1), Messages: []Message{
		{From: 0, To: beyond, Sent: 0, Arrived: 1},
		{From: beyond, To: 1, Sent: 2, Arrived: 3},
	}}
	wantPage := func(parts ...string) {
		t.Helper()
		for _, part := range parts {
			if !strings.Contains(run.Display()[display.HTML], part) {
				t.Errorf("the script's data lack %s", part)
			}
		}
	}
	wantPage(`from a node not shown"],[0]]`, `"complete":true`)

	// Nothing is known of what happens Elsewhere, unless the causes are given.
	run.Messages[0].To, run.Messages[1].From = Elsewhere, Elsewhere
	wantPage(`from a node not shown"],[]]`, `"complete":false`)
	run.Causes, run.AllCauses = []Cause{{Before: Moment{Lane: 0, Time: 0}, After: Moment{Lane: 1, Time: 2}}}, true
	wantPage(`from a node not shown"],[0]]`, `"complete":true`)
}

// The constants of this package and those of the package that draws them must stay in the same order.
func TestEachMarkHasItsName(t *testing.T) {
	for kind, name := range map[MarkKind]string{
		Wake: "wakes up", Decision: "decision", Timeout: "timer", Drop: "dropped", Crash: "crash", Restart: "restart",
		Failure: "failure", Pause: "pause", Withhold: "withheld", Mention: "named in the error",
	} {
		wantTexts(t, Timeline{Lanes: numbered(1), Marks: []Mark{{Kind: kind}}}, name)
	}
}

func TestTimelineGrowsForItsLabels(t *testing.T) {
	run := relay(4, 80)
	var want []string
	label := func(format string, i int) string {
		want = append(want, fmt.Sprintf(format, i))
		return want[len(want)-1]
	}
	for i := range run.Messages {
		run.Messages[i].Label = label("message %d", i)
	}
	for i := range 150 {
		note := Mark{Lane: i % 3, Time: int64(i / 9), Step: i, Label: label("a long note, %d", i)}
		run.Marks = append(run.Marks, note)
	}
	for i := range 3 {
		run.Cuts = append(run.Cuts, Cut{Label: label("cut number %d", i), Times: []int64{5, 5, 5, 5}})
		run.Milestones = append(run.Milestones, Milestone{Time: 5, Label: label("milestone %d", i)})
	}
	wantTexts(t, run, want...)
}

func TestGraphGrowsForItsDecisions(t *testing.T) {
	run := Timeline{Lanes: numbered(MaxGraphNodes)}
	g := Graph{Nodes: run.Lanes, Run: &run}
	var want []string
	for i := range g.Nodes {
		g.Edges = append(g.Edges, Edge{i / 2, i})
		want = append(want, fmt.Sprint("v", i))
		run.Marks = append(run.Marks, Mark{Lane: i, Kind: Decision, Label: want[i]})
	}
	wantTexts(t, g, want...)
}

func TestKindsFixTheColours(t *testing.T) {
	window := Timeline{Lanes: numbered(1), Kinds: []string{"put", "get"}, Operations: []Operation{{To: 1, Kind: "get"}}}
	picture := window.Display()[display.SVG]
	if !strings.Contains(picture, string(canvas.GreyTint)) || strings.Contains(picture, string(canvas.SkyTint)) {
		t.Errorf("get should have the second colour:\n%s", picture)
	}
}
