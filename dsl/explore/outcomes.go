package explore

import (
	"slices"

	"github.com/gophernb/gophernb/dsl/control"
	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/internal/story"
)

const mostOutcomes = 10_000

// toldAs returns what a report calls the problem of a run.
func toldAs(p control.Problem) story.Problem {
	if !p.IsViolation() {
		return story.NoProblem
	}
	return story.DataRace + story.Problem(p-control.DataRace)
}

// noteOutcome lists how the last run has ended, unless an earlier one has ended alike.
func (s *search) noteOutcome(result *control.Result) {
	outcome := story.Outcome{Output: result.Output, Problem: toldAs(result.Problem)}
	switch {
	case s.outcomes[outcome]:
		return
	case len(s.outcomes) == mostOutcomes:
		s.gaveUp = "there are more than " + phrase.Count(mostOutcomes, "outcome")
		return
	case s.outcomes == nil:
		s.outcomes = map[story.Outcome]bool{}
	}
	s.outcomes[outcome] = true
	outcome.Schedule = s.recorder.String()
	s.found.Outcomes = append(s.found.Outcomes, outcome)
}

// concludeOutcomes doubts a list if a run has ended in a data race, while goroutines could go on.
// The reduction has not seen their events, and so has not tried them earlier.
func (s *search) concludeOutcomes() {
	endsEarly := func(o story.Outcome) bool { return o.Problem == story.DataRace }
	s.found.IsComplete = s.found.IsComplete && len(s.outcomes) < mostOutcomes
	if s.found.IsComplete && slices.ContainsFunc(s.found.Outcomes, endsEarly) {
		s.found.IsComplete = false
		s.found.Reason = "some runs end in a data race that cannot be allowed, which may hide outcomes"
	}
}
