package explore

import (
	"slices"

	"github.com/gophernb/gophernb/dsl/control"
)

// A reduction goes through the schedules depth first, and skips those that differ from one that it has run only in
// the order of events that do not conflict. This is dynamic partial-order reduction with source sets and sleep sets,
// from Abdulla, Aronis, Jonsson and Sagonas, POPL 2014.
//
// After each run it looks for races: two events that conflict, with nothing between them to force their order.
// For each race it plans a run in which the later event comes first.
type reduction struct {
	runtime     *control.Runtime
	assumed     int // what the search had learnt when this one began
	isDone      bool
	hasDiverged bool

	path  []*decision // the decisions of the run
	spare []*decision // to use again
	fixed int         // how many of them repeat the last run, but for the last of those

	// The state of one run:
	depth    int
	steps    []*decision // the decision for each event
	isSpent  bool        // the rest of the run shows nothing new, and is not recorded
	wasQuiet bool
	calm     calm

	order order
}

// A decision is a point at which the run could go several ways: a pick among goroutines, or else a choice.
type decision struct {
	choice, choices int

	candidates []control.ID
	picked     control.ID
	uses       []control.Use // of the picked event, with every choice that it has made so far
	planned    []control.ID
	// asleep has the events that need not come next, because runs that begin with them have been covered.
	asleep       []sleeper
	followsQuiet bool
}

type sleeper struct {
	id   control.ID
	uses []control.Use
}

func (r *reduction) restart(assumed int) {
	*r = reduction{runtime: r.runtime, assumed: assumed}
}

// next returns the decision at the run's depth, and whether it is new.
func (r *reduction) next() (d *decision, isNew bool) {
	r.depth++
	if r.depth <= len(r.path) {
		return r.path[r.depth-1], false
	}
	if last := len(r.spare) - 1; last >= 0 {
		d, r.spare = r.spare[last], r.spare[:last]
		*d = decision{candidates: d.candidates[:0], uses: d.uses[:0], planned: d.planned[:0], asleep: d.asleep[:0]}
	} else {
		d = new(decision)
	}
	r.path = append(r.path, d)
	return d, true
}

func (r *reduction) Quiet(repeats bool) {
	r.wasQuiet = true
	r.isSpent = r.isSpent || repeats
}

func (r *reduction) Choose(n int) int {
	if r.isSpent {
		return 0
	}
	d, isNew := r.next()
	if isNew {
		d.choices = n
	} else if d.choices != n {
		r.hasDiverged, r.isSpent = true, true
		return 0
	}
	return d.choice
}

func (r *reduction) Pick(candidates []control.ID) control.ID {
	if r.isSpent {
		return r.calm.Pick(candidates)
	}
	d, isNew := r.next()
	switch {
	case isNew && !r.decide(d, candidates):
		r.path, r.spare = r.path[:len(r.path)-1], append(r.spare, d)
		r.isSpent = true
	case !slices.Equal(d.candidates, candidates):
		r.hasDiverged, r.isSpent = true, true
	}
	if r.isSpent {
		return r.calm.Pick(candidates)
	}
	r.steps, r.wasQuiet, r.calm.last = append(r.steps, d), false, d.picked
	return d.picked
}

// decide makes a new pick, and reports false if every candidate is asleep.
func (r *reduction) decide(d *decision, candidates []control.ID) bool {
	d.candidates, d.followsQuiet = append(d.candidates, candidates...), r.wasQuiet
	if last := len(r.steps) - 1; last >= 0 {
		event := r.runtime.Events()[last]
		for _, s := range r.steps[last].asleep {
			if !conflict(s.uses, event.Uses) {
				d.asleep = append(d.asleep, s)
			}
		}
	}
	if len(d.asleep) > 0 {
		var room [16]control.ID
		candidates = slices.DeleteFunc(append(room[:0], candidates...), d.isAsleep)
	}
	if len(candidates) == 0 {
		return false
	}
	d.picked = r.calm.Pick(candidates)
	return true
}

func conflict(a, b []control.Use) bool {
	for _, use := range a {
		if slices.ContainsFunc(b, use.Conflicts) {
			return true
		}
	}
	return false
}

func (d *decision) isAsleep(id control.ID) bool {
	return slices.ContainsFunc(d.asleep, func(s sleeper) bool { return s.id == id })
}

// plan sees to it that some run goes on from d with one of the goroutines.
func (d *decision) plan(ids ...control.ID) {
	isCovered := func(id control.ID) bool { return id == d.picked || slices.Contains(d.planned, id) || d.isAsleep(id) }
	if slices.ContainsFunc(ids, isCovered) {
		return
	}
	for _, id := range slices.Backward(ids) {
		if slices.Contains(d.candidates, id) {
			d.planned = append(d.planned, id)
			return
		}
	}
}

// advance learns from the run that has ended, and prepares the next. A run that has failed has taken the next events
// of the other goroutines away, so no race would show that they could have come before the failure.
func (r *reduction) advance(hasFailed bool) {
	r.planReversals()
	if hasFailed && len(r.steps) > 0 {
		last := r.steps[len(r.steps)-1]
		for _, id := range last.candidates {
			last.plan(id)
		}
	}
	r.depth, r.steps, r.isSpent, r.wasQuiet, r.calm = 0, r.steps[:0], false, false, calm{}
	for len(r.path) > 0 {
		d := r.path[len(r.path)-1]
		r.fixed = len(r.path)
		switch {
		case d.choice+1 < d.choices:
			d.choice++
			return
		case len(d.planned) > 0:
			d.asleep = append(d.asleep, sleeper{d.picked, d.uses})
			d.picked, d.uses = d.planned[0], nil
			d.planned = slices.Delete(d.planned, 0, 1)
			return
		}
		r.path, r.spare = r.path[:len(r.path)-1], append(r.spare, d)
	}
	r.isDone = true
}

func (r *reduction) planReversals() {
	firstNew := -1 // the event whose pick or choice has changed
	for _, d := range r.path[:min(r.fixed, len(r.path))] {
		if d.choices == 0 {
			firstNew++
		}
	}
	events := r.runtime.Events()[:len(r.steps)]
	r.order.reset(events)
	for i, d := range r.steps {
		if i < firstNew {
			r.order.add(i, d.followsQuiet, nil)
			continue
		}
		r.order.add(i, d.followsQuiet, func(earlier int, initials []control.ID) { r.steps[earlier].plan(initials...) })
		for _, use := range events[i].Uses {
			if !slices.Contains(d.uses, use) {
				d.uses = append(d.uses, use)
			}
		}
		// Stopping the last timer takes the clock's event away, so no race would show that it could have come first.
		clockIsGone := i+1 == len(r.steps) || r.steps[i+1].candidates[0] != control.Clock
		if d.candidates[0] == control.Clock && clockIsGone {
			d.plan(control.Clock)
		}
	}
}
