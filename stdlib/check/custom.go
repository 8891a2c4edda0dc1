package check

import (
	"errors"
	"reflect"
	"slices"

	"github.com/gophernb/gophernb/stdlib/internal/search"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// Always demands that something holds in every state, from when the nodes have started.
// The function returns a bool, or an error that explains what is wrong. So do those of the properties below.
//
//	return fmt.Errorf("nodes %d and %d both lead term %d", a, b, term)
func Always[R any](name string, holds func(s *State) R) Option {
	return Property("Always", name, holds)
}

// AtEnd demands that something holds wherever a run can end: no message, timer or wake-up is pending, or all live
// nodes are Done. It says nothing of schedules that never end.
func AtEnd[R any](name string, holds func(s *State) R) Option {
	return Property("AtEnd", name, holds)
}

// Sometimes demands that some schedule reaches a state in which something holds.
// [Report.Example] gives a shortest such schedule.
func Sometimes[R any](name string, holds func(s *State) R) Option {
	return Property("Sometimes", name, holds)
}

// Eventually is [AtEnd], and also demands that no fair schedule stays for ever in states where it does not hold.
// A schedule is fair if no message and no timer waits for ever. For something that need only be true for a moment,
// use [AtSomeTime].
func Eventually[R any](name string, holds func(s *State) R) Option {
	return Property("Eventually", name, holds)
}

// AtSomeTime demands that every fair schedule passes through a state in which something holds.
func AtSomeTime[R any](name string, holds func(s *State) R) Option {
	return Property("AtSomeTime", name, holds)
}

// LeadsTo demands that on every fair schedule, each state in which the cause holds is followed by one in which the
// effect does. That may be the same state.
func LeadsTo(name string, cause, effect func(s *State) bool) Option {
	p := custom("LeadsTo", name, effect)
	p.cause = custom("LeadsTo", name, cause).judge
	p.vacuous = "the cause is never true"
	return p.option()
}

// Property makes a property by the name of its function, such as "Always". It is how those generic functions reach
// the checker from a cell, and is not needed otherwise.
func Property(function, name string, condition any) Option {
	return custom(function, name, condition).option()
}

var quantifiers = map[string]quantifier{
	"Always": always, "AtEnd": atEnd, "Sometimes": sometimes, "Eventually": eventually,
	"AtSomeTime": leadsTo, "LeadsTo": leadsTo, "Within": within, "Goal": goal,
}

// errFalse is all that a condition says which returns a bool.
var errFalse = errors.New("it is false in the last state")

func errorUnless(holds bool) error {
	if holds {
		return nil
	}
	return errFalse
}

func custom(function, name string, condition any) property {
	when, isKnown := quantifiers[function]
	value := reflect.ValueOf(condition)
	if name == "" || !isKnown || value.Kind() != reflect.Func || value.IsNil() {
		fail("%s needs a name and a function", function)
	}
	var test func(*State) error
	switch holds := condition.(type) {
	case func(*State) error:
		test = holds
	case func(*State) bool:
		test = func(s *State) error { return errorUnless(holds(s)) }
	default:
		fail("%s: the function of %q must return a bool or an error, and is a %T", function, name, condition)
	}
	p := property{name: name, when: when, needs: needRecords}
	if when == atEnd {
		p.vacuous = "no schedule comes to an end"
	}
	p.judge = func(w *worker, _ *search.Out) (string, bool) {
		w.mu.Lock()
		defer w.mu.Unlock()
		return w.ask(name, func() error { return test(&State{w.model, w.state}) }), true
	}
	return p
}

// History demands that judge accepts the records of every schedule, and of every beginning of one. It gets those
// records that have the type of one of the examples, in the order in which they were made. Their times count 1, 2, 3.
// That order becomes part of the state, so there are more states.
func History(name string, judge func(records []sim.Event) error, examples ...any) Option {
	if name == "" || judge == nil || len(examples) == 0 {
		fail("History needs a name, a function and an example of each type of record")
	}
	var types []reflect.Type
	for _, example := range examples {
		types = append(types, reflect.TypeOf(example))
	}
	p := property{name: name, needs: needSteps, vacuous: "no node makes such a record", recordTypes: types}
	p.judge = func(w *worker, _ *search.Out) (string, bool) {
		w.mu.Lock()
		defer w.mu.Unlock()
		records := w.historyOf(w.global.history, types)
		if len(records) == 0 {
			return "", false
		}
		return w.ask(name, func() error { return judge(records) }), true
	}
	return p.option()
}

// A record is the last entry of a history. The history 0 is the empty one.
type record struct {
	before, value uint32
	node          int
}

func (m *model) keepsOrderOf(value any) bool {
	return slices.ContainsFunc(m.properties, func(p *property) bool {
		return slices.Contains(p.recordTypes, reflect.TypeOf(value))
	})
}

// extend returns a history with more records of one node.
func (m *model) extend(history uint32, node int, values []uint32) uint32 {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, value := range values {
		r := record{history, value, node}
		history = 1 + m.histories.add(r, r)
	}
	return history
}

func (m *model) historyOf(history uint32, types []reflect.Type) (events []sim.Event) {
	if history == 0 {
		return nil
	}
	r := m.histories.items[history-1]
	events = m.historyOf(r.before, types)
	if value := m.view(r.value); slices.Contains(types, reflect.TypeOf(value)) {
		id := m.stage.IDs[r.node]
		events = append(events, sim.Event{Kind: sim.Recorded, Time: len(events) + 1, Node: id, Peer: id, Value: value})
	}
	return events
}
