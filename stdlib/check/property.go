package check

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/gophernb/gophernb/stdlib/check/internal/capture"
	"github.com/gophernb/gophernb/stdlib/internal/search"
	"github.com/gophernb/gophernb/stdlib/sim"
	"github.com/gophernb/gophernb/stdlib/snapshot"
)

// A property is a demand on states. It judges the worker's current one.
type property struct {
	name  string
	when  quantifier
	needs need
	// judge returns "" if the state meets the demand, and otherwise why not.
	// It also tells whether there was anything to judge.
	judge   func(w *worker, out *search.Out) (fault string, met bool)
	vacuous string // what to say if there never was anything to judge
	label   string // of AtMostOne
	prepare func(*model)

	cause func(w *worker, out *search.Out) (fault string, met bool) // of LeadsTo

	group        int            // what a state waits for; 0 for all that is demanded eventually
	recordTypes  []reflect.Type // of History
	ignoresOrder bool           // partial-order reduction preserves it
}

func (p *property) isLiveness() bool { return p.when == eventually || p.when == leadsTo }

type quantifier int

const (
	always quantifier = iota
	atEnd
	sometimes
	eventually
	leadsTo // also AtSomeTime, whose cause is the start
	within
	goal
)

// A need is something that states must keep for a property's sake.
type need int

const (
	needDecided need = 1 << iota // every decision that a node has made
	needRecords
	needPast  // all that each node has handled and done, in order
	needSteps // no step may be skipped, since loops or orders matter
	needOwed
)

func (p property) option() Option {
	return search.Rule(fmt.Sprintf("the property %q", p.name), func(r *rules) {
		own := p
		r.properties = append(r.properties, &own)
	})
}

// AtMostOne demands that no two live nodes are ever in the state with this label.
// If no node is ever in that state, the verdict is [Unknown].
func AtMostOne(label string) Option {
	p := property{
		name:         fmt.Sprintf("at most one %q", label),
		label:        label,
		ignoresOrder: true,
		vacuous:      fmt.Sprintf("no node is ever in the state %q", label),
	}
	if label == "" {
		fail("AtMostOne: the label is empty")
	}
	p.judge = func(w *worker, _ *search.Out) (string, bool) {
		first := -1
		for i, l := range w.nodes {
			if l.label != label || l.down {
				continue
			}
			if first >= 0 {
				return w.both(first, i, label), true
			}
			first = i
		}
		return "", first >= 0
	}
	return p.option()
}

func (m *model) both(a, b int, label string) string {
	first, second := m.stage.IDs[min(a, b)], m.stage.IDs[max(a, b)]
	return fmt.Sprintf("nodes %d and %d are both in the state %q", first, second, label)
}

// judgePassing is AtMostOne for the labels that a node has only in the middle of a handler.
func (w *worker) judgePassing(node int, labels []string) failure {
	for k, p := range w.properties {
		if p.label == "" || !slices.Contains(labels, p.label) {
			continue
		}
		w.met[k] = true
		for i := range w.n {
			l := *item(w.model, &w.copies.locals[i], &w.locals[i].items, w.next[1+i])
			if i != node && l.label == p.label && !l.down {
				return failure{p.name, w.both(i, node, p.label), node}
			}
		}
	}
	return failure{}
}

const undecided = "no node ever decides"

// Agreement demands that all decisions are equal. That includes decisions that are later replaced,
// and those of nodes that crash. Values are compared deeply, and an empty slice or map equals a nil one.
func Agreement() Option {
	p := property{name: "agreement", needs: needDecided, vacuous: undecided, ignoresOrder: true}
	p.judge = func(w *worker, _ *search.Out) (string, bool) {
		first := -1
		for i, l := range w.nodes {
			for _, value := range l.decided {
				if first < 0 {
					first = i
				} else if agreed := w.nodes[first].decided[0]; !w.same(value, agreed) {
					return w.disagreement(first, agreed, i, value), true
				}
			}
		}
		return "", first >= 0
	}
	return p.option()
}

// same reports whether two values are equal, though they may differ in what is nil and in what they share.
func (m *model) same(a, b uint32) bool {
	if a == b {
		return true
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	equal, isKnown := m.equal[[2]uint32{a, b}]
	if !isKnown {
		plain := capture.Style{NoEmpty: true}
		equal = reflect.DeepEqual(m.codec.Decode(m.values.items[a], plain), m.codec.Decode(m.values.items[b], plain))
		m.equal[[2]uint32{a, b}] = equal
	}
	return equal
}

// disagreement writes two decisions in full if their labels do not show the difference.
func (m *model) disagreement(first int, a uint32, second int, b uint32) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	x, y := m.decode(a), m.decode(b)
	one, other := sim.Label(x), sim.Label(y)
	if one == other {
		one, other = fmt.Sprintf("the %T %+[1]v", x), fmt.Sprintf("the %T %+[1]v", y)
	}
	const format = "node %d decides %s, and node %d decides %s"
	return fmt.Sprintf(format, m.stage.IDs[first], one, m.stage.IDs[second], other)
}

func (m *model) decides(node int, value uint32) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return fmt.Sprintf("node %d decides %s", m.stage.IDs[node], sim.Label(m.decode(value)))
}

// Validity demands that every decision is one of the given values, and has its type.
func Validity(values ...any) Option {
	if len(values) == 0 {
		fail("Validity needs the values that may be decided")
	}
	values = slices.Clone(values)
	return search.Rule(`the property "validity"`, func(r *rules) {
		var valid []uint32
		p := &property{name: "validity", needs: needDecided, vacuous: undecided, ignoresOrder: true}
		p.prepare = func(m *model) {
			for _, v := range values {
				id, err := m.value(v, capture.Copy)
				if err != nil {
					fail("Validity: the value %s cannot be captured: %w", sim.Label(v), err)
				}
				valid = append(valid, id)
			}
		}
		p.judge = func(w *worker, _ *search.Out) (_ string, met bool) {
			for i, l := range w.nodes {
				for _, value := range l.decided {
					met = true
					if !slices.ContainsFunc(valid, func(v uint32) bool { return w.same(v, value) }) {
						return w.decides(i, value) + ", which is none of the valid values", true
					}
				}
			}
			return "", met
		}
		r.properties = append(r.properties, p)
	})
}

// Termination demands that every live node decides, as [Eventually] does.
func Termination() Option {
	p := property{name: "termination", when: eventually}
	p.prepare = func(m *model) {
		for _, id := range m.stage.IDs {
			m.undecided = append(m.undecided, fmt.Sprintf("node %d has not decided", id))
		}
	}
	p.judge = func(w *worker, _ *search.Out) (string, bool) {
		for i, l := range w.nodes {
			if !l.down && l.decision == 0 {
				return w.undecided[i], true
			}
		}
		return "", true
	}
	return p.option()
}

const noDeadlock = "no deadlock"

// NoDeadlock demands that wherever a run can end, each live node has finished: it has decided, or called Done,
// or is in one of the given states.
func NoDeadlock(finalStates ...string) Option {
	finalStates = slices.Clone(finalStates)
	p := property{name: noDeadlock, when: atEnd}
	p.judge = func(w *worker, _ *search.Out) (string, bool) {
		for i, l := range w.nodes {
			if !l.down && !l.done && l.decision == 0 && !slices.Contains(finalStates, l.label) {
				text := fmt.Sprintf("nothing more can happen, and node %d has not finished", w.stage.IDs[i])
				if l.label != "" {
					text += fmt.Sprintf(": it is stuck in the state %q", l.label)
				}
				return text, true
			}
		}
		return "", true
	}
	return p.option()
}

// Snapshots demands that wherever a run can end it passes [snapshot.Check], and that each of the functions is true of
// each snapshot. The functions must not read times. With this property, a state keeps the order of each node's events,
// so there are many more states.
func Snapshots(holds ...func(s *snapshot.Snapshot) bool) Option {
	if slices.ContainsFunc(holds, func(f func(*snapshot.Snapshot) bool) bool { return f == nil }) {
		fail("Snapshots: a function is nil")
	}
	p := property{name: "right snapshots", when: atEnd, needs: needPast, vacuous: "no schedule comes to an end"}
	p.judge = func(w *worker, out *search.Out) (string, bool) {
		if w.tracer == nil {
			w.tracer = w.newWorker()
		}
		t := w.tracer.trace(slices.Concat(w.before, out.Trail()), nil)
		w.mu.Lock()
		defer w.mu.Unlock()
		run := t.run()
		if err := snapshot.Check(run); err != nil {
			return err.Error(), true
		}
		for _, s := range snapshot.All(run) {
			for i, f := range holds {
				if w.ask(p.name, func() error { return errorUnless(f(s)) }) != "" {
					return fmt.Sprintf("function %d is false of snapshot %d", i+1, s.Number), true
				}
			}
		}
		return "", true
	}
	return p.option()
}
