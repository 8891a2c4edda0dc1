package rt

import "github.com/gophernb/gophernb/dsl/ir"

// Control marks g as a goroutine of the controlled runtime, which catches its panics.
// When the host calls a function of a cell on g, the function that redirect returns runs in its place.
func (g *Goroutine) Control(redirect func(*ir.Func) *ir.Func) {
	g.isGuarded, g.redirect = true, redirect
}

// IsControlled reports whether [Goroutine.Control] has been called.
func (g *Goroutine) IsControlled() bool { return g.redirect != nil }

// Redirect returns the function that g must run in place of fn, which is nearly always fn itself.
func (g *Goroutine) Redirect(fn *ir.Func) *ir.Func {
	if g.redirect == nil {
		return fn
	}
	return g.redirect(fn)
}

// An Unwind is a panic value with which the controlled runtime ends one goroutine. Recover does not see it.
type Unwind struct {
	RunsDeferred bool
	panic        Panic
}

// NewUnwind returns an Unwind, which any number of goroutines may use.
func NewUnwind(runsDeferred bool) *Unwind {
	u := &Unwind{RunsDeferred: runsDeferred}
	u.panic.Value = u
	return u
}

func (*Unwind) Error() string { return "the goroutine has been ended" }

// Interrupt makes an Unwind a signal that libraries let through.
func (*Unwind) Interrupt() {}
