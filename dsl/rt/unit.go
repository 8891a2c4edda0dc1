package rt

import (
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gophernb/gophernb/dsl/ir"
)

// CompiledPrefix begins the package path of every [Unit].
const CompiledPrefix = "gophernb/hot/"

// A Unit is a package of machine code. The code of Funcs[N] claims to be from the file fN, and that of a loop
// taken from it from lN. Line numbers are sites, from 1.
type Unit struct {
	Path  string
	Funcs []*ir.Func
	// Flags has a word for each function, which it tests on entry, and a last one, which loops test.
	// While its word is not zero, code takes its slow path.
	Flags []uint32
}

// The bits of a flag.
const (
	flagAttention = 1 << iota // some goroutine may have to stop
	flagOutdated              // the function, or one that it calls, has been redefined
)

var units struct {
	sync.Mutex
	byPath    map[string]*Unit
	attention int
}

// Register makes u's code poll and shows it in tracebacks.
func Register(u *Unit) {
	units.Lock()
	defer units.Unlock()
	if units.byPath == nil {
		units.byPath = map[string]*Unit{}
		go watchStacks()
	}
	units.byPath[u.Path] = u
	u.setAttention(units.attention > 0)
}

func unitAt(path string) *Unit {
	units.Lock()
	defer units.Unlock()
	return units.byPath[path]
}

// Outdate makes the function with the given index ask, on each entry, what has replaced it.
func (u *Unit) Outdate(index int) { atomic.OrUint32(&u.Flags[index], flagOutdated) }

// IsOutdated reports whether [Unit.Outdate] was called for the function.
func (u *Unit) IsOutdated(index int) bool {
	return atomic.LoadUint32(&u.Flags[index])&flagOutdated != 0
}

func (u *Unit) setAttention(on bool) {
	for i := range u.Flags {
		if on {
			atomic.OrUint32(&u.Flags[i], flagAttention)
		} else {
			atomic.AndUint32(&u.Flags[i], ^uint32(flagAttention))
		}
	}
}

func raiseAttention() { addAttention(1) }
func lowerAttention() { addAttention(-1) }

func addAttention(delta int) {
	units.Lock()
	defer units.Unlock()
	units.attention += delta
	for _, u := range units.byPath {
		u.setAttention(units.attention > 0)
	}
}

// polls counts the calls of [Poll].
var polls atomic.Uint64

// watchStacks makes compiled code poll while some stack may be nearing [StackLimit], so that it need not count its depth.
// A stack doubles when it is full. From then on the code polls for as many calls as could fill it again.
func watchStacks() {
	debug.SetMaxStack(2e9) // room to go on growing until this loop has its turn
	const callsToFill = StackLimit / 16
	stacks := []metrics.Sample{{Name: "/memory/classes/heap/stacks:bytes"}}
	var last, until uint64
	raised := false
	for range time.Tick(40 * time.Millisecond) {
		metrics.Read(stacks)
		size := stacks[0].Value.Uint64()
		if size > last+StackLimit/4 {
			until = polls.Load() + callsToFill
		}
		last = size
		switch suspect := size > StackLimit && polls.Load() < until; {
		case suspect && !raised:
			raised = true
			raiseAttention()
		case !suspect && raised:
			raised = false
			lowerAttention()
		}
	}
}
