package explore

import (
	"iter"
	"slices"

	"github.com/gophernb/gophernb/dsl/control"
)

// Shrinking stops after this many runs or steps.
const shrinkRuns, shrinkSteps = 150, 30_000

// shrink returns a run with the same problem that is easier to follow.
func (s *search) shrink(best *run) *run {
	runs, steps := 0, 0
	for improved := best.ranks == 0; improved; {
		improved = false
		for candidate := range simplifications(best.schedule) {
			if runs >= shrinkRuns || steps >= shrinkSteps {
				return best
			}
			result, _ := s.follow(candidate, nil)
			runs++
			steps += s.cost(result)
			improved = result.Problem == best.problem && slices.Compare(s.recorder.size(), best.size()) < 0
			if improved {
				best = s.lastRun(result)
				break
			}
		}
	}
	return best
}

// size says how hard a schedule is to follow, with what matters most first.
func (s schedule) size() []int {
	sum := 0
	for _, choice := range s.choices {
		sum += choice
	}
	return []int{min(int(s.mode), 1), len(s.picks) + len(s.stretches()), sum}
}

// simplifications yields schedules that are like s, and may be simpler.
func simplifications(s schedule) iter.Seq[schedule] {
	return func(yield func(schedule) bool) {
		stretches := s.stretches()
		with := func(parts ...[][]control.ID) bool {
			other := s
			other.picks = slices.Concat(slices.Concat(parts...)...)
			return yield(other)
		}
		idle := s
		idle.mode = control.WhenIdle
		if s.mode != control.WhenIdle && !yield(idle) {
			return
		}
		for n := len(stretches); n > 0; n /= 2 {
			for i := len(stretches) - n; i >= 0; i -= n {
				if !with(stretches[:i], stretches[i+n:]) {
					return
				}
			}
		}
		// A goroutine's next stretch moves up to join its last.
		for i, stretch := range stretches {
			isSameGoroutine := func(later []control.ID) bool { return later[0] == stretch[0] }
			j := i + 1 + slices.IndexFunc(stretches[i+1:], isSameGoroutine)
			if j > i && !with(stretches[:i+1], stretches[j:j+1], stretches[i+1:j], stretches[j+1:]) {
				return
			}
		}
		for i, choice := range s.choices {
			other := s.clone()
			other.choices[i] = 0
			if choice > 0 && !yield(other) {
				return
			}
		}
	}
}
