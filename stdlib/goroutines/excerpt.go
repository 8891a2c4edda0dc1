package goroutines

import (
	"slices"

	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/stdlib/plot"
)

// The most that a figure shows of a run.
const (
	mostRows     = 100
	excerptRows  = 40 // of a longer run
	excerptLanes = 10
	faultLanes   = 8 // of those, which leaves room for causes
)

// A selection is the part of a run that a figure shows.
type selection struct {
	*run
	room    int // for more steps
	isShown []bool
	shown   []int // the lanes
}

// add shows step i if there is room for it and for its lane, and reports whether it is shown.
func (s *selection) add(i int) bool {
	if i < 0 || s.isShown[i] || s.room == 0 {
		return i >= 0 && s.isShown[i]
	}
	if lane := s.steps[i].Lane; !slices.Contains(s.shown, lane) {
		if len(s.shown) == excerptLanes {
			return false
		}
		s.shown = append(s.shown, lane)
	}
	s.isShown[i] = true
	s.room--
	return true
}

// excerpt returns the whole of a short run. Of a long one it returns the faults, the steps that have taken the locks
// which are held at them, and then their nearest causes. A long run with no fault shows its start and its end.
func (r *run) excerpt() plot.Interleaving {
	s := &selection{run: r, room: mostRows, isShown: make([]bool, len(r.steps))}
	if len(r.steps) > mostRows {
		s.room = excerptRows
	}
	var nearest []int
	for i, step := range r.steps {
		if step.Marked && len(s.shown) < faultLanes && s.add(i) {
			nearest = append(nearest, i)
		}
	}
	for _, fault := range nearest {
		s.addOrigins(fault)
	}
	isReached := map[int]bool{-1: true}
	for ; len(nearest) > 0 && s.room > 0; nearest = nearest[1:] {
		for _, cause := range r.causes(nearest[0]) {
			if !isReached[cause] && s.add(cause) {
				nearest = append(nearest, cause)
			}
			isReached[cause] = true
		}
	}
	for i := range r.steps {
		s.add(i)
		s.add(len(r.steps) - 1 - i/2)
	}
	return s.figure()
}

// addOrigins shows where the goroutine of a step has started, and where it has taken the locks that it holds.
func (s *selection) addOrigins(i int) {
	lane := s.steps[i].Lane
	for _, lock := range s.steps[i].Held {
		taken := i
		for j := i; j >= 0 && slices.Contains(s.steps[j].Held, lock); j = s.previous(lane, j) {
			taken = j
		}
		s.add(taken)
	}
	s.add(s.lanes[lane].StartedBy - 1)
}

// causes returns the steps that lead straight to step i.
func (r *run) causes(i int) (causes []int) {
	step := r.steps[i]
	for _, number := range step.Follows {
		causes = append(causes, number-1)
	}
	if before := r.previous(step.Lane, i); before >= 0 {
		return append(causes, before)
	}
	return append(causes, r.lanes[step.Lane].StartedBy-1)
}

func (s *selection) figure() (figure plot.Interleaving) {
	// A goroutine that has no step of its own still gets a lane, where the step that starts it points to.
	for lane, g := range s.lanes {
		isStarted := g.StartedBy > 0 && s.isShown[g.StartedBy-1]
		if isStarted && len(s.shown) < excerptLanes && !slices.Contains(s.shown, lane) {
			s.shown = append(s.shown, lane)
		}
	}
	slices.Sort(s.shown)
	for _, lane := range s.shown {
		g := s.lanes[lane]
		g.StartedBy, g.EndsAfter = s.numbers[g.StartedBy], s.numbers[g.EndsAfter]
		figure.Lanes = append(figure.Lanes, g)
	}
	for i := range s.steps {
		if s.isShown[i] {
			step := s.shownStep(i)
			step.Lane = slices.Index(s.shown, step.Lane)
			figure.Steps = append(figure.Steps, step)
		}
	}
	if all := s.numbers[len(s.steps)]; len(figure.Steps) < all {
		figure.Note = "This shows " + phrase.Commas(len(figure.Steps)) + " of the " + phrase.Count(all, "step") +
			" of " + phrase.Count(len(s.lanes)-1, "goroutine") + "."
	}
	return figure
}
