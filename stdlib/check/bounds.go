package check

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/stdlib/internal/search"
)

// Within bounds the search. It neither judges nor leaves a state in which the condition is false.
//
//	check.Within("term ≤ 3", func(s *check.State) bool { return highestTerm(s) <= 3 })
//
// If some state is left out, the verdict is at best [Unknown], and the report's Bound says what has been covered.
func Within(name string, holds func(s *State) bool) Option { return Property("Within", name, holds) }

// Goal stops the search at a nearest state in which something is true. The report then has Reached set, and its
// Schedule leads to that state. Give the schedule to [From] to search on from there.
func Goal(name string, holds func(s *State) bool) Option { return Property("Goal", name, holds) }

// From begins the search in the state to which a schedule leads. Faults in the schedule count toward the limits on
// faults. The report's Schedule includes these first steps, and its verdict is never [Holds].
func From(schedule string) Option {
	return search.Rule("check.From", func(r *rules) { r.from = strings.Fields(schedule) })
}

// isOutside reports whether the current state is beyond a [Within].
func (w *worker) isOutside() bool {
	for _, p := range w.properties {
		if p.when != within {
			continue
		}
		if fault, _ := p.judge(w, nil); fault != "" {
			return w.doubt == ""
		}
	}
	return false
}

// bound describes the schedules that a search has covered, if it has stopped only where it was told to.
func (m *model) bound(found search.Result) string {
	schedules := "all schedules"
	if m.search.Walks > 0 {
		schedules = phrase.Count(found.Walks, "random schedule")
	}
	if depth := m.search.Depth; depth > 0 || m.search.Walks > 0 {
		schedules += " of up to " + phrase.Count(cmp.Or(depth, search.WalkDepth), "step")
	}
	if len(m.from) > 0 {
		schedules += fmt.Sprintf(" after the given %s", phrase.Count(len(m.from), "step"))
	}
	var conditions []string
	for _, p := range m.properties {
		if p.when == within {
			conditions = append(conditions, p.name)
		}
	}
	if conditions != nil {
		schedules += " that stay within " + strings.Join(conditions, " and ")
	}
	return schedules
}
