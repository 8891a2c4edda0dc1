package check

import (
	"slices"

	"github.com/gophernb/gophernb/stdlib/sim"
)

// A State is the whole system between two steps, as a property sees it. It is valid until the property returns,
// and nothing that it gives may be changed. Its methods that take an id panic if there is no such node.
type State struct {
	m     *model
	words []uint32
}

// A Message is a message on its way.
type Message struct {
	From, To int
	Value    any
}

func (s *State) local(id int) *local {
	i := s.m.index(id)
	return s.m.locals[i].items[s.words[1+i]]
}

// IDs returns the ids of all nodes, in the scenario's order.
func (s *State) IDs() []int { return slices.Clone(s.m.stage.IDs) }

// Node returns a node. One that has crashed is as the crash left it.
func (s *State) Node(id int) sim.Node { return s.m.nodeOf(s.m.index(id), s.m.memoryOf(s.local(id))) }

// State returns the label that a node last set, or "".
func (s *State) State(id int) string { return s.local(id).label }

// Decision returns what a node last decided, or nil.
func (s *State) Decision(id int) any { return s.m.view(s.local(id).decision) }

// Crashed tells whether a node is down.
func (s *State) Crashed(id int) bool { return s.local(id).down }

// Count returns how many live nodes are in the state with this label.
func (s *State) Count(label string) (count int) {
	for i := range s.m.n {
		if l := s.m.locals[i].items[s.words[1+i]]; l.label == label && !l.down {
			count++
		}
	}
	return count
}

// Records returns what a node has given to [sim.Ctx.Record], in order.
func (s *State) Records(id int) []any {
	var records []any
	for _, value := range s.local(id).records {
		records = append(records, s.m.view(value))
	}
	return records
}

// InFlight returns the messages on all links. Those of a FIFO link are in order.
func (s *State) InFlight() []Message {
	var messages []Message
	m := s.m
	for link, queue := range s.words[1+m.n:] {
		for _, l := range m.queues.items[queue] {
			ends := m.stage.Links[link]
			from, to := m.stage.IDs[ends[0]], m.stage.IDs[ends[1]]
			messages = append(messages, Message{from, to, s.m.view(m.letters.items[l].value)})
		}
	}
	return messages
}
