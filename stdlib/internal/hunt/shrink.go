package hunt

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/gophernb/gophernb/stdlib/sim"
)

// Shrinking one failure stops after so many steps, or so many runs.
const (
	shrinkingWork = 1_500_000
	shrinkingRuns = 2000
)

// A shrinker holds the shortest failure so far.
type shrinker struct {
	*Hunt
	best *Failure
	*transcript
	limit int // on Stats.Steps
	tries int
}

func (s *shrinker) isSpent() bool { return s.Stats.Steps > s.limit || s.tries >= shrinkingRuns }

// shrink returns a short failure that has the same cause as that of a nemesis.
func (h *Hunt) shrink(n *nemesis, failure *Failure) *Failure {
	if errors.Is(failure.Err, sim.ErrLimit) { // Each try would take as long as a run may.
		run, _ := h.run(n.direct, withTrace)
		t := transcribe(run, n.plot.seed, cmp.Or(n.calm, run.End()+1), n.referee.crashes)
		if _, again := h.Follow(t.script(nil, false)); again != nil {
			failure = again
		}
		failure.events = math.MaxInt
		return failure
	}
	h.omitScenes(n, failure)
	run, again := h.run(n.direct, withTrace)
	s := &shrinker{Hunt: h, best: failure, limit: h.Stats.Steps + shrinkingWork}
	calm := cmp.Or(n.calm, run.End()+1)
	if again == nil || !s.adopt(again, n.plot.seed, calm, n.referee.crashes) {
		return failure
	}
	for before := 0; before != s.best.Script.size(); {
		before = s.best.Script.size()
		s.omitCrashes()
		s.omitNodes()
		s.omitEvents()
	}
	s.best.events = len(Eventful(s.best.Err.Run, s.best.Script.Calm)) + len(s.crashes)
	return s.best
}

// omitScenes leaves out each scene of a plot without which it fails no later.
func (h *Hunt) omitScenes(n *nemesis, failure *Failure) {
	for i := len(n.plot.scenes) - 1; i >= 0; i-- {
		scenes := n.plot.scenes
		n.plot.scenes = slices.Concat(scenes[:i], scenes[i+1:])
		_, f := h.run(n.direct, withoutTrace)
		if f != nil && f.cause == failure.cause && f.Err.Time <= failure.Err.Time {
			failure = f
		} else {
			n.plot.scenes = scenes
		}
	}
}

// adopt makes a failure the best one, if it is shorter and its script repeats it.
func (s *shrinker) adopt(f *Failure, seed, calm int, crashes []item) bool {
	if f == nil || f.cause != s.best.cause {
		return false
	}
	run := f.Err.Run
	// If something goes wrong before the time is up, the script goes that far. Otherwise something has failed to
	// happen, and the script only leads to the calm.
	calms := []int{calm}
	if f.Err.Time < s.Plan.Until {
		calms = []int{f.Err.Time + 1, max(calm, f.Err.Time+1)}
	}
	for _, calm := range slices.Compact(calms) {
		t := transcribe(run, seed, calm, crashes)
		late := slices.DeleteFunc(t.events(), func(e event) bool { return e.time < calm })
		for _, omitted := range [][]event{late, nil} {
			script := t.script(omitted, false)
			if s.best.IsRepeatable && script.size() >= s.best.Script.size() {
				return false
			}
			if _, again := s.Follow(script); again != nil && again.cause == f.cause {
				s.best, s.transcript = again, transcribe(again.Err.Run, seed, calm, crashes)
				return true
			}
		}
	}
	return false
}

// try follows a script, and adopts its failure if there is one.
func (s *shrinker) try(script Script) bool {
	if s.isSpent() {
		return false
	}
	s.tries++
	if _, f := s.run(script.director(s.Hunt), withoutTrace); f == nil || f.cause != s.best.cause {
		return false
	}
	_, f := s.Follow(script)
	crashes := slices.DeleteFunc(slices.Clone(script.items), func(x item) bool { return x.Kind != crash })
	return s.adopt(f, script.Seed, script.Calm, crashes)
}

func (s *shrinker) omit(events []event) bool {
	if len(events) == 0 || s.isSpent() {
		return false
	}
	plain, reusing := s.script(events, false), s.script(events, true)
	return s.try(plain) || reusing.size() > plain.size() && s.try(reusing)
}

func (s *shrinker) omitCrashes() {
	for i := len(s.best.Script.items) - 1; i >= 0; i-- {
		if script := s.best.Script; i < script.size() && script.items[i].Kind == crash {
			script.items = slices.Concat(script.items[:i], script.items[i+1:])
			s.try(script)
		}
	}
}

// omitNodes tries to do without all that one node handles.
func (s *shrinker) omitNodes() {
	for _, id := range s.Plan.IDs {
		s.omit(slices.DeleteFunc(s.events(), func(e event) bool { return s.lines[e.line].To != id }))
	}
}

// omitEvents leaves out ever shorter series of events, beginning with the last.
func (s *shrinker) omitEvents() {
	for size := (len(s.events()) + 1) / 2; size > 0; size /= 2 {
		for end := len(s.events()); end > 0 && !s.isSpent(); end -= size {
			events := s.events()
			end = min(end, len(events))
			s.omit(events[max(0, end-size):end])
		}
	}
}
