package explore

import (
	"math"

	"github.com/gophernb/gophernb/dsl/control"
	"github.com/gophernb/gophernb/internal/story"
)

// A test whose goroutines could have run in another order is run again, until it has had this many runs or steps.
const gradedRuns, gradedSteps = 40, 25_000

// Grade runs a lab's test on a few random schedules, which are the same each time. It stops at the first that fails.
// The findings have that run's story, unless it has panicked, or has failed an Expect on the only schedule there is.
func Grade(runtime *control.Runtime, main func(), grading *control.Grading) story.Findings {
	s := &search{runtime: runtime, main: main, grading: grading}
	s.AllowLeaks, s.MaxDepth = true, math.MaxInt
	var chooser noting
	for s.found.Schedules == 0 || chooser.hadChoice && s.found.Schedules < gradedRuns && s.found.Steps < gradedSteps {
		chooser.begin(0, uniform+s.found.Schedules, s.found.Depth)
		result := s.try(&chooser, control.WhenIdle)
		switch {
		case grading.Panic != nil, grading.Failure != nil && !chooser.hadChoice:
			return s.found
		case s.failure != nil && s.cost(result) < gradedSteps/10:
			s.tell(s.shrink(s.failure))
			return s.found
		case result.Problem != control.None || !grading.HasReturned:
			s.tell(s.lastRun(result))
			return s.found
		}
	}
	return s.found
}

// noting is a random chooser that notes whether it has ever had a choice.
type noting struct {
	random
	hadChoice bool
}

func (n *noting) Pick(candidates []control.ID) control.ID {
	n.hadChoice = n.hadChoice || len(candidates) > 1
	return n.random.Pick(candidates)
}

func (n *noting) Choose(alternatives int) int {
	n.hadChoice = true
	return n.random.Choose(alternatives)
}
