// Package ir is the form of a function that both tiers run: blocks of instructions over typed registers.
// Generics, methods and packages are gone, and every type is a run-time type.
//
// An instruction may read a register as any type of the same layout. Each register is set by one instruction,
// except those of [Block.Phis], which are set by the moves on the edges that lead to the block.
package ir

import (
	"go/token"
	"reflect"
	"sync/atomic"
	"unsafe"
)

// A Reg indexes [Func.Regs].
type Reg int32

// None stands for an absent operand or an unwanted result.
const None Reg = -1

// A Register holds one value.
type Register struct {
	Type reflect.Type
	// Const is the address of the register's value, if that never changes.
	Const unsafe.Pointer
	// Name is that of the variable whose value or address the register holds, if it has one.
	Name string
}

// An Op says what an instruction does.
type Op uint8

// The comments name the operands, Args, and after the arrow the results, Out.
const (
	Move    Op = iota // x → x
	Binary            // x y → x Token y, for numbers, strings and booleans
	Unary             // x → Token x
	Equal             // x y → x Token y, for all other types
	IsNil             // x → x Token nil
	Convert           // x → x, between numbers, and between strings and runes or bytes
	Min               // x y → min(x, y)
	Max               // x y → max(x, y)
	Len               // x → len(x), for a slice, string, map or channel
	Cap               // x → cap(x), for a slice or channel
	Check             // fails if Guard has failed

	Alloc     // → the address of a new variable; see Instr.Local
	Load      // p → *p
	Store     // p x
	FieldAddr // p → &p.field, the field being number Index
	Field     // x → x.field
	IndexAddr // x i → &x[i], for a slice or a pointer to an array
	Index     // x i → x[i], for an array or a string

	MakeSlice   // length capacity → slice
	Slice       // x low high max → x[low:high:max]; a bound may be None
	Append      // s x... → append(s, x...), with each element a register
	AppendSlice // s t → append(s, t...); t may be a string
	Copy        // s t → copy(s, t); t may be a string
	NextRune    // s i → i < len(s), the rune at i, the index after it

	Lookup    // m key → m[key], ok
	MapUpdate // m key x
	Delete    // m key
	MapNext   // m cursor → ok, key, x

	Select // a channel and a value, or None, for each case → chosen, ok, what each receive gave; see Instr.Blocks

	MakeInterface // x → an interface whose first word is that of Tab, or else Tabs[0]
	Assert        // x → x.(T), ok; without the second result it panics on failure; see Instr.Tabs

	MakeClosure // the addresses of the captured variables → Func as a func value
	Call        // arguments → the results of Callee
	CallValue   // f arguments → results; Name is set if f is a function of the host
	Invoke      // x arguments → the results of method Index of the interface x
	DeferList   // → the list of this call's deferred calls
	Defer       // f list; f is a func(), and the list is None for the function's own

	// One of these ends each block.
	Jump   // to Edges[0]
	If     // condition; to Edges[0] if it holds, otherwise to Edges[1]
	Return // results; none if the function has deferred calls
	Panic  // x
)

// Support is the Name of a call that stands for an operation of the language.
const Support = "support"

// An Instr is one instruction. Which of the fields after Args it uses depends on Op.
type Instr struct {
	Op        Op
	Site      int32 // indexes [Func.Sites]
	Out, Args []Reg

	Token token.Token
	Index int
	// Local says that no one keeps the address from an Alloc after the call or the next time it runs.
	Local bool
	// Blocks says that a Select has no default case. Its chosen case is otherwise -1.
	Blocks bool
	// Tabs are first words of interfaces. A type that gains a method gets a new one, so there may be several.
	// Tab, which is nil for a type that cannot gain methods, has those that come after the code was made.
	Tabs   []unsafe.Pointer
	Tab    *Tab
	Guard  *Guard
	Func   *Func
	Callee *Closure
	Name   string
}

// A Tab is the first word of the interfaces of one type that hold another. It is kept up to date,
// so that code that is older than a method makes values that have the method, and recognizes them.
type Tab struct {
	Current unsafe.Pointer
	older   *Tab
}

// Set makes tab the current word.
func (t *Tab) Set(tab unsafe.Pointer) {
	if tab != t.Current {
		t.older = &Tab{t.Current, t.older}
		atomic.StorePointer(&t.Current, tab)
	}
}

// Has reports whether tab is the current word or has been. t may be nil.
func (t *Tab) Has(tab unsafe.Pointer) bool {
	for t != nil && t.Current != tab {
		t = t.older
	}
	return t != nil
}

// A Guard stands for something that code has assumed about a declaration.
type Guard struct {
	Failed  bool // a later cell has made the assumption false
	Problem string
}

// An Edge leads to a block, and sets its phis, all at once, to the sources.
type Edge struct {
	To      int
	Sources []Reg
}

// A Block runs from top to bottom.
type Block struct {
	Phis   []Reg
	Instrs []Instr
	Edges  []Edge
}

// A Body is what a function does.
type Body struct {
	// Type has the receiver and the parameters. It is never variadic.
	Type reflect.Type
	// The first Captured registers are the addresses of captured variables. The parameters follow.
	Captured int
	Regs     []Register
	// Blocks are in reverse postorder: only an edge that closes a loop leads backwards.
	Blocks []Block
	// Defers says that the function may have deferred calls.
	// Its results are then in the variables that Results point to.
	Defers  bool
	Results []Reg
	// Wrapper marks a function that only forwards a call. Recover and tracebacks look through it.
	Wrapper bool
}

// Params returns the number of registers that a caller sets.
func (b *Body) Params() int { return b.Captured + b.Type.NumIn() }

// Instrs iterates over all instructions.
func (b *Body) Instrs(yield func(*Instr) bool) {
	for i := range b.Blocks {
		for j := range b.Blocks[i].Instrs {
			if !yield(&b.Blocks[i].Instrs[j]) {
				return
			}
		}
	}
}

// Uses counts how often each register is read.
func (b *Body) Uses() []int {
	uses := make([]int, len(b.Regs))
	for i := range b.Blocks {
		for r := range b.Blocks[i].Reads {
			uses[r]++
		}
	}
	return uses
}

// Reads iterates over the registers that the block's instructions and edges read.
func (b *Block) Reads(yield func(Reg) bool) {
	each := func(regs []Reg) bool {
		for _, r := range regs {
			if r != None && !yield(r) {
				return false
			}
		}
		return true
	}
	for i := range b.Instrs {
		if !each(b.Instrs[i].Args) {
			return
		}
	}
	for _, e := range b.Edges {
		if !each(e.Sources) {
			return
		}
	}
}

// IsBasic reports whether t is a number, string or boolean.
func IsBasic(t reflect.Type) bool {
	return t.Kind() <= reflect.Complex128 || t.Kind() == reflect.String
}

// IsInteger reports whether t is a signed or unsigned integer.
func IsInteger(t reflect.Type) bool { return reflect.Int <= t.Kind() && t.Kind() <= reflect.Uintptr }

// IsSigned reports whether t is a signed integer.
func IsSigned(t reflect.Type) bool { return reflect.Int <= t.Kind() && t.Kind() <= reflect.Int64 }

// Value returns the value of a constant register.
func (r Register) Value() reflect.Value { return reflect.NewAt(r.Type, r.Const).Elem() }

// A Case is one send or receive of a Select. Value is what it sends, or the result for what it receives.
type Case struct {
	Sends          bool
	Channel, Value Reg
}

// Cases iterates over the cases of a Select.
func (in *Instr) Cases(yield func(Case) bool) {
	received := in.Out[2:]
	for args := in.Args; len(args) > 0; args = args[2:] {
		c := Case{args[1] != None, args[0], args[1]}
		if !c.Sends {
			c.Value, received = received[0], received[1:]
		}
		if !yield(c) {
			return
		}
	}
}
