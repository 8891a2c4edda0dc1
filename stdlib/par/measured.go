package par

import (
	"github.com/gophernb/gophernb/stdlib/internal/pool"
	"github.com/gophernb/gophernb/stdlib/plot"
)

// A timeline lays out a timed tape as it happened.
type timeline struct {
	*Run
	nested map[pool.Place]int // the lanes of the workers of inner teams, which follow the others
	last   map[*record]int    // the last span of each task
	loops  map[*loopTape]bool // that are laid out
}

func (w *Workload) measured() *Run {
	t := &timeline{
		Run:    &Run{Workload: w, workers: w.tape.threads},
		nested: map[pool.Place]int{},
		last:   map[*record]int{},
		loops:  map[*loopTape]bool{},
	}
	t.time = t.spans[t.walk(w.root, label{kind: kindSerial}, -1)].To
	for _, s := range t.spans {
		t.workers = max(t.workers, s.Lane+1)
	}
	for i, s := range t.spans {
		if s.Lane < 0 {
			t.spans[i].Lane = t.workers - s.Lane - 1
		}
	}
	t.workers += len(t.nested)
	return t.Run
}

// add adds a span and returns its index.
// The lanes of inner teams count down from -1 until the number of the other lanes is known.
func (t *timeline) add(place pool.Place, s stretch, l label) int {
	lane := place.Index
	if place.Nested != nil {
		if t.nested[place] == 0 {
			t.nested[place] = -len(t.nested) - 1
		}
		lane = t.nested[place]
	}
	t.spans = append(t.spans, plot.Span{Lane: lane, From: s.from, To: s.to, Kind: l.kind, Label: l.String()})
	return len(t.spans) - 1
}

// walk adds the spans of r and of everything under it, and returns r's last span.
// If r is a task, queuer is the span that started it. Otherwise queuer is -1.
func (t *timeline) walk(r *record, l label, queuer int) (span int) {
	labels := []label{l}
	for i, work := range r.stretches {
		span = t.add(r.place, work, labels[len(labels)-1])
		if i == 0 && queuer >= 0 {
			t.noteSteal(r, queuer, span)
		}
		if i == len(r.steps) {
			t.last[r] = span
			break
		}
		switch s := r.steps[i]; s.op {
		case opCritical, opOrdered:
			labels = append(labels, s.guarded())
		case opLeave:
			labels = labels[:len(labels)-1]
		case opGroup:
			t.walk(s.children[0], labels[len(labels)-1], -1)
		case opSpawn, opFork:
			for _, child := range s.children {
				t.walk(child, label{kind: kindTask, name: child.name}, span)
			}
		case opTeam:
			for _, child := range s.children {
				t.walk(child, label{kind: kindThread}, -1)
			}
		case opLoop, opShare:
			t.loop(s.loop)
		}
	}
	return span
}

// noteSteal marks a task's first span as stolen if it is not on the lane that queued the task.
// That is the lane of its parent, or of the last task that it waited for.
func (t *timeline) noteSteal(r *record, queuer, first int) {
	for _, earlier := range r.after {
		if last, ok := t.last[earlier]; ok && t.spans[last].To > t.spans[queuer].To {
			queuer = last
		}
	}
	// A task with a priority is in no worker's deque, so it cannot be stolen.
	if r.priority == 0 && t.spans[queuer].Lane != t.spans[first].Lane {
		t.spans[first].Kind = kindStolen
		t.links = append(t.links, plot.Link{From: queuer, To: first})
		t.steals++
	}
}

// loop adds a span for each chunk, broken only where a body has called this package.
func (t *timeline) loop(l *loopTape) {
	if t.loops[l] {
		return
	}
	t.loops[l] = true
	for _, c := range l.chunks {
		name, open := l.label(c.lo, c.hi), -1
		for _, p := range c.pieces {
			switch {
			case p.record != nil:
				t.walk(p.record, name, -1)
				open = -1
			case open < 0:
				open = t.add(c.place, p.stretch, name)
			default:
				t.spans[open].To = p.to
			}
		}
	}
}
