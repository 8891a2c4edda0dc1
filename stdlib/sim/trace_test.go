package sim

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/plot"
)

func liveBytes() int {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestMemoryDoesNotGrowWithTheRun(t *testing.T) {
	var timer Timer
	for name, c := range map[string]struct {
		hops int
		hop  func(c *Ctx)
	}{
		"messages":         {500_000, func(*Ctx) {}},
		"cancelled timers": {500_000, func(c *Ctx) { c.Cancel(timer); timer = c.After(1<<50, nil) }},
		"large messages":   {2000, func(c *Ctx) { c.Decide(make([]byte, 1<<16)) }},
	} {
		before, grown := liveBytes(), 0
		timer = Timer{}
		_, err := Ring(1).Try(script{laps(0, nil)().Start, func(ctx *Ctx, _ int, msg any) {
			if _, hop := msg.(small); !hop {
				return
			}
			c.hop(ctx)
			if ctx.Now() < c.hops {
				ctx.Send(1, msg)
			} else {
				grown = liveBytes() - before
			}
		}}.node)
		if err != nil || grown > 20<<20 {
			t.Errorf("%s: %d MB more, %v", name, grown>>20, err)
		}
	}
}

func TestDisplayRunsNoHandler(t *testing.T) {
	for _, c := range []struct {
		nodes, hops int
		note        string
	}{
		{3, 5, ""},
		{3, 50_000, "Showing times 0 to 100 of 50,000;"},
		{30_000, 3, "Showing 24 of 30,000 nodes;"},
	} {
		calls := 0
		run := AscendingRing(c.nodes).Run(laps(c.hops, func(*Ctx) { calls++ }))
		timeline := run.Timeline()
		run.Graph()
		if b := run.Display(); b[display.Text] != run.String() || b[display.SVG] == "" || calls != run.Messages {
			t.Errorf("%v: %d calls", run, calls)
		}
		if !strings.HasPrefix(timeline.Note, c.note) || (c.note == "") != (timeline.Note == "") ||
			len(timeline.Messages) != min(plot.MaxMessages, c.hops*min(c.nodes, plot.MaxLanes+1)) {
			t.Errorf("%v: %d arrows, %q", run, len(timeline.Messages), timeline.Note)
		}
	}
}

func TestReplayDrawsWhatWasKept(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	protocol := func() Node { return &monkey{energy: 60} }
	for round := range 150 {
		s := randomScenario(r)
		kept, replayed := s.Trace(1<<20).Run(protocol), s.Trace(r.IntN(300)).Run(protocol)
		from := r.IntN(kept.end + 1)
		to, ids := from+r.IntN(50), kept.IDs()[r.IntN(len(kept.members)):]
		want, got := kept.Window(from, to, ids...), replayed.Window(from, to, ids...)
		got.Note = strings.Replace(got.Note, ", from a replay", "", 1)
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("round %d:\ngot %+v\nwant %+v", round, got, want)
		}
		got.Display()
	}
}

func TestReplayStopsSoonAfterItsWindow(t *testing.T) {
	calls := 0
	run := Ring(1, 2).Wake(1).Run(laps(500_000, func(*Ctx) { calls++ }))
	calls = 0
	w := run.Window(30_000, 30_010)
	if len(w.Messages) != 11 || w.Messages[0].Sent != 29_999 || calls < 30_000 || calls > 70_000 {
		t.Errorf("%d calls for %+v", calls, w)
	}
}

func TestReplayNoticesDivergence(t *testing.T) {
	counter := 0
	for name, hop := range map[string]func(c *Ctx){
		"a number":      func(c *Ctx) { c.Send(c.Prev(), small{counter}) },
		"a string":      func(c *Ctx) { c.Send(c.Prev(), large{0, fmt.Sprint(counter)}) },
		"inside a map":  func(c *Ctx) { c.Send(c.Prev(), map[string][]int{"a": {counter}}) },
		"the receiver":  func(c *Ctx) { c.Send(c.Neighbors()[counter%2], small{}) },
		"a state":       func(c *Ctx) { c.SetState(fmt.Sprint(counter)) },
		"a decision":    func(c *Ctx) { c.Decide(counter) },
		"a timer":       func(c *Ctx) { c.Cancel(c.After(counter, nil)) },
		"a later panic": func(*Ctx) { _ = []int{0, 0}[counter] },
	} {
		for _, hops := range []int{20, 5000} {
			counter = 0
			run := Ring(1, 2, 3).Wake(1).Trace(0).Run(laps(hops, func(c *Ctx) {
				if c.Now() == 10 {
					counter++
					hop(c)
				}
			}))
			if err, _ := panicOf(func() { run.Window(5, 15) }).(error); !errors.Is(err, ErrDiverged) {
				t.Errorf("%s, %d hops: got %v", name, hops, err)
			}
		}
	}
}

func TestPanicInARangeLoopPassesThrough(t *testing.T) {
	run := Ring(1, 2).Trace(0).Run(laps(5000, nil))
	for _, value := range []any{"mine", badScenario(errors.New("of another run"))} {
		got := panicOf(func() {
			for range run.Events() {
				panic(value)
			}
		})
		if got != value {
			t.Errorf("got %v", got)
		}
	}
}

func TestTimelineElements(t *testing.T) {
	run := Ring(5, 6, 7).Wake(5).Crash(7, 3).Run(script{
		func(c *Ctx) {
			c.SetState("busy")
			c.Send(6, large{1, "x"})
			c.Send(6, small{2})
		},
		func(c *Ctx, from int, msg any) {
			switch _, ok := msg.(small); {
			case !ok:
				c.Discard()
			case from != c.ID():
				c.After(4, msg)
				c.Cancel(c.After(9, "alarm"))
			default:
				c.Send(7, msg)
				c.Decide(2)
				c.Note("bye")
			}
		},
	}.node)
	want := plot.Timeline{
		Title: "script on a ring of 3 nodes: 3 messages, done at time 5", Lanes: []string{"5", "6", "7"}, End: 6,
		TimeLabel: "time (round r ends at time r)",
		Types:     []string{"large", "small"},
		Messages: []plot.Message{
			{To: 1, Arrived: 1, SentStep: 1, ArrivedStep: 2, Type: "large", Label: "large(1, x)", Fate: plot.Dropped},
			{To: 1, Arrived: 1, SentStep: 1, ArrivedStep: 3, Type: "small", Label: "small(2)"},
			{From: 1, To: 2, Sent: 5, Arrived: 6, SentStep: 4, ArrivedStep: 4,
				Type: "small", Label: "small(2)", Fate: plot.Lost},
		},
		States: []plot.State{{Step: 1, Label: "busy"}},
		Holds: []plot.Hold{
			{Lane: 1, From: 1, To: 1, FromStep: 3, ToStep: 3, Label: "alarm", Cancelled: true},
			{Lane: 1, From: 1, To: 5, FromStep: 3, ToStep: 4, Type: "small", Label: "small(2)"},
		},
		Marks: []plot.Mark{
			{Step: 1, Kind: plot.Wake},
			{Lane: 2, Time: 3, Step: 3, Kind: plot.Crash},
			{Lane: 1, Time: 5, Step: 4, Kind: plot.Decision, Label: "2"},
			{Lane: 1, Time: 5, Step: 4, Kind: plot.Annotation, Label: "bye"},
		},
		Causes:    []plot.Cause{{Before: plot.Moment{Step: 1}, After: plot.Moment{Lane: 1, Time: 1, Step: 2}}},
		AllCauses: true,
	}
	if got := run.Timeline(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
	if w := run.Window(2, 4, 5, 6); len(w.States) != 1 || len(w.Holds) != 1 || len(w.Messages) != 0 {
		t.Errorf("what began before a window is missing from %+v", w)
	}
	if g := run.Graph(); len(g.Edges) != 3 || !slices.Equal(g.Nodes, g.Run.Lanes) {
		t.Errorf("got %+v", g)
	}
}
