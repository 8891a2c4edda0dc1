package goroutines

import (
	"fmt"
	"strings"

	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/internal/story"
	"github.com/gophernb/gophernb/stdlib/check"
	"github.com/gophernb/gophernb/stdlib/internal/search"
)

// The problems that [Explore] finds.
const (
	DataRace        = search.DataRace
	Deadlock        = search.Deadlock // no goroutine can go on, and the function has not returned
	GoroutineLeak   = search.GoroutineLeak
	Panic           = search.Panic
	FailedAssertion = search.FailedAssertion // a failed Expect or test
	EndlessLoop     = search.EndlessLoop
)

var problems = map[story.Problem]search.Problem{
	story.DataRace: DataRace, story.Deadlock: Deadlock, story.Leak: GoroutineLeak,
	story.Panic: Panic, story.Failed: FailedAssertion, story.EndlessLoop: EndlessLoop,
}

// A Report is what a search found.
type Report struct {
	check.Findings
	request story.Request
	found   story.Findings
}

func newReport(request story.Request, found story.Findings) *Report {
	r := &Report{request: request, found: found}
	r.Problem, r.Reason, r.Schedule = problems[found.Problem], found.Reason, found.Schedule
	r.Schedules, r.Steps, r.Depth = found.Schedules, found.Steps, found.Depth
	if found.Problem != story.NoProblem {
		r.Verdict = search.Violated
	} else if found.IsComplete {
		r.Verdict = search.Holds
	}
	return r
}

// String gives the verdict, its reason, and the steps that lead to it.
func (r *Report) String() string {
	var text strings.Builder
	switch r.Verdict {
	case search.Holds:
		fmt.Fprintf(&text, "holds on every schedule (%s run)", phrase.Commas(r.Schedules))
	case search.Violated:
		fmt.Fprintf(&text, "violated: %v: %s", r.Problem, r.Reason)
	default:
		fmt.Fprintf(&text, "unknown after %s: %s", phrase.Count(r.Schedules, "schedule"), r.Reason)
	}
	if s := r.found.Story; s != nil {
		for i, step := range s.Steps[:min(len(s.Steps), 100)] {
			fmt.Fprintf(&text, "\n%3d  %s %s%s", i+1, s.Lanes[step.Lane].Name, step.Text, step.Place.Suffix())
		}
		fmt.Fprintf(&text, "\ncheck.Replay(%q)", r.Schedule)
	}
	return text.String()
}
