package sim

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/stdlib/plot"
)

// A Result is what happened in a run. Its methods that take an id panic if there is no such node.
type Result struct {
	// Messages counts all messages sent. Timers do not count.
	Messages int
	// Time is when a node last handled an event.
	Time int
	// Faults counts the faults that occurred.
	Faults Faults

	scenario        Scenario
	protocol        Protocol
	net             *network
	members         []member
	states          []string // nil until one is set
	decisions       []any    // likewise
	plan            schedule
	outages, pauses spans
	observers       []Observer
	stoppedAt       int  // by Until, StopWhen or Done; else Never
	retired         bool // the nodes said that they were done
	stopped         bool
	journal         journal
	output          Output
	types           []*messageType
	end             int
	steps, work     int
	actions         map[[2]int]int // by node and time, if the scenario counts them
	storage         map[storageKey]any
	print           fingerprint
	failure         *Error
	history
}

// IDs returns the ids of all nodes, in the scenario's order.
func (r *Result) IDs() []int { return slices.Clone(r.net.ids) }

func (r *Result) member(id int) *member {
	index, ok := r.net.index(id)
	if !ok {
		panic(fmt.Errorf("sim: the run has no node %d", id))
	}
	return &r.members[index]
}

// Node returns a node as the run left it.
func (r *Result) Node(id int) Node { return r.member(id).node }

// Saved returns what the run left in a node's stable storage, by key. The values must not be changed.
func (r *Result) Saved(id int) map[any]any { return storageOf(r.storage, r.member(id).index) }

// At runs the protocol again up to the end of an instant, to show the nodes as they were then.
// It panics for the run of a schedule that [check.Explore] has found, which has no clock.
func (r *Result) At(time int) *Result {
	if r.protocol == nil {
		panic(errors.New("sim: At: this run was put together from a schedule, and cannot be run again"))
	}
	if time >= r.end {
		return r
	}
	s := r.scenario.Until(time)
	s.observations = nil
	return s.Run(r.protocol)
}

// Decision returns what a node last decided, or nil.
func (r *Result) Decision(id int) any {
	if m := r.member(id); r.decisions != nil {
		return r.decisions[m.index]
	}
	return nil
}

// State returns the label that a node last set, or "".
func (r *Result) State(id int) string {
	if m := r.member(id); r.states != nil {
		return r.states[m.index]
	}
	return ""
}

// End returns when the run ended. That is the time set by Until, or found by StopWhen or Done.
// Without those, it is the time of the run's last event or fault.
func (r *Result) End() int { return r.end }

// Neighbors returns the ids of the nodes that one has links to.
func (r *Result) Neighbors(id int) []int { return (&Ctx{self: r.member(id), net: r.net}).Neighbors() }

// Sent returns how many messages a node sent.
func (r *Result) Sent(id int) int { return r.member(id).sent }

// Received returns how many messages a node handled.
func (r *Result) Received(id int) int { return r.member(id).received }

// Count returns how many messages of one type were sent. The name has no package and no *, as in "Probe".
// It panics if no type of the program has that name, or if the name is that of a type that was sent, spelt another way.
func (r *Result) Count(typeName string) int {
	counts := r.Counts()
	if counts[typeName] == 0 {
		for _, t := range r.types {
			checkSpelling("Count", typeName, t.name)
		}
		hasKinds := slices.ContainsFunc(r.types, func(t *messageType) bool { return t.isKind })
		if err := checkTypeName("Count", typeName); err != nil && !hasKinds {
			panic(fmt.Errorf("sim: %w. %s", err, cmp.Or(r.sentByType(), "Nothing was sent.")))
		}
	}
	return counts[typeName]
}

// Counts returns the number of messages of each type, by name.
func (r *Result) Counts() map[string]int {
	counts := map[string]int{}
	for _, t := range r.types {
		if t.count > 0 {
			counts[t.name] += t.count
		}
	}
	return counts
}

// Err returns the failure of a run that was taken from an [Error], and nil for one that ran to its end.
func (r *Result) Err() error {
	if r.failure == nil {
		return nil
	}
	return r.failure
}

// Table lists each node's counts, state and decision.
func (r *Result) Table() *plot.Table {
	t := plot.NewTable("node", "sent", "received", "state", "decision")
	for _, id := range r.net.ids {
		state := r.State(id)
		if r.Crashed(id) {
			state = "crashed"
		}
		t.Add(id, r.Sent(id), r.Received(id), state, r.Decision(id))
	}
	return t
}

// String sums up the run in a few sentences.
func (r *Result) String() string { return r.headline() + ". " + r.details() }

func (r *Result) headline() string {
	name := "A protocol"
	if first := r.members[0].node; first != nil {
		name = nameOf(first)
	}
	outcome, time := "done", r.Time
	if r.failure != nil {
		outcome = "failed"
	} else if r.stopped && !r.retired {
		outcome, time = "stopped", r.stoppedAt
	}
	messages := phrase.Count(r.Messages, "message")
	return fmt.Sprintf("%s on %v: %s, %s at time %s", name, r.net, messages, outcome, phrase.Commas(time))
}

// sentByType returns a sentence, or "" if nothing was sent.
func (r *Result) sentByType() string {
	var sent []string
	counts := r.Counts()
	for _, t := range r.types {
		if n := counts[t.name]; n > 0 {
			sent = append(sent, phrase.Commas(n)+" "+t.name)
			delete(counts, t.name)
		}
	}
	if len(sent) == 0 {
		return ""
	}
	return "Sent: " + strings.Join(sent, ", ") + "."
}

func (r *Result) details() string {
	var sentences []string
	if sent := r.sentByType(); sent != "" {
		sentences = append(sentences, sent)
	}
	reporter, reports := r.members[0].node.(Reporter)
	// A protocol with outputs of another kind is not meant to decide.
	if r.decisions != nil || !reports && r.journal.len == 0 {
		sentences = append(sentences, r.outcome())
	}
	if r.Faults != (Faults{}) {
		sentences = append(sentences, "Faults: "+r.Faults.String()+".")
	}
	if reports && r.failure == nil {
		sentences = append(sentences, reporter.Report(r))
	}
	return strings.Join(sentences, " ")
}

// agreement returns the first node that has decided, how many have, and whether all alike.
func (r *Result) agreement(liveOnly bool) (first, deciders int, agree bool) {
	agree = true
	for i, decision := range r.decisions {
		if decision == nil || liveOnly && r.members[i].crashed {
			continue
		}
		deciders++
		if deciders == 1 {
			first = i
		}
		agree = agree && reflect.DeepEqual(decision, r.decisions[first])
	}
	return first, deciders, agree
}

func (r *Result) outcome() string {
	first, deciders, agree := r.agreement(false)
	if !agree {
		if first, live, agree := r.agreement(true); agree && live > 0 {
			return fmt.Sprintf("%s decided %s; one that crashed had decided otherwise.",
				phrase.Count(live, "live node"), Label(r.decisions[first]))
		}
	}
	switch {
	case deciders == 0:
		return "No node decided."
	case !agree:
		return fmt.Sprintf("%s decided, not all alike.", phrase.Count(deciders, "node"))
	case deciders == 1:
		return fmt.Sprintf("Node %d decided %s.", r.net.ids[first], Label(r.decisions[first]))
	case deciders == len(r.members):
		return fmt.Sprintf("All nodes decided %s.", Label(r.decisions[first]))
	}
	return fmt.Sprintf("%s decided %s.", phrase.Count(deciders, "node"), Label(r.decisions[first]))
}
