package interp

import (
	"reflect"

	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/layout"
	"github.com/gophernb/gophernb/dsl/rt"
)

// A selectCase is one send or receive. The register value is what it sends, or where it puts what it receives.
type selectCase struct {
	sends              bool
	channel, value     ir.Reg
	chanView, elemView layout.View
}

func (c *selectCase) of(a *activation) reflect.SelectCase {
	channel := c.chanView.At(a.at[c.channel])
	if c.sends {
		return reflect.SelectCase{Dir: reflect.SelectSend, Chan: channel, Send: c.elemView.At(a.at[c.value])}
	}
	return reflect.SelectCase{Dir: reflect.SelectRecv, Chan: channel}
}

// try carries out the case if it need not wait.
func (c *selectCase) try(a *activation) (done bool, received reflect.Value, ok bool) {
	s := c.of(a)
	if c.sends {
		return s.Chan.TrySend(s.Send), reflect.Value{}, false
	}
	received, ok = s.Chan.TryRecv()
	return received.IsValid(), received, ok
}

// quickSelect returns a maker of ops for a lone send or receive that needs no reflection.
// It returns nil if there is none for elements with the layout of t.
func quickSelect(t reflect.Type) func(c selectCase, ok ir.Reg, alarm bool, operation string) func(*activation) {
	switch {
	case t.Size() == 0:
		return transfer[struct{}]
	case t.Size() == 1:
		return transfer[byte]
	case t.Size() == 8 && layout.HasPointers(t):
		return transfer[*byte]
	case t.Size() == 8:
		return transfer[[8]byte]
	case t.Kind() == reflect.String:
		return transfer[string]
	}
	return nil
}

func transfer[T any](c selectCase, okReg ir.Reg, alarm bool, operation string) func(*activation) {
	return func(a *activation) {
		var sendTo, receiveFrom chan T
		value, ok := get[T](a, c.value), get[bool](a, okReg)
		if c.sends {
			sendTo = *get[chan T](a, c.channel)
			select {
			case sendTo <- *value:
				return
			default:
			}
		} else {
			receiveFrom = *get[chan T](a, c.channel)
			select {
			case *value, *ok = <-receiveFrom:
				return
			default:
			}
		}
		select {
		case sendTo <- *value:
		case *value, *ok = <-receiveFrom:
		case <-rt.BeginWait(alarm):
		}
		rt.EndWait(alarm, operation)
	}
}

func (p *program) selectOp(in *ir.Instr) func(*activation) {
	var cases []selectCase
	for c := range in.Cases {
		t := p.typeOf(c.Channel)
		cases = append(cases, selectCase{c.Sends, c.Channel, c.Value, layout.ViewOf(t), layout.ViewOf(t.Elem())})
	}
	alarm, operation := rt.Wait(&p.fn.Body, in)
	if len(cases) == 1 && in.Blocks { // no one asks which case was chosen
		if quick := quickSelect(p.typeOf(cases[0].channel).Elem()); quick != nil {
			return quick(cases[0], in.Out[1], alarm, operation)
		}
	}
	choose := func(a *activation) (chosen int, received reflect.Value, ok bool) {
		if len(cases) == 1 {
			if done, received, ok := cases[0].try(a); done {
				return 0, received, ok
			} else if !in.Blocks {
				return len(cases), received, false
			}
		}
		if order := p.engine.Order; order != nil {
			for _, i := range order.cases(len(cases)) {
				if done, received, ok := cases[i].try(a); done {
					return i, received, ok
				}
			}
		}
		all := make([]reflect.SelectCase, len(cases), len(cases)+1)
		for i := range cases {
			all[i] = cases[i].of(a)
		}
		if !in.Blocks {
			return reflect.Select(append(all, reflect.SelectCase{Dir: reflect.SelectDefault}))
		}
		return rt.Select(all, alarm, operation)
	}
	return func(a *activation) {
		chosen, received, ok := choose(a)
		if chosen == len(cases) {
			chosen = -1
		} else if c := &cases[chosen]; !c.sends {
			c.elemView.At(a.at[c.value]).Set(received)
		}
		*get[int](a, in.Out[0]), *get[bool](a, in.Out[1]) = chosen, ok
	}
}
