package explore

import (
	"slices"

	"github.com/gophernb/gophernb/dsl/control"
)

// An order says which events of a run must precede which, in every run that is equivalent to it.
type order struct {
	events []control.Event
	width  int     // how many goroutines have events
	clocks []int32 // for each event and goroutine, one more than that goroutine's last event that precedes it
	floor  int     // all events before this one precede all later ones
	uses   [][]use // by object
	rivals []int
	firsts []int
	ids    []control.ID
}

type use struct {
	event int
	mode  control.Mode
}

func (o *order) reset(events []control.Event) {
	o.events, o.width, o.floor = events, 0, 0
	for _, e := range events {
		o.width = max(o.width, int(e.Goroutine)+1)
	}
	o.clocks = slices.Grow(o.clocks[:0], len(events)*o.width)[:len(events)*o.width]
	clear(o.clocks)
	for i := range o.uses {
		o.uses[i] = o.uses[i][:0]
	}
}

func (o *order) clock(event int) []int32 { return o.clocks[event*o.width:][:o.width] }

func (o *order) precedes(earlier, later int) bool {
	return int(o.clocks[later*o.width+int(o.events[earlier].Goroutine)]) > earlier
}

func (o *order) join(earlier, later int) {
	to := o.clock(later)
	for g, time := range o.clock(earlier) {
		to[g] = max(to[g], time)
	}
}

// add places the next event. If raced is set, add calls it for each earlier event that races with this one,
// with the goroutines that could begin a run in which this one comes first.
func (o *order) add(i int, followsQuiet bool, raced func(earlier int, initials []control.ID)) {
	if followsQuiet {
		o.floor = i
	}
	for _, cause := range o.events[i].Causes {
		o.join(int(cause), i)
	}
	o.findRivals(i)
	for _, rival := range slices.Backward(o.rivals) {
		if o.precedes(rival, i) {
			continue
		}
		if raced != nil {
			raced(rival, o.initials(rival, i))
		}
		o.join(rival, i)
	}
	o.clock(i)[o.events[i].Goroutine] = int32(i + 1)
}

// findRivals lists, in their order, the latest events that conflict with event i, and records its uses.
func (o *order) findRivals(i int) {
	o.rivals = o.rivals[:0]
	for _, u := range o.events[i].Uses {
		for len(o.uses) <= int(u.Object) {
			o.uses = append(o.uses, nil)
		}
		for _, old := range slices.Backward(o.uses[u.Object]) {
			if old.event < o.floor {
				break
			}
			if old.event != i && u.Conflicts(control.Use{Object: u.Object, Mode: old.mode}) {
				o.rivals = append(o.rivals, old.event)
			}
			if old.event != i && old.mode == control.Writes {
				break
			}
		}
		o.uses[u.Object] = append(o.uses[u.Object], use{i, u.Mode})
	}
	slices.Sort(o.rivals)
}

// initials looks at the events after the earlier one that do not depend on it, up to and including the later one.
// It returns the goroutines whose first among those is preceded by none of the others.
func (o *order) initials(earlier, later int) []control.ID {
	o.firsts, o.ids = o.firsts[:0], o.ids[:0]
	for i := earlier + 1; i <= later; i++ {
		if i < later && o.precedes(earlier, i) {
			continue
		}
		if !slices.ContainsFunc(o.firsts, func(first int) bool { return o.precedes(first, i) }) {
			o.firsts, o.ids = append(o.firsts, i), append(o.ids, o.events[i].Goroutine)
		}
	}
	return o.ids
}
