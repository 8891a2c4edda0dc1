package rt

import (
	"iter"
	"path"
	"reflect"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/layout"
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
	// Inlined describes the sites from [FirstInlined] on.
	Inlined []Inlined
	// Scheduler comes with the unit's plugin.
	Scheduler *layout.Scheduler
}

// FirstInlined is the first site that lies in the copy of a function within another.
const FirstInlined = 500_000

// An Inlined is a site of Funcs[Func], in a copy that has taken the place of a call in the code of Funcs[Into].
// Call is the site of that call, which may be in a copy too.
type Inlined struct {
	Func, Into int
	Site, Call int32
}

// The bits of a flag.
const (
	flagAttention = 1 << iota // some goroutine may have to stop
	flagOutdated              // the function, or one that it calls, has been redefined
	flagWatching              // some goroutine must run the watched version instead
)

var units struct {
	sync.Mutex
	byPath    map[string]*Unit
	attention int
	watches   int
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
	scheduler.Store(u.Scheduler)
	u.setAttention(units.attention > 0)
	u.setWatching(units.watches > 0)
}

// compiledFunc returns the unit and the index of the function that some machine code stands for, given the name and
// the file that Go reports for that code. The unit is nil for supporting code, and for code that is not in one.
func compiledFunc(name, file string) (u *Unit, index int, isLoop bool) {
	if !strings.HasPrefix(name, CompiledPrefix) {
		return nil, 0, false
	}
	pkgPath, _, _ := strings.Cut(name, ".")
	file = path.Base(file)
	index, err := strconv.Atoi(file[1:])
	if err != nil {
		return nil, 0, false
	}
	units.Lock()
	defer units.Unlock()
	return units.byPath[pkgPath], index, file[0] == 'l'
}

// Literal returns the function that a func value stands for, and the addresses of the variables that it has captured.
// It returns nil for a function of the host. A literal that machine code has made also captures its [ir.Func],
// first of all, if it uses variables of the session.
func Literal(closure unsafe.Pointer) (fn *ir.Func, env []unsafe.Pointer) {
	if c := ir.ClosureAt(closure); c != nil {
		fn, env = c.Func.Load(), c.Env
	} else if code := runtime.FuncForPC(layout.CodeOf(closure)); code != nil {
		file, _ := code.FileLine(code.Entry())
		if u, index, _ := compiledFunc(code.Name(), file); u != nil {
			fn = u.Funcs[index]
			first := min(len(fn.Variables), 1)
			env = layout.Captures(closure, first+fn.Captured)[first:]
		}
	}
	return fn, env
}

// Captured iterates over the variables that a func value has captured, if it is a function literal from a cell.
func Captured(closure unsafe.Pointer) iter.Seq2[reflect.Type, unsafe.Pointer] {
	fn, env := Literal(closure)
	return func(yield func(reflect.Type, unsafe.Pointer) bool) {
		for i, address := range env {
			if !yield(fn.Regs[i].Type.Elem(), address) {
				return
			}
		}
	}
}

// RunningCompiled returns the functions whose machine code has a frame on some stack, or is inlined in one.
// The result is not complete if a stack is too deep to be seen whole.
func RunningCompiled() (funcs map[*ir.Func]bool, isComplete bool) {
	funcs, isComplete = map[*ir.Func]bool{}, true
	for _, stack := range layout.Stacks() {
		isComplete = isComplete && !stack.IsCut
		for _, frame := range stack.Frames {
			u, index, _ := compiledFunc(frame.Function, frame.File)
			if u == nil {
				continue
			}
			funcs[u.Funcs[index]] = true
			for _, site := range u.Inlined {
				if site.Into == index {
					funcs[u.Funcs[site.Func]] = true
				}
			}
		}
	}
	return funcs, isComplete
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

// watchStacks makes compiled code poll while some stack may be nearing [StackLimit], so that the code need not count
// its depth. A stack doubles when it is full. From then on the code polls for as many calls as could fill it again.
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
