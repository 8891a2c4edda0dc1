package rt

import (
	"sync/atomic"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/ir"
)

// A Watcher supplies the watched versions of functions. On a goroutine that has one, the tiers run those versions
// whenever the host calls code of a cell.
type Watcher interface {
	// Divert returns the func value to call in place of c.
	Divert(c *ir.Closure) unsafe.Pointer
	// Version returns the watched version of a function literal that has captured the variables in env.
	Version(literal *ir.Func, env []unsafe.Pointer) *ir.Func
}

// BeginWatching has all machine code that is not watched take its slow path on entry, until end is called.
func BeginWatching() (end func()) {
	addWatch(1)
	return func() { addWatch(-1) }
}

func addWatch(delta int) {
	units.Lock()
	defer units.Unlock()
	units.watches += delta
	for _, u := range units.byPath {
		u.setWatching(units.watches > 0)
	}
}

func (u *Unit) setWatching(on bool) {
	for i, fn := range u.Funcs {
		if on && !fn.IsWatched() {
			atomic.OrUint32(&u.Flags[i], flagWatching)
		} else {
			atomic.AndUint32(&u.Flags[i], ^uint32(flagWatching))
		}
	}
}
