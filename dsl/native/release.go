package native

import (
	"math/bits"
	"runtime"
	"slices"
	"weak"

	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/rt"
)

// A plugin is never unloaded, so its table of addresses would keep every variable that its code uses alive for ever.
// An address can be erased from the table once no code that uses it can run again. The garbage collector knows which
// code that is: the session, the interpreter and every closure hold the [ir.Func] of whatever they can call.
// Only the frames of machine code do not, so the goroutines' stacks are searched for those.

// Release lets go of the retired variables that only dead machine code still uses. It is called before each cell.
//
// That takes garbage collections. So, while such code stays alive, it looks again only after 2, 4, 8... cells.
func (c *Compiler) Release() {
	c.mu.Lock()
	suspects := map[*ir.Func]bool{}
	for _, u := range c.loaded {
		for _, fn := range u.Funcs {
			if fn.UsesRetired() {
				suspects[fn] = true
			}
		}
	}
	isDue := false
	for fn := range suspects {
		s := stateOf(fn)
		s.retiredFor++
		isDue = isDue || bits.OnesCount(uint(s.retiredFor)) == 1
	}
	clear(suspects)
	c.mu.Unlock()
	if isDue {
		rt.Pause(func(still bool) {
			if still {
				c.releaseDead()
			}
		})
	}
}

// A loan is a function that its unit has let go of for one garbage collection.
type loan struct {
	unit  *unit
	index int
	fn    weak.Pointer[ir.Func]
}

// releaseDead finds the dead functions that use retired variables, and erases what only they have used.
// The goroutines of cells must stand still.
func (c *Compiler) releaseDead() {
	c.mu.Lock()
	defer c.mu.Unlock()
	loans := c.lend()
	runtime.GC()
	runtime.GC() // The interpreter keeps its registers in a sync.Pool, which takes two collections to empty.
	for _, l := range loans {
		if fn := l.fn.Value(); fn != nil {
			l.unit.setFunc(l.index, fn)
		}
	}
	for _, u := range c.loaded {
		u.eraseUnused()
	}
}

// lend replaces each function that uses a retired variable, and has no frame on any stack, by its outline.
func (c *Compiler) lend() (loans []loan) {
	running, isComplete := rt.RunningCompiled()
	if !isComplete {
		return nil
	}
	for _, u := range c.loaded {
		for i, fn := range u.Funcs {
			if fn.UsesRetired() && !running[fn] {
				loans = append(loans, loan{u, i, weak.Make(fn)})
				u.setFunc(i, fn.Outline())
			}
		}
	}
	return loans
}

// setFunc replaces a function of the unit, also in the plugin's table.
func (u *unit) setFunc(index int, fn *ir.Func) {
	if slot := slices.Index(u.constants, pointer(u.Funcs[index])); slot >= 0 {
		u.constants[slot] = pointer(fn)
	}
	u.Funcs[index] = fn
}

// eraseUnused erases the addresses of the variables that none of the unit's functions uses any more.
func (u *unit) eraseUnused() {
	for v, slot := range u.variables {
		isUsed := !v.Retired.Load() || slices.ContainsFunc(u.Funcs, func(fn *ir.Func) bool { return fn.Variables[v] })
		if !isUsed {
			u.constants[slot] = nil
			delete(u.variables, v)
		}
	}
}
