package clock_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gophernb/gophernb/stdlib/clock"
	"github.com/gophernb/gophernb/stdlib/plot"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// chatter keeps both logical clocks as a student would, and records them at each event.
type chatter struct {
	stamps
	left int
}

type stamps struct {
	L clock.Lamport
	V clock.Vector
}

func (stamps) String() string { return "two\nlines {}" }

func (n *chatter) Start(c *sim.Ctx) { n.Receive(c, c.ID(), nil) }

func (n *chatter) Receive(c *sim.Ctx, from int, msg any) {
	if m, ok := msg.(stamps); ok {
		c.Record(stamps{n.L.Receive(m.L), n.V.Receive(c.ID(), m.V)})
	} else {
		c.Record(stamps{n.L.Tick(), n.V.Tick(c.ID())})
	}
	n.left--
	if n.left > 0 {
		c.Send(c.RandomNeighbor(), n.stamps)
		c.After(c.Rand(9), nil)
	}
}

func chat(seed, events int) *sim.Result {
	s := sim.Ring(7, -2, 40, 0, 3).Async(1, 9).Loss(0.1).Duplicate(0.1).Reorder(0.2, 9).
		RandomPauses(1, 0, 9, sim.Fixed(5)).RandomCrashes(1, 5, 30)
	return s.Seed(seed).Run(func() sim.Node { return &chatter{left: events} })
}

// happenedBefore follows the definition: by step, the steps from which a chain of messages and local order leads there.
func happenedBefore(run *sim.Result) map[int]map[int]bool {
	past, last, sender := map[int]map[int]bool{}, map[int]int{}, map[int]int{}
	for e := range run.Events() {
		switch e.Kind {
		case sim.Sent:
			sender[e.Serial] = e.Step
		case sim.Woke, sim.Received, sim.TimerFired:
			causes := []int{last[e.Node]}
			if e.Kind == sim.Received {
				causes = append(causes, sender[e.Serial])
			}
			past[e.Step], last[e.Node] = map[int]bool{}, e.Step
			for _, cause := range causes {
				past[e.Step][cause] = true
				for step := range past[cause] {
					past[e.Step][step] = true
				}
			}
		}
	}
	return past
}

func TestClocksAgainstTheDefinition(t *testing.T) {
	misleading := 0
	for seed := range 1000 {
		run := chat(seed, 2+seed%2)
		events, past, records := clock.HistoryOf(run).Events(), happenedBefore(run), run.Records()
		if len(events) != len(records) {
			t.Fatalf("seed %d: %d events, but %d handlers ran", seed, len(events), len(records))
		}
		for i, e := range events {
			own := records[i].Value.(stamps)
			if own.L != e.Lamport || own.V.Compare(e.Vector()) != clock.Equal {
				t.Fatalf("seed %d: event %v has %v and %v, but its node says %v and %v",
					seed, e, e.Lamport, e.Vector(), own.L, own.V)
			}
			for j, f := range events {
				before := past[f.Step][e.Step]
				concurrent := i != j && !before && !past[e.Step][f.Step]
				other := records[j].Value.(stamps).V
				if e.Before(f) != before || own.V.Before(other) != before || e.Concurrent(f) != concurrent ||
					own.V.Concurrent(other) != concurrent || before && e.Lamport >= f.Lamport {
					t.Fatalf("seed %d: %v is %v %v", seed, e, e.Compare(f), f)
				}
				if !before && e.Lamport < f.Lamport {
					misleading++
				}
			}
		}
		e := events[len(events)/2]
		if len(e.Past()) != len(past[e.Step])-1 || len(e.Past())+len(e.Future())+len(e.Elsewhere()) != len(events)-1 {
			t.Fatalf("seed %d: %v splits the events into %v, %v and %v", seed, e, e.Past(), e.Future(), e.Elsewhere())
		}
	}
	if misleading == 0 {
		t.Error("Lamport stamps never ordered concurrent events")
	}
}

func TestAVectorIsAValue(t *testing.T) {
	v := clock.VectorOf(2, 0, 1)
	kept := v
	stamp := v.Tick(1)
	v.Receive(2, clock.VectorOf(1, 0, 5))
	got := fmt.Sprint(kept, stamp, v, v.At(3), v.At(9), kept.Compare(v))
	if got != "{1:2 3:1} {1:3 3:1} {1:3 2:1 3:5} 5 0 before" {
		t.Error(got)
	}
}

func TestTimelinesCarryTheStamps(t *testing.T) {
	run := sim.Complete(2).Wake(1).Run(func() sim.Node { return &pinger{} })
	h := clock.HistoryOf(run)
	for want, timeline := range map[string]string{
		"1.1 2.1 1.2": labels(h.Names()), "1 2 3": labels(h.Lamports()), "[1,0] [1,1] [2,1]": labels(h.Vectors()),
	} {
		if timeline != want {
			t.Errorf("got %q, want %q", timeline, want)
		}
	}
	if got := fmt.Sprint(h.Table().Rows[1]); got != "[2.1 1 2 [1,1] received ping from 1; sent pong to 1]" {
		t.Error(got)
	}
}

func labels(t plot.Timeline) string {
	var all []string
	for _, m := range t.Marks {
		if m.Kind == plot.Annotation {
			all = append(all, m.Label)
		}
	}
	return strings.Join(all, " ")
}

type pinger struct{}

func (*pinger) Start(c *sim.Ctx) { c.Broadcast("ping") }

func (*pinger) Receive(c *sim.Ctx, from int, msg any) {
	if msg == "ping" {
		c.Send(from, "pong")
	}
}

// TestShiViz reads the log by its own first line, and applies the rules by which ShiViz refuses one.
func TestShiViz(t *testing.T) {
	for _, size := range []int{4, 1500} {
		h := clock.HistoryOf(chat(1, size))
		pattern, body, _ := strings.Cut(h.ShiViz(), "\n\n")
		if pattern != `(?<host>\S*) (?<clock>{.*})\n(?<event>.*)` || strings.Count(body, "\n") != 2*h.Len() {
			t.Fatalf("the log begins with %q and has %d lines for %d events",
				pattern, strings.Count(body, "\n"), h.Len())
		}
		matches, seen := regexp.MustCompile(pattern).FindAllStringSubmatch(body, -1), map[string]int{}
		if len(matches) != h.Len() {
			t.Fatalf("%d matches for %d events", len(matches), h.Len())
		}
		for i, e := range h.Events() {
			var vector map[string]int
			if err := json.Unmarshal([]byte(matches[i][2]), &vector); err != nil {
				t.Fatal(err)
			}
			host := matches[i][1]
			seen[host]++
			if vector[host] != seen[host] || vector["node40"] != e.Vector().At(40) || matches[i][3] == "" {
				t.Fatalf("event %v: %q", e, matches[i][0])
			}
			for other, count := range vector {
				if count < 1 || count > seen[other] {
					t.Fatalf("event %v: %q", e, matches[i][0])
				}
			}
		}
		hasNote := func(match []string) bool { return strings.Contains(match[3], "two lines") }
		if !slices.ContainsFunc(matches, hasNote) || len(h.Display()) < 3 {
			t.Error("the messages are missing")
		}
	}
}

func BenchmarkHistory(b *testing.B) {
	for _, n := range []int{30, 95} {
		run := sim.Complete(n).Async(1, 9).Run(func() sim.Node { return &pinger{} })
		b.Run(fmt.Sprint(run.Messages), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				h := clock.HistoryOf(run)
				h.Event(1, 1).Before(h.Event(2, 2))
			}
			b.ReportMetric(float64(b.N*run.Messages)/1e6/b.Elapsed().Seconds(), "Mmsg/s")
		})
	}
}
