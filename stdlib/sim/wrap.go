package sim

import (
	"fmt"

	"github.com/gophernb/gophernb/stdlib/sim/internal/payload"
)

// Hooks take over what a node does through its [Ctx]. An action whose hook is nil is carried out as usual.
type Hooks struct {
	Send     func(to int, msg any) // Broadcast calls it for each neighbour
	After    func(delay int, value any) Timer
	Cancel   func(Timer)
	SetState func(label string)
	Decide   func(value any)
	Note     func(text string)
	Record   func(value any)
}

// Intercept returns a Ctx for a node that this one wraps. Like c, it is valid until the handler returns.
//
//	func (w *Stamper) Receive(c *sim.Ctx, from int, msg any) {
//		inner := c.Intercept(sim.Hooks{Send: func(to int, msg any) { c.Send(to, Stamped{w.clock, msg}) }})
//		w.node.Receive(inner, from, w.unwrap(msg))
//	}
func (c *Ctx) Intercept(hooks Hooks) *Ctx {
	h := &hooked{world: c.world, hooks: hooks, inner: *c}
	h.inner.world = h
	return &h.inner
}

type hooked struct {
	world
	hooks Hooks
	inner Ctx
}

func (h *hooked) send(to int, msg any) {
	if h.hooks.Send != nil {
		h.hooks.Send(to, msg)
	} else {
		h.world.send(to, msg)
	}
}

func (h *hooked) setTimer(delay int, value any) Timer {
	if h.hooks.After != nil {
		return h.hooks.After(delay, value)
	}
	return h.world.setTimer(delay, value)
}

func (h *hooked) cancelTimer(t Timer) {
	if h.hooks.Cancel != nil {
		h.hooks.Cancel(t)
	} else {
		h.world.cancelTimer(t)
	}
}

func (h *hooked) setState(label string) {
	if h.hooks.SetState != nil {
		h.hooks.SetState(label)
	} else {
		h.world.setState(label)
	}
}

func (h *hooked) declare(kind Kind, value any) {
	switch {
	case kind == Decided && h.hooks.Decide != nil:
		h.hooks.Decide(value)
	case kind == Noted && h.hooks.Note != nil:
		h.hooks.Note(value.(string))
	case kind == Recorded && h.hooks.Record != nil:
		h.hooks.Record(value)
	default:
		h.world.declare(kind, value)
	}
}

// Copy returns a deep copy of a value, such as a node, made as that of a message is.
// Functions are shared with the original. It panics if the value holds a channel.
func Copy(value any) any {
	copier := payload.Copier{ShareFuncs: true}
	clone, err := copier.Copy(value)
	if err != nil {
		panic(fmt.Errorf("sim: cannot copy %s: %w", TypeName(value), err))
	}
	return clone
}
