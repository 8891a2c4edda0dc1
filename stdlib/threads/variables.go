package threads

import "fmt"

// A Var is an ordinary shared int. It is a data race if one thread can write it just as another reads or writes it.
type Var struct{ handle }

// Var makes a variable.
func (p *Program) Var(name string, value int) *Var { return &Var{p.add(plainVariable, name, value)} }

// Vars makes a variable for each value, named name[0], name[1] and so on.
func (p *Program) Vars(name string, values ...int) []*Var {
	vars := make([]*Var, len(values))
	for i, value := range values {
		vars[i] = p.Var(fmt.Sprintf("%s[%d]", name, i), value)
	}
	return vars
}

// Load reads the variable.
func (v *Var) Load() int { return v.do(load, 0, 0) }

// Store writes the variable.
func (v *Var) Store(value int) { v.do(store, value, 0) }

// Add is v += n: a read and then a write. The thread does not see the value, so the search has fewer states
// than with Load and Store.
func (v *Var) Add(n int) { v.do(readThenWrite, n, 0) }

// An Atomic is a shared int on which each method is one step, and which has no data races.
type Atomic struct{ handle }

// Atomic makes an atomic variable.
func (p *Program) Atomic(name string, value int) *Atomic {
	return &Atomic{p.add(atomicVariable, name, value)}
}

// Load reads the variable.
func (a *Atomic) Load() int { return a.do(load, 0, 0) }

// Store writes the variable.
func (a *Atomic) Store(value int) { a.do(store, value, 0) }

// Add adds n and returns the new value.
func (a *Atomic) Add(n int) int { return a.do(add, n, 0) }

// Increment adds 1. The thread does not see the value, so the search has fewer states than with Add.
func (a *Atomic) Increment() { a.do(increment, 1, 0) }

// Swap writes a value and returns the old one.
func (a *Atomic) Swap(value int) int { return a.do(swap, value, 0) }

// CompareAndSwap writes a value if the variable holds old, and reports whether it did.
func (a *Atomic) CompareAndSwap(old, value int) bool { return a.do(compareAndSwap, value, old) == 1 }

// A Test is something for [Program.Await] to wait for.
type Test struct {
	object, value int
	equal         bool
}

// Is tests that the variable holds a value.
func (a *Atomic) Is(value int) Test { return Test{a.id, value, true} }

// IsNot tests that the variable holds any other value.
func (a *Atomic) IsNot(value int) Test { return Test{a.id, value, false} }

// Await spins until one of the tests passes. A loop written by hand has endlessly many histories, so a search of it
// can find a violation but never finish. With Await it can.
func (p *Program) Await(test Test, more ...Test) {
	p.do(op{kind: await, tests: append([]Test{test}, more...)})
}
