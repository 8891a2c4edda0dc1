package ir

import (
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/layout"
)

// A Position is a place in a cell.
type Position struct {
	Cell         string
	Line, Column int    // from 1; the column counts bytes, and is 0 if only the line is known
	Text         string // the whole line
}

// A Func is a function's body with what the tiers have made of it.
type Func struct {
	Body
	// Name is what a traceback calls the function.
	Name string
	// Library marks a function that is not from a cell.
	Library bool
	// Served, if it is set and true, says that net/rpc may call this method, in a goroutine where a panic would end
	// the process. The host then enters it through the interpreter, which catches the panic.
	Served *atomic.Bool
	// Methods are those of the values that the function puts in interfaces. They are compiled along with it.
	Methods []*Closure
	// Variables are those at the top level that the function and its literals use.
	Variables map[*Variable]bool

	// Observed and Watched are the versions that package observe has made, if any. Original leads from either back.
	Observed, Watched, Original *Func

	sites atomic.Pointer[[]Position]
	// Interpreted belongs to the interpreter.
	Interpreted atomic.Value
	// Native belongs to the compiler.
	Native any
	// Compiled is set while there is machine code for the function.
	Compiled atomic.Pointer[Code]
}

// A Variable is the memory of a variable at the top level of the session or of an imported module.
type Variable struct {
	Address unsafe.Pointer
	// Retired is set once no name stands for this memory any more, so that only older code can use it.
	Retired atomic.Bool
}

// IsWatched reports whether f is the watched version of another function.
func (f *Func) IsWatched() bool { return f.Original != nil && f.Original.Watched == f }

// UsesRetired reports whether one of f's Variables is retired.
func (f *Func) UsesRetired() bool {
	for v := range f.Variables {
		if v.Retired.Load() {
			return true
		}
	}
	return false
}

// Outline returns a function that cannot run, with just what a traceback needs to know about f.
func (f *Func) Outline() *Func {
	outline := &Func{Body: Body{Wrapper: f.Wrapper}, Name: f.Name, Library: f.Library}
	outline.SetSites(f.Sites())
	return outline
}

// Code is a function as machine code.
type Code struct {
	// Flat is a func value whose first parameters are the captured variables.
	Flat unsafe.Pointer
	// Bind returns a func value with the given captured variables.
	Bind func(env []unsafe.Pointer) unsafe.Pointer
	// Loops, by the index of their first block, take over a running call. Each is given the addresses of the
	// registers, runs until its loop ends, and returns the block at which the call goes on.
	Loops map[int]func(regs []unsafe.Pointer) int
}

// Sites returns the positions that instructions refer to.
func (f *Func) Sites() []Position { return *f.sites.Load() }

// SetSites sets the positions that instructions refer to.
func (f *Func) SetSites(sites []Position) { f.sites.Store(&sites) }

// Adopt reports whether g does just what f does. If so, f takes g's positions and can stand for it,
// which keeps f's machine code when a cell is run again.
func (f *Func) Adopt(g *Func) bool {
	if !f.same(g) {
		return false
	}
	f.takeSites(g)
	return true
}

func (f *Func) takeSites(g *Func) {
	f.SetSites(g.Sites())
	for i, b := range f.Blocks {
		for j, in := range b.Instrs {
			if in.Func != nil {
				in.Func.takeSites(g.Blocks[i].Instrs[j].Func)
			}
		}
	}
}

func (f *Func) same(g *Func) bool {
	return f.Type == g.Type && f.Name == g.Name && f.Captured == g.Captured &&
		f.Defers == g.Defers && f.Wrapper == g.Wrapper && slices.Equal(f.Results, g.Results) &&
		slices.EqualFunc(f.Regs, g.Regs, sameRegister) && slices.EqualFunc(f.Blocks, g.Blocks, sameBlock)
}

func sameBlock(a, b Block) bool {
	sameEdge := func(a, b Edge) bool { return a.To == b.To && slices.Equal(a.Sources, b.Sources) }
	return slices.Equal(a.Phis, b.Phis) &&
		slices.EqualFunc(a.Edges, b.Edges, sameEdge) &&
		slices.EqualFunc(a.Instrs, b.Instrs, sameInstr)
}

func sameInstr(a, b Instr) bool {
	return a.Op == b.Op && a.Site == b.Site && slices.Equal(a.Out, b.Out) && slices.Equal(a.Args, b.Args) &&
		a.Token == b.Token && a.Index == b.Index && a.Local == b.Local && a.Blocks == b.Blocks &&
		slices.Equal(a.Tabs, b.Tabs) && a.Tab == b.Tab && a.Guard == b.Guard &&
		a.Callee == b.Callee && (a.Func == nil || a.Func.same(b.Func))
}

func sameRegister(a, b Register) bool {
	switch {
	case a.Type != b.Type || a.Name != b.Name:
		return false
	case a.Const == nil || b.Const == nil:
		return a.Const == b.Const
	}
	return sameConstant(a.Value(), b.Value())
}

func sameConstant(a, b reflect.Value) bool {
	switch a.Kind() {
	case reflect.String:
		return a.String() == b.String()
	case reflect.Interface:
		return a.Equal(b) // a boxed constant, which is never NaN or -0
	}
	bytesOf := func(v reflect.Value) string { return unsafe.String((*byte)(v.Addr().UnsafePointer()), v.Type().Size()) }
	return bytesOf(a) == bytesOf(b)
}

// A Closure is what a func value points to when the function is one of ours and was not made by machine code.
// A declared function or method has one, whose body a later cell may replace.
type Closure struct {
	layout.Forward
	Func atomic.Pointer[Func]
	Env  []unsafe.Pointer
	// Method is set for a function with a name, which method tables may lead to.
	Method *Method
	// These link the closure of a named function with the ones for its versions, as in a [Func].
	Observed, Watched, Original *Closure
}

// A Method is the way from method tables to a closure.
type Method struct {
	Stub unsafe.Pointer

	mu      sync.Mutex
	entries []*unsafe.Pointer // in itabs
}

// AddEntry notes an entry of an itab that holds the stub.
func (m *Method) AddEntry(entry *unsafe.Pointer) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !slices.Contains(m.entries, entry) {
		m.entries = append(m.entries, entry)
	}
}

// SetEntries points the known itabs at the stub or, to save a jump, straight at the method's machine code.
func (m *Method) SetEntries(code unsafe.Pointer) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, entry := range m.entries {
		atomic.StorePointer(entry, code)
	}
}

// NewClosure returns a closure with no body yet.
func NewClosure(env []unsafe.Pointer) *Closure {
	c := &Closure{Env: env}
	c.Init()
	return c
}

// ClosureAt returns the closure that the func value fn points to, or nil if it points to something else.
func ClosureAt(fn unsafe.Pointer) *Closure {
	if layout.IsForward(fn) {
		return (*Closure)(fn)
	}
	return nil
}
