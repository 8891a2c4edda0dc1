package sim

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/plot"
)

// pastsOf returns, for each step of a run, the set of steps that happened before it, and itself.
func pastsOf(run *Result) map[int]map[int]bool {
	pasts, latest, senders := map[int]map[int]bool{}, map[int]int{}, map[int]int{}
	for e := range run.Events() {
		switch e.Kind {
		case Woke, Restarted, TimerFired, Received:
			if pasts[e.Step] == nil {
				pasts[e.Step] = map[int]bool{e.Step: true}
			}
			maps.Copy(pasts[e.Step], pasts[latest[e.Node]])
			if e.Kind == Received {
				maps.Copy(pasts[e.Step], pasts[senders[e.Serial]])
			}
			latest[e.Node] = e.Step
		case Sent:
			senders[e.Serial] = e.Step
		}
	}
	return pasts
}

var stepLabel = regexp.MustCompile(`"step (\d+)"`)

// shownPasts reads what a timeline's script is given. It is like pastsOf, for the events that are labelled "step N".
func shownPasts(t *testing.T, drawn plot.Timeline) (pasts map[int]map[int]bool, complete bool) {
	t.Helper()
	_, text, found := strings.Cut(drawn.Display()[display.HTML], `({"data":`)
	if !found {
		return nil, true
	}
	var data struct {
		Events   [][7]json.RawMessage
		Complete bool
	}
	if err := json.NewDecoder(strings.NewReader(text)).Decode(&data); err != nil {
		t.Fatal(err)
	}
	all, pasts := make([]map[int]bool, len(data.Events)), map[int]map[int]bool{}
	for i, row := range data.Events {
		all[i] = map[int]bool{}
		var causes []int
		if err := json.Unmarshal(row[6], &causes); err != nil {
			t.Fatal(err)
		}
		for _, cause := range causes {
			maps.Copy(all[i], all[cause])
		}
		if label := stepLabel.FindSubmatch(row[5]); label != nil {
			step, _ := strconv.Atoi(string(label[1]))
			all[i][step] = true
			pasts[step] = all[i]
		}
	}
	return pasts, data.Complete
}

// Whatever a view leaves out, two of its events are related exactly if they are related in the run.
func TestCausesComeFromTheRun(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	var related, concurrent, gaps int
	for round := range 90 {
		run := withFaults(r, randomScenario(r)).Run(func() Node { return &monkey{energy: 10 + round%3*70} })
		ids, hideEvery := run.IDs(), 1+r.IntN(6)
		view := View{
			IDs:  ids[r.IntN(len(ids)):],
			Hide: func(e Event) bool { return e.Kind == Noted || e.Kind == Sent && e.Serial%hideEvery == 0 },
			Label: func(e Event) string {
				if (e.Kind == Received || e.Kind == TimerFired) && e.Step%3 == 0 {
					return fmt.Sprint("step ", e.Step)
				}
				return ""
			},
		}
		if round%3 == 2 {
			view.Focus = []Moment{{NoNode, 0}, {ids[len(ids)-1], run.Time}}
		} else {
			view.From = r.IntN(run.Time/2 + 1)
		}
		drawn := run.Draw(view)
		gaps += len(drawn.Gaps)
		want := pastsOf(run)
		got, complete := shownPasts(t, drawn)
		if !complete {
			t.Fatalf("round %d: the order is said to be unknown", round)
		}
		for a := range got {
			for b := range got {
				if got[b][a] != want[b][a] {
					t.Fatalf("round %d: step %d before step %d is shown as %v", round, a, b, got[b][a])
				}
				if a < b && got[b][a] {
					related++
				} else if a < b {
					concurrent++
				}
			}
		}
	}
	if related < 1000 || concurrent < 100 || gaps == 0 {
		t.Errorf("the test saw only %d related pairs, %d concurrent ones and %d gaps", related, concurrent, gaps)
	}
}

func TestCausesThatWereNotKeptAreUnknown(t *testing.T) {
	for kept, want := range map[int]bool{1500: false, 100_000: true} {
		drawn := AscendingRing(100).Trace(kept).Run(laps(30, nil)).Timeline()
		if _, complete := shownPasts(t, drawn); complete != want {
			t.Errorf("with %d entries kept, the order is complete: %v", kept, complete)
		}
	}
}

// wantMoment checks that a picture has a symbol at a moment, and a message that leads there.
func wantMoment(t *testing.T, drawn plot.Timeline, m Moment, kind plot.MarkKind) {
	t.Helper()
	lane, time := slices.Index(drawn.Lanes, strconv.Itoa(m.Node)), int64(m.Time)
	isMark := func(mark plot.Mark) bool { return mark.Lane == lane && mark.Time == time && mark.Kind == kind }
	leadsThere := func(m plot.Message) bool { return m.To == lane && m.Arrived == time && m.Fate == plot.Delivered }
	hides := func(gap plot.Gap) bool { return gap.From < time && time < gap.To }
	text := drawn.String()
	switch {
	case time < drawn.Start || time > drawn.End || slices.ContainsFunc(drawn.Gaps, hides):
		t.Errorf("%v is not in the picture: %s", m, drawn.Note)
	case strings.Contains(text, "room only") || strings.Contains(text, "than can be drawn"):
		t.Errorf("plot has cut the picture of %v: %s", m, text)
	case !slices.ContainsFunc(drawn.Marks, isMark):
		t.Errorf("%v is not marked", m)
	case !slices.ContainsFunc(drawn.Messages, leadsThere):
		t.Errorf("no message leads to %v", m)
	}
}

func TestErrorShowsAllItsMoments(t *testing.T) {
	for name, hop := range map[string]func(*Ctx){
		"messages": nil,
		"states":   func(c *Ctx) { c.SetState("a"); c.SetState("b"); c.SetState("c"); c.Note("d") },
		"timers":   func(c *Ctx) { c.Cancel(c.After(5, nil)); c.Cancel(c.After(5, nil)); c.Cancel(c.After(5, nil)) },
	} {
		t.Run(name, func(t *testing.T) {
			run := AscendingRing(60).Run(laps(300, hop))
			e := &Error{Node: 55, Time: 250, Related: []Moment{{7, 40}, {30, 249}}, Cause: errors.New("odd"), Run: run}
			drawn := e.timeline()
			wantMoment(t, drawn, Moment{55, 250}, plot.Failure)
			wantMoment(t, drawn, Moment{7, 40}, plot.Mention)
			wantMoment(t, drawn, Moment{30, 249}, plot.Mention)
		})
	}
}

func TestFailedRunShowsItsEnd(t *testing.T) {
	_, late := AscendingRing(200).Try(laps(Never, func(c *Ctx) {
		if c.ID() == 150 && c.Now() == 400 {
			panic("late")
		}
	}))
	_, endless := AscendingRing(3).Limit(50_000).Try(laps(Never, nil))
	_, crowded := Complete(40).Try(script{
		func(c *Ctx) {
			for _, id := range c.Neighbors() {
				c.Send(id, small{})
			}
		},
		func(c *Ctx, from int, _ any) {
			if c.ID() == 40 && from == 39 {
				panic("the last of many")
			}
		},
	}.node)
	for _, err := range []error{late, endless, crowded} {
		e := err.(*Error)
		drawn := e.timeline()
		if errors.Is(e, ErrLimit) { // The limit stops the node before it receives, so only the mark is there.
			if last := drawn.Marks[len(drawn.Marks)-1]; drawn.Start != 0 || last.Time != int64(e.Time) {
				t.Errorf("%v: %s", e, drawn.Note)
			}
		} else {
			wantMoment(t, drawn, Moment{e.Node, e.Time}, plot.Failure)
		}
		if !strings.Contains(e.Run.Display()[display.SVG], ">failed<") {
			t.Errorf("the run's own picture lacks the failure %v", e)
		}
	}
	if text := crowded.(*Error).timeline().String(); !strings.Contains(text, "failed") {
		t.Errorf("the text lacks the failure:\n%s", text)
	}
}

func TestGapKeepsStatesAndFaults(t *testing.T) {
	run := Complete(3).Crash(1, 300).Restart(1, 400).Crash(2, 10).Restart(2, 500).Pause(3, 600, 2000).Until(1000).
		Run(func() Node {
			return script{
				func(c *Ctx) {
					if c.Now() == 0 {
						c.SetState("first life")
					}
					c.After(1, small{})
				},
				func(c *Ctx, _ int, msg any) { c.After(1, msg) },
			}.node()
		})
	drawn := run.Draw(View{Focus: []Moment{{2, 10}, {1, 1000}}})
	has := func(lane int, time int64, kind plot.MarkKind) bool {
		return slices.ContainsFunc(drawn.Marks, func(m plot.Mark) bool {
			return m.Lane == lane && m.Time == time && m.Kind == kind
		})
	}
	if len(drawn.Gaps) != 1 || !has(1, 10, plot.Crash) || !has(1, 500, plot.Restart) || !has(2, 600, plot.Pause) {
		t.Errorf("gaps %v, marks %v", drawn.Gaps, drawn.Marks)
	}
	if !slices.Contains(drawn.States, plot.State{Lane: 0, Time: 300}) {
		t.Errorf("the state of node 1 outlasts its crash: %v", drawn.States)
	}
}

func TestVerdictOnTheEndShowsTheLastChange(t *testing.T) {
	run := AscendingRing(3).Run(laps(2000, func(c *Ctx) {
		if c.ID() == 2 && c.Now() == 700 {
			c.SetState("leader")
		}
	}))
	e := &Error{Node: 2, Time: run.Time, Cause: errors.New("it should not lead"), Run: run}
	drawn := e.timeline()
	if len(drawn.Gaps) != 1 || drawn.Start >= 700 || drawn.Gaps[0].From < 700 || drawn.End != 2000 {
		t.Error(drawn.Note)
	}
}

func TestGraphOfAFailedRunEndsAtTheFailure(t *testing.T) {
	for _, time := range []int{10, 220, 6000} { // The graph has room for all, too many steps, or too many messages.
		for _, nodes := range []int{2, 8} {
			_, err := AscendingRing(nodes).Wake(1).Try(laps(Never, func(c *Ctx) {
				if c.Now() == time {
					panic("late")
				}
			}))
			picture := err.(*Error).Run.Graph().Display()[display.SVG]
			// What the picture does not show has the attribute display, right after that of its frames.
			shown := regexp.MustCompile(`data-f="[\d ]+">(<[^g][^>]*>|[^<]*)*?failed<`)
			if !shown.MatchString(picture) {
				t.Errorf("the picture of %d nodes lacks the failure %v", nodes, err)
			}
		}
	}
}
