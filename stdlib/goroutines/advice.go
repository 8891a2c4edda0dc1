package goroutines

import (
	"fmt"

	"github.com/gophernb/gophernb/stdlib/internal/search"
)

// spell returns an option as the user would write it.
func (r *Report) spell(option, flag string) string {
	if r.NamesFlags {
		return flag
	}
	return option
}

// advice has a sentence for each option or change that bears on the verdict.
func (r *Report) advice() (lines []string) {
	add := func(applies bool, format string, args ...any) {
		if applies {
			lines = append(lines, fmt.Sprintf(format, args...))
		}
	}
	whenIdle := r.spell("goroutines.TimeWhenIdle()", "--time-when-idle")
	if r.Verdict == search.Violated {
		add(r.found.NeedsSlowGoroutine && !r.request.Replays,
			"This run needs a slow goroutine: time passes while it could go on. %s rules that out.", whenIdle)
		add(r.Problem == GoroutineLeak, "Go ends such goroutines with the program. If that is intended, use %s.",
			r.spell("goroutines.AllowLeaks()", "--allow-leaks"))
		return lines
	}
	if r.Verdict == search.Holds || r.request.Replays || r.request.Random > 0 {
		return nil
	}
	add(r.found.WasCutShort,
		"If the program never ends, let its loops stop after a few turns. If it does end, raise %s.",
		r.spell("check.MaxDepth(n) or check.MaxStates(n)", "--max-depth or --max-steps"))
	if r.found.RanOut {
		add(true, "Schedules multiply with each goroutine, and with each use of a lock or a channel that they share.")
		add(true, "Try two or three goroutines with one or two items each, or allow more with %s.",
			r.spell("check.MaxStates(steps) or check.MaxTime(d)", "--max-steps or --max-time"))
		add(r.found.UsedTimers && !r.request.TimeWhenIdle,
			"Timers that may fire at any moment multiply them too. With %s they fire only when all wait.", whenIdle)
	}
	return lines
}
