package native

import (
	"iter"
	"maps"
	"reflect"
	"slices"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/layout"
	"github.com/gophernb/gophernb/dsl/rt"
)

type pointer = unsafe.Pointer

// A unit is the functions of one plugin. They call each other directly.
type unit struct {
	rt.Unit
	index   map[*ir.Func]int // only until the plugin is loaded
	parts   map[partKey]part // the same
	symbols []*ir.Closure    // of the functions that have names
	callers [][]int
	// callees has the function behind each closure that is called directly.
	callees map[*ir.Closure]int
	whole   []bool  // the function can be called; otherwise it has only its loops
	loops   [][]int // the heads of the loops that the interpreter can hand over
	quick   map[int]bool
	codes   []*ir.Code

	// constants is the table of the addresses that the code uses. Once the plugin is loaded, it is the plugin's own.
	constants []pointer
	variables map[*ir.Variable]int // where the table has each variable's address
}

const (
	// smallFunc is the size, in instructions, up to which a function is compiled again for the sake of inlining.
	smallFunc = 60
	// maxUnit is the size at which a unit takes in no more callees, which keeps a build within seconds.
	maxUnit = 20_000
	// maxInlined is how many instructions inlining may add to a unit, for the same reason.
	maxInlined = 10_000
	// longFunc is the size from which only the parts of a function that are hot get compiled.
	longFunc = 3000
	// hotParts is how many of those parts are compiled at most.
	hotParts = 16
)

func sizeOf(fn *ir.Func) (n int) {
	for i := range fn.Blocks {
		n += len(fn.Blocks[i].Instrs)
	}
	return n
}

func isLong(fn *ir.Func) bool { return sizeOf(fn) >= longFunc }

// isWantedWhole reports whether fn is worth compiling as a whole.
func isWantedWhole(fn *ir.Func) bool { return slices.Contains(stateOf(fn).hot, 0) || !isLong(fn) }

// enterable returns the heads of the loops of fn that are wanted, and can run apart from it.
func enterable(fn *ir.Func) (heads []int) {
	loops := fn.Loops()
	if isLong(fn) {
		maps.DeleteFunc(loops, func(head int, _ ir.Loop) bool { return !slices.Contains(stateOf(fn).hot, head) })
	}
	isOwnDefer := func(in ir.Instr) bool { return in.Op == ir.Defer && in.Args[1] == ir.None }
	for _, head := range slices.Sorted(maps.Keys(loops)) {
		defers := slices.ContainsFunc(loops[head].Blocks, func(block int) bool {
			return slices.ContainsFunc(fn.Blocks[block].Instrs, isOwnDefer)
		})
		if loops[head].Blocks != nil && !defers {
			heads = append(heads, head)
		}
	}
	return heads
}

// isComplete reports whether code has all the parts of fn that are wanted.
func isComplete(fn *ir.Func, code *ir.Code) bool {
	if code.Flat == nil && slices.Contains(stateOf(fn).hot, 0) {
		return false
	}
	return !slices.ContainsFunc(enterable(fn), func(head int) bool { return code.Loops[head] == nil })
}

// hasAll reports whether all of a function bears on the unit. Of a long one, only some loops may.
func (u *unit) hasAll(index int) bool { return u.whole[index] || !isLong(u.Funcs[index]) }

// instrs iterates over the instructions of a function that bear on the unit.
func (u *unit) instrs(index int) iter.Seq[*ir.Instr] {
	fn := u.Funcs[index]
	if u.hasAll(index) {
		return fn.Instrs
	}
	var parts ir.Body
	loops := fn.Loops()
	for _, head := range u.loops[index] {
		for _, block := range loops[head].Blocks {
			parts.Blocks = append(parts.Blocks, fn.Blocks[block])
		}
	}
	return parts.Instrs
}

// inlined returns the functions whose calls are to be inlined.
// Those are the small ones or, if there are many, the ones that add least.
func (u *unit) inlined() (small []int) {
	for i, fn := range u.Funcs {
		if len(u.callers[i]) > 0 && !slices.Contains(u.callers[i], i) && sizeOf(fn) <= smallFunc && !fn.Defers {
			small = append(small, i)
		}
	}
	sizes := map[int]int{} // with what is inlined in them
	var measure func(i int) int
	measure = func(i int) int {
		if _, isSmall := slices.BinarySearch(small, i); isSmall && sizes[i] == 0 {
			sizes[i] = sizeOf(u.Funcs[i])
			for in := range u.Funcs[i].Instrs {
				if callee, ok := u.callees[in.Callee]; ok {
					sizes[i] = min(sizes[i]+measure(callee), maxInlined)
				}
			}
		}
		return sizes[i]
	}
	bySize := slices.SortedStableFunc(slices.Values(small), func(i, j int) int { return measure(i) - measure(j) })
	added := 0
	return slices.DeleteFunc(bySize, func(i int) bool {
		added += measure(i) * len(u.callers[i])
		return added > maxInlined
	})
}

func has(fn *ir.Func, op ir.Op) bool {
	for in := range fn.Instrs {
		if in.Op == op {
			return true
		}
	}
	return false
}

// isQuick reports whether a call of the function is over in a moment: it is small, does not loop or wait,
// and calls only functions of the unit that are quick too.
func (u *unit) isQuick(index int) bool {
	if quick, known := u.quick[index]; known {
		return quick
	}
	u.quick[index] = false // This answer stands if the function calls itself.
	fn := u.Funcs[index]
	if sizeOf(fn) > smallFunc || fn.Defers || len(fn.Loops()) > 0 {
		return false
	}
	for in := range fn.Instrs {
		callee, isDirect := u.callees[in.Callee]
		involvesCall := ir.MakeClosure <= in.Op && in.Op <= ir.Defer
		callsQuick := isDirect && u.isQuick(callee) || instantFunc.MatchString(in.Name)
		if in.Op == ir.Select || involvesCall && !callsQuick {
			return false
		}
	}
	u.quick[index] = true
	return true
}

// hasBareForm reports whether the host calls the function without the test of its flag. It can do so with a quick
// function that has a name: the host is told when that is outdated, and there is no need to poll.
func (u *unit) hasBareForm(index int) bool { return u.symbols[index] != nil && u.isQuick(index) }

// isFixed reports whether every caller can use the function's bare form,
// because neither it nor what it calls can be declared again.
func (u *unit) isFixed(index int) bool {
	if isReplaceable(u.Funcs[index]) || !u.hasBareForm(index) {
		return false
	}
	for in := range u.Funcs[index].Instrs {
		if in.Callee != nil && !u.isFixed(u.callees[in.Callee]) {
			return false
		}
	}
	return true
}

// funcConstants returns the declared functions that fn uses as values.
func funcConstants(fn *ir.Func) (symbols []*ir.Closure) {
	for _, reg := range fn.Regs {
		if symbol := symbolIn(reg); symbol != nil {
			symbols = append(symbols, symbol)
		}
	}
	return symbols
}

// symbolIn returns the declared function that a register holds as a constant, or nil.
func symbolIn(reg ir.Register) *ir.Closure {
	if reg.Const == nil || reg.Type.Kind() != reflect.Func {
		return nil
	}
	return ir.ClosureAt(*(*unsafe.Pointer)(reg.Const))
}

// makeCodes takes the plugin's functions, which are in the order of [unit.entryNames].
func (u *unit) makeCodes(entries []any) {
	take := func() (entry any) {
		entry, entries = entries[0], entries[1:]
		return entry
	}
	for i, fn := range u.Funcs {
		code := &ir.Code{Loops: map[int]func([]unsafe.Pointer) int{}}
		if u.whole[i] {
			code.Flat = layout.DataOf(take())
			if fn.Captured > 0 {
				code.Bind = take().(func([]unsafe.Pointer) unsafe.Pointer)
			}
		}
		for _, head := range u.loops[i] {
			code.Loops[head] = take().(func([]unsafe.Pointer) int)
		}
		u.codes = append(u.codes, code)
	}
}
