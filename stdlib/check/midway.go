package check

import (
	"slices"

	"github.com/gophernb/gophernb/stdlib/check/internal/capture"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// A node can crash in the middle of a handler. The handler is called once, and the call is frozen at each moment at
// which a crash would leave behind something else than a crash before or after the handler.

// A frozen is a call at one such moment.
type frozen struct {
	call
	encoded string // its memory
	legacy  legacy
}

// A legacy is all of a call so far that outlasts a crash.
type legacy struct {
	outputs int // messages, decisions and records
	storage string
}

func (c *call) legacy() (l legacy) {
	for _, e := range c.effects {
		if e.kind == sim.Sent || e.kind == sim.Decided || e.kind == sim.Recorded {
			l.outputs++
		}
	}
	if len(c.storage) > 0 {
		encoded, _ := c.codec.Encode(nil, c.storage, capture.Copy) // Encoding the memory reports any error.
		l.storage = string(encoded)
	}
	return l
}

// Acting freezes the call, if it has changed its legacy. The first moment is the start of the handler.
func (c *call) Acting() {
	if !c.stimulus.midway {
		return
	}
	f := frozen{call: *c, legacy: c.legacy()}
	if last := len(c.moments) - 1; last >= 0 && c.moments[last].legacy == f.legacy {
		return
	}
	encoded, err := c.codec.Encode(nil, c.memory, capture.Exact)
	if err != nil {
		f.failure = c.uncapturable(c.stimulus.node, "state", err)
	}
	f.encoded, f.moments = string(encoded), nil
	f.effects, f.origins, f.choices = slices.Clone(c.effects), slices.Clone(c.origins), slices.Clone(c.choices)
	c.moments = append(c.moments, f)
}

// crashedMidway returns the sealed calls in which the node has crashed at one of the frozen moments.
func (c *call) crashedMidway() (calls []*call) {
	whole := c.legacy()
	for i := 1; i < len(c.moments); i++ {
		f := &c.moments[i]
		if f.legacy == whole && i == len(c.moments)-1 && c.failure.text == "" {
			break
		}
		if f.failure.text == "" {
			running := slices.Clone(f.origins) // A trace has to cancel these timers.
			f.memory = c.codec.Decode(f.encoded, capture.Style{}).(*memory)
			f.crash()
			f.tidy()
			f.origins = running
		}
		f.seal(nil)
		calls = append(calls, &f.call)
	}
	return calls
}

func (c *call) crash() {
	c.down, c.doomed, c.done = true, false, false
	c.remove(func(int) bool { return true })
}

// mayCrash reports whether a node of the current state may crash, and returns the given global part after that.
func (w *worker) mayCrash(node int, global uint32) (after uint32, ok bool) {
	switch {
	case w.nodes[node].doomed:
		return global, true
	case w.global.crashes > 0 && !w.stage.Spared[node]:
		return w.spend(global, func(b *budget) *int { return &b.crashes }), true
	}
	return 0, false
}
