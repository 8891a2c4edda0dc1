package native

import (
	"slices"

	"github.com/gophernb/gophernb/dsl/ir"
)

// A flow follows the values of a part through moves and captured variables.
//
// It knows only what is set within the part, because the interpreter hands a loop no other registers than those that
// the loop had read before it was changed.
type flow struct {
	part
	setBy   []*ir.Instr
	readers [][]*ir.Instr
	// isPinned marks the registers that an edge, code outside the part, or the function's caller reads.
	isPinned []bool
	spots    map[*ir.Instr]spot
	idom     []int
}

func (f *flow) analyse() {
	n := len(f.Regs)
	f.setBy, f.readers, f.isPinned = make([]*ir.Instr, n), make([][]*ir.Instr, n), make([]bool, n)
	f.spots, f.idom = map[*ir.Instr]spot{}, f.Dominators()
	for in := range f.Instrs {
		if in.Op == ir.MakeClosure && len(in.Args) == 0 { // This reads nothing, so it may be outside.
			f.setBy[in.Out[0]] = in
		}
	}
	for at, in := range f.instrs {
		f.spots[in] = at
		for _, r := range in.Out {
			f.setBy[r] = in
		}
		for _, r := range in.Args {
			if r != ir.None {
				f.readers[r] = append(f.readers[r], in)
			}
		}
	}
	for r, uses := range f.Uses() {
		f.isPinned[r] = uses > len(f.readers[r]) || slices.Contains(f.Results, ir.Reg(r))
	}
}

func (f *flow) is(r ir.Reg, op ir.Op) bool { return f.setBy[r] != nil && f.setBy[r].Op == op }

// closure returns the MakeClosure that sets r, or nil.
func (f *flow) closure(r ir.Reg) *ir.Instr {
	if !f.is(r, ir.MakeClosure) {
		return nil
	}
	return f.setBy[r]
}

// onlyStore returns the one Store to the variable that p points to, or nil if anything else may change the variable.
func (f *flow) onlyStore(p ir.Reg) (store *ir.Instr) {
	if !f.is(p, ir.Alloc) || f.isPinned[p] {
		return nil
	}
	for _, in := range f.readers[p] {
		switch {
		case in.Op == ir.Store && in.Args[1] != p && store == nil:
			store = in
		case !onlyReads(in, p):
			return nil
		}
	}
	return store
}

// onlyReads reports whether an instruction that uses p does nothing but load from it, now or in a closure.
func onlyReads(in *ir.Instr, p ir.Reg) bool {
	if in.Op != ir.MakeClosure {
		return in.Op == ir.Load
	}
	uses := in.Func.Uses()
	for i, arg := range in.Args {
		if arg != p {
			continue
		}
		captured := ir.Reg(i)
		for inner := range in.Func.Instrs {
			if slices.Contains(inner.Args, captured) && onlyReads(inner, captured) {
				uses[captured]--
			}
		}
		if uses[captured] > 0 {
			return false
		}
	}
	return true
}

// precedes reports whether every way to b leads through a.
func (f *flow) precedes(a, b *ir.Instr) bool {
	from, to := f.spots[a], f.spots[b]
	if from.block == to.block {
		return from.index < to.index
	}
	return dominates(f.idom, from.block, to.block)
}

// capturesItself reports whether a literal can call itself through a variable.
func (f *flow) capturesItself(literal *ir.Instr) bool {
	return slices.ContainsFunc(literal.Args, func(p ir.Reg) bool {
		store := f.onlyStore(p)
		return store != nil && store.Args[1] == literal.Out[0]
	})
}

// mayBeCalled reports whether r holds a func value that the part calls, passes on, or keeps in a local variable.
func (f *flow) mayBeCalled(r ir.Reg) bool {
	return f.isFunc(r) && slices.ContainsFunc(f.readers[r], func(in *ir.Instr) bool {
		return in.Op == ir.CallValue && in.Args[0] == r || in.Op == ir.Call ||
			in.Op == ir.Store && f.is(in.Args[0], ir.Alloc)
	})
}

// simplify makes instructions read values where they come from, and removes what is then unused.
func (f *flow) simplify() {
	for changed := true; changed; {
		f.analyse()
		changed = f.forward() || f.prune()
	}
}

// forward turns the loads of variables that are set once into moves, and lets operands skip moves.
func (f *flow) forward() (changed bool) {
	for _, in := range f.instrs {
		for i, r := range in.Args {
			if r != ir.None && f.isCopy(r) {
				in.Args[i], changed = f.setBy[r].Args[0], true
			}
		}
	}
	if changed { // The readers are no longer known.
		return true
	}
	for _, in := range f.instrs {
		if in.Op != ir.Load {
			continue
		}
		if store := f.onlyStore(in.Args[0]); store != nil && f.precedes(store, in) {
			in.Op, in.Args[0] = ir.Move, store.Args[1]
			return true
		}
	}
	return false
}

// isCopy reports whether r is set by a Move whose operand can be read in its place.
func (f *flow) isCopy(r ir.Reg) bool {
	if !f.is(r, ir.Move) {
		return false
	}
	source := f.setBy[r].Args[0]
	return f.isFunc(r) && f.isFunc(source) || f.Regs[r].Type == f.Regs[source].Type && f.Regs[source].Const == nil
}

// prune removes the moves, closures and variables that nothing reads.
func (f *flow) prune() (changed bool) {
	dead := map[*ir.Instr]bool{}
	for _, in := range f.instrs {
		if in.Op != ir.Move && in.Op != ir.MakeClosure && in.Op != ir.Alloc || f.isPinned[in.Out[0]] {
			continue
		}
		readers := f.readers[in.Out[0]]
		isRead := func(r *ir.Instr) bool { return in.Op != ir.Alloc || r.Op != ir.Store || r.Args[1] == in.Out[0] }
		if !slices.ContainsFunc(readers, isRead) {
			dead[in] = true
			for _, store := range readers {
				dead[store] = true
			}
		}
	}
	for i := range f.Blocks {
		b := &f.Blocks[i]
		kept := b.Instrs[:0]
		for j := range b.Instrs {
			if !dead[&b.Instrs[j]] {
				kept = append(kept, b.Instrs[j])
			}
		}
		b.Instrs = kept
	}
	return len(dead) > 0
}
