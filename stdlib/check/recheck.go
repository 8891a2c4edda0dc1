package check

import (
	"slices"

	"github.com/gophernb/gophernb/internal/hosting"
	"github.com/gophernb/gophernb/stdlib/check/internal/capture"
)

// A small model affords more trials than those that every handler gets.
const (
	recheckCalls  = 1 << 13
	recheckRounds = 128
)

// recheck calls every handler again, last first. That exposes one that reads a global variable which another has
// since written. It also looks whether a property has changed what it was shown. It returns what is wrong, if anything.
func (m *model) recheck() string {
	rounds := min(max(1, recheckCalls/max(1, len(m.responses.items))), recheckRounds)
	if hosting.Current().IsDeterministic(m.protocol) {
		rounds = 1
	}
	for _, r := range slices.Backward(m.responses.items) {
		for _, o := range r.outcomes {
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
