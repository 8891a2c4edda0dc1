package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gophernb/gophernb/internal/hosting"
)

// The search works out once what a handler does with a state and an event, so that must depend on nothing else.
// In a cell, the host watches the user's code and stops it when it does. In a program that Go has compiled there is no
// watch, and the search can only repeat calls and compare them (trials.go).

// watched calls f, under the watch if there is one. It returns why the user's code was stopped, or "".
func (m *model) watched(rules hosting.Rules, f func()) (fault string) {
	if m.watch == nil {
		f()
		return ""
	}
	return m.watch.Do(rules, f)
}

// makeNodes calls the protocol n times. Those calls come in order and only once, so they may write shared variables,
// for example to give each node its input.
func (m *model) makeNodes(n int) (nodes []any, f failure) {
	makeAll := func() {
		for len(nodes) < n {
			nodes = append(nodes, m.protocol())
		}
	}
	if watch := hosting.Current().Watch(); watch != nil {
		defer watch.Close()
		if fault := watch.Do(hosting.Rules{AllowsWrites: true}, makeAll); fault != "" {
			f.text = "the function that makes the nodes " + fault + ", which the search cannot follow"
		}
	}
	makeAll()
	if slices.Contains(nodes, nil) {
		fail("the protocol returned a nil node")
	}
	return nodes, f
}

func impureHandler(id int, fault string) string {
	return fmt.Sprintf("a handler of node %d %s, but it must depend only on its node and its event", id, fault)
}

// A choice is one call of Rand, or one turn of a range over a map.
type choice struct{ value, of int }

// A chooser takes the choices of one call: the planned ones, and after those always the first alternative.
type chooser struct {
	planned, choices []choice
	orders           int // how many of the choices were turns of ranges
}

func (c *chooser) choose(n int) int {
	next := choice{0, n}
	if k := len(c.choices); k < len(c.planned) {
		next.value = min(c.planned[k].value, n-1)
	}
	c.choices = append(c.choices, next)
	return next.value
}

// chooseKey is [hosting.Rules.Choose].
func (c *chooser) chooseKey(n int) int {
	if n == 1 || c.orders == maxOutcomes { // So many turns have more orders than are ever tried.
		return 0
	}
	c.orders++
	return c.choose(n)
}

// following returns the start of the next list of choices, or nil after the last.
func following(choices []choice) []choice {
	for i := len(choices) - 1; i >= 0; i-- {
		if c := choices[i]; c.value+1 < c.of {
			return append(slices.Clone(choices[:i]), choice{c.value + 1, c.of})
		}
	}
	return nil
}

const tooManyOrders = "ranges over maps that have more than 4,096 orders, and the rest were not tried; " +
	"range over slices.Sorted(maps.Keys(m)) instead"

// A question is a call of a property's function. A worker keeps one, so that asking allocates little.
type question struct {
	chooser
	rules  hosting.Rules
	test   func() error
	call   func() // sets answer
	answer string // what is wrong, or ""
}

func newQuestion() *question {
	q := new(question)
	q.rules.Choose = q.chooseKey
	q.call = func() {
		q.answer = ""
		if err := q.test(); err != nil {
			q.answer = cmp.Or(err.Error(), errFalse.Error())
		}
	}
	return q
}

// ask calls the function of a property with each order of the maps that it ranges over. The caller holds mu.
// It returns what the function finds wrong, or "". If the answer cannot be trusted, ask sets w.doubt.
func (w *worker) ask(property string, test func() error) string {
	q := w.question
	q.test, q.planned = test, nil
	for tried, first := 0, ""; ; tried++ {
		q.choices, q.orders = q.choices[:0], 0
		fault := w.watched(q.rules, q.call)
		if tried == 0 {
			first = q.answer
		}
		q.planned = following(q.choices)
		switch {
		case fault != "":
			fault += ", but it must depend only on the state"
		case (q.answer == "") != (first == ""):
			fault = "gives different answers for different orders of a map"
		case q.planned == nil:
			return first
		case tried+1 == maxOutcomes:
			fault = tooManyOrders
		default:
			continue
		}
		w.doubt = fmt.Sprintf("the property %q %s", property, fault)
		return w.doubt
	}
}
