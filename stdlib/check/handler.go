package check

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"

	"github.com/gophernb/gophernb/stdlib/check/internal/capture"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// A stimulus is an event that happens to one node in one state.
type stimulus struct {
	kind  moveKind // deliver, wake, fire, crash or restart
	node  int
	local uint32
	from  int    // the sender
	which uint32 // the letter, or the place in the agenda
	now   int
	// midway says that the node crashes in the middle of the handler.
	midway bool
}

// A response is all that may come of a stimulus, which depends on the handler's random choices.
type response struct {
	outcomes []outcome
	cut      string // why there may be more
	node     int
	first    [1]outcome // the storage of a lone outcome, which is then in the same cache lines
	stimulus
}

type outcome struct {
	after   uint32 // the node's new local
	plain   bool   // there is no failure, and nothing in passed or history
	history []uint32
	sends   []send
	failure failure
	passed  []string // the labels that the node set and then replaced
	effects []effect
	origins []int // for each entry of the new agenda, its place in the old one followed by the timers that were set
	choices []choice
	print   string // a fingerprint, which tells it from other outcomes
}

type send struct{ link, letter uint32 }

const (
	maxOutcomes = 1 << 12
	maxChoices  = 32
	maxEffects  = 1 << 14
)

// respond returns the response to a stimulus, and works it out the first time.
func (m *model) respond(s stimulus) *response {
	m.mu.Lock()
	defer m.mu.Unlock()
	if id, ok := m.responses.ids[s]; ok {
		return m.responses.items[id]
	}
	r := &response{node: s.node, stimulus: s}
	r.outcomes = r.first[:0]
	seen := map[string]bool{}
	for choices, tried := []choice{}, 1; choices != nil; tried++ {
		c := m.examine(s, choices)
		r.cut = cmp.Or(r.cut, c.cut)
		endings := []*call{c}
		if c.endless {
			endings = nil
			r.cut = fmt.Sprintf("a handler of node %d can make more than %d random choices, "+
				"or take more than %d actions", m.stage.IDs[s.node], maxChoices, maxEffects)
		} else if s.midway {
			endings = c.crashedMidway()
		}
		for _, ending := range endings {
			if !seen[string(ending.print)] && len(r.outcomes) <= math.MaxUint16 {
				r.outcomes = append(r.outcomes, m.keep(ending))
				seen[r.outcomes[len(r.outcomes)-1].print] = true
			}
		}
		choices = following(c.choices)
		if choices != nil && tried == maxOutcomes || len(r.outcomes) > math.MaxUint16 {
			r.cut = c.tooManyOutcomes()
			break
		}
	}
	m.bytes += 400
	m.responses.add(s, r)
	return r
}

func (c *call) tooManyOutcomes() string {
	id := c.stage.IDs[c.stimulus.node]
	if c.orders > 0 {
		return fmt.Sprintf("a handler of node %d %s", id, tooManyOrders)
	}
	return fmt.Sprintf("a handler of node %d has more than %d random outcomes, and the rest were not tried",
		id, maxOutcomes)
}

// examine makes a call in every trial, and returns the first, with a failure if the others differ.
func (m *model) examine(s stimulus, choices []choice) *call {
	trials := m.trials()
	first, second := m.call(s, choices, trials[0]), m.call(s, choices, trials[1])
	m.codec.Pin(first.memory, second.memory)
	print := string(first.seal(nil))
	for i := 1; i < len(trials) && !first.endless && !first.doubtful(); i++ {
		other := second
		if i > 1 {
			other = m.call(s, choices, trials[i])
		}
		if !other.prints(print) {
			first.doubt(m.diagnose(s, first.choices, trials[i], print))
		}
	}
	if field, ok := m.codec.Disturbed(); ok {
		first.doubt(fmt.Sprintf("the state of node %d cannot be captured: the field %s leads to memory "+
			"that nodes share, and that changes or holds a channel", m.stage.IDs[s.node], field))
	}
	return first
}

// prints tells whether a call ends with the given print.
func (c *call) prints(print string) bool {
	c.scratch[1] = c.seal(c.scratch[1][:0])
	return string(c.print) == print
}

func readsClock(id int) string {
	return fmt.Sprintf("a handler of node %d depends on the time, which the search keeps only with check.Timed()", id)
}

func (m *model) uncapturable(node int, what string, err error) failure {
	text := fmt.Sprintf("the %s of node %d cannot be captured: %v", what, m.stage.IDs[node], err)
	if what == "state" && !m.rerun {
		text += "; check.Rerun() can search such a node"
	}
	return failure{node: node, text: text}
}

// seal ends a call. It encodes all that came of the call as the call's print, which it appends to buffer.
func (c *call) seal(buffer []byte) []byte {
	var err error
	c.print, err = c.codec.Encode(buffer, c.memory, capture.Exact)
	if err != nil && c.failure.text == "" {
		c.failure = c.uncapturable(c.stimulus.node, "state", err)
	}
	if c.failure.text != "" {
		// The text of a panic may hold an address.
		c.print = append(c.print[:0], c.failure.property...)
	}
	c.size = len(c.print)
	if c.orders > 0 && c.needs&needPast == 0 {
		c.sortSends()
	}
	for _, e := range c.effects {
		c.print = binary.AppendUvarint(append(c.print, byte(e.kind)), uint64(e.number))
		c.print = binary.AppendUvarint(c.print, uint64(e.value))
	}
	return c.print
}

// keep stores what a call led to.
func (m *model) keep(c *call) outcome {
	o := outcome{after: c.stimulus.local, failure: c.failure, effects: c.effects, choices: c.choices}
	o.print = string(c.print)
	m.bytes += 250 + len(c.print) + 48*len(c.effects)
	if c.failure.text != "" {
		return o
	}
	encoded := c.print[:c.size]
	if m.needs&needPast != 0 {
		past := fmt.Sprint(c.stimulus, o.print)
		m.bytes += 60 + len(past)
		c.past = 1 + m.pasts.add(past, struct{}{})
		encoded, _ = m.codec.Encode(nil, c.memory, capture.Exact) // as it was when sealed
	}
	o.after = m.local(c.stimulus.node, encoded, c.status)
	for _, e := range c.effects {
		if e.kind == sim.Sent {
			o.sends = append(o.sends, send{uint32(e.number), e.letter})
		}
	}
	o.origins, o.history = c.origins, c.history
	o.passed = c.labels[:max(0, len(c.labels)-1)]
	o.plain = len(o.passed) == 0 && len(o.history) == 0
	return o
}
