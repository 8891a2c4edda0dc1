package goroutines

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gophernb/gophernb/internal/story"
	"github.com/gophernb/gophernb/stdlib/check"
	"github.com/gophernb/gophernb/stdlib/plot"
)

// randomStory has two faults. The goroutine of the first has taken a lock at the very start.
func randomStory(random *rand.Rand) *story.Story {
	s := &story.Story{Lanes: make([]story.Lane, 3+random.IntN(30))}
	s.Steps = []story.Step{{Lane: 1, Text: "locks mu", Held: []string{"mu"}}}
	for i := range 2 + random.IntN(400) {
		step := story.Step{Lane: 1 + random.IntN(len(s.Lanes)-1), Text: fmt.Sprint("step ", i)}
		step.Kind, step.Waits = story.Kind(random.IntN(5)), random.IntN(4) == 0
		if from := random.IntN(len(s.Steps)); s.Steps[from].Lane != step.Lane {
			step.Follows = []int{from}
		}
		if step.Lane == 1 {
			step.Held = []string{"mu"}
		}
		s.Steps = append(s.Steps, step)
	}
	first := story.Step{Lane: 1, Text: "first fault", IsFault: true, Held: []string{"mu"}}
	s.Steps = append(s.Steps, first, story.Step{Lane: 2, Text: "second fault", IsFault: true, LeftOut: 1000})
	return s
}

func TestAnExcerptHasTheFaultsAndTheirLocks(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		found := story.Findings{Problem: story.DataRace, Reason: "why", Story: randomStory(random)}
		r := newReport(story.Request{}, found)
		figure := r.Interleaving()
		if len(figure.Steps) > mostRows || len(figure.Lanes) > excerptLanes {
			t.Fatalf("seed %d: the figure has %d steps and %d lanes", seed, len(figure.Steps), len(figure.Lanes))
		}
		for _, want := range []string{"locks mu", "first fault", "second fault"} {
			if !slices.ContainsFunc(figure.Steps, func(s plot.Step) bool { return s.Label == want }) {
				t.Fatalf("seed %d: %q is missing from\n%v", seed, want, r)
			}
		}
		if !strings.Contains(r.String(), "(1,000 steps left out)") {
			t.Fatalf("seed %d: the steps that the story lacks are not counted in\n%v", seed, r)
		}
	}
}

func TestAPlainProgramGetsNoVerdict(t *testing.T) {
	r := Explore(func() {})
	if r.Verdict != check.Unknown || r.Err() == nil || !strings.HasPrefix(r.String(), "unknown ") {
		t.Errorf("got %v", r)
	}
}
