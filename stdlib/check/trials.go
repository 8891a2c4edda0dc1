package check

import (
	"fmt"
	"slices"

	"github.com/gophernb/gophernb/stdlib/check/internal/capture"
)

// A trial is one of the calls that must all do the same, if a handler depends on its node and its event alone.
type trial = capture.Style

var (
	// A watched handler is called twice, because an encoding leaves out the spare capacity of slices,
	// and because two calls show which memory belongs to neither.
	watchedTrials   = []trial{{}, {Spare: true}}
	unwatchedTrials = []trial{
		{}, {Backward: true}, {Spare: true}, {Backward: true}, {}, {Backward: true}, {}, {Backward: true},
	}
)

func (m *model) trials() []trial {
	if m.watch != nil {
		return watchedTrials
	}
	return unwatchedTrials
}

// diagnose says why a trial differed from the call that had the given print.
func (m *model) diagnose(s stimulus, choices []choice, t trial, print string) string {
	id, steady := m.stage.IDs[s.node], true
	for i := 0; i < 64 && steady; i++ {
		steady = m.call(s, choices, trial{Backward: i%2 == 0}).prints(print)
	}
	if steady && t.Spare {
		return fmt.Sprintf("the state of node %d cannot be captured: a handler depends on the spare capacity "+
			"of a slice, as when two slices grow from one; use slices.Clone", id)
	}
	return fmt.Sprintf("a handler of node %d is not deterministic: "+
		"given the same state and event, it did different things. It may depend on an address, the order of a map, "+
		"a global variable, the real clock, or random numbers other than Ctx.Rand", id)
}

// A small model affords more trials than those that every handler gets.
const (
	recheckCalls  = 1 << 13
	recheckRounds = 128
)

// recheckHandlers calls every handler again, last first, unless they were watched. That exposes one that reads a global
// variable which another has since written. It returns what is wrong, if anything.
func (m *model) recheckHandlers() string {
	if m.watch != nil {
		return ""
	}
	rounds := min(max(1, recheckCalls/max(1, len(m.responses.items))), recheckRounds)
	for _, r := range slices.Backward(m.responses.items) {
		for _, o := range r.outcomes {
			if r.midway { // The whole handler is among the responses too.
				break
			}
			for round := range max(1, rounds/len(r.outcomes)) {
				t := trial{Backward: round%2 == 1}
				doubted := o.failure.text != "" && o.failure.property == ""
				if doubted || m.call(r.stimulus, o.choices, t).prints(o.print) {
					continue
				}
				return m.diagnose(r.stimulus, o.choices, t, o.print)
			}
		}
	}
	return ""
}

// recheckViews looks whether a property has changed what it was shown. It returns what is wrong, if anything.
func (m *model) recheckViews() string {
	const changed = "a property has changed a node or a value that it was only to read"
	for _, t := range m.locals {
		for _, l := range t.items {
			if l.view != nil && !m.encodesAs(l.view, l.encoded, capture.Exact) {
				return changed
			}
		}
	}
	for id, view := range m.views {
		if !m.encodesAs(view, m.values.items[id], capture.Copy) {
			return changed
		}
	}
	return ""
}

func (m *model) encodesAs(v any, encoded string, mode capture.Mode) bool {
	again, err := m.codec.Encode(m.scratch[1][:0], v, mode)
	m.scratch[1] = again
	return err == nil && string(again) == encoded
}
