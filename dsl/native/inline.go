package native

import (
	"reflect"
	"slices"

	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/rt"
)

// Go's compiler inlines the plugin's direct calls. But it cannot see through the twin of a func value, so the calls of
// function literals are inlined here, along with the calls that pass or return them. For example, in
//
//	for x := range evens(n) { total += x }
//
// the inliner copies in evens, then the iterator that evens makes, and then the loop's body where that calls yield.
// No closure is left, and Go's compiler can keep total in a register.

const (
	// maxHigherOrder is the size of the largest function with a name that is inlined for the sake of a func value.
	maxHigherOrder = 150
	// maxGrown is the size to which a function may grow. Go's compiler inlines little into one that is much larger.
	maxGrown = 550
)

// A part is the code to write for a function, or for one of its loops.
type part struct {
	*ir.Func
	within []bool // the blocks to write
	// origins has for each block its index in the function that the interpreter runs, or -1 if it is new.
	origins []int
}

// A partKey names a function of the unit and the head of a loop, or 0 for the whole.
type partKey struct{ index, head int }

// part returns the code for a function or a loop, with the calls inlined that gain from it.
func (u *unit) part(index, head int) part {
	if p, ok := u.parts[partKey{index, head}]; ok {
		return p
	}
	fn := u.Funcs[index]
	p := part{Func: fn}
	for block := range fn.Blocks {
		p.within, p.origins = append(p.within, head == 0), append(p.origins, block)
	}
	if head != 0 {
		for _, block := range fn.Loops()[head].Blocks {
			p.within[block] = true
		}
	}
	if fn.Original == nil && !isLong(fn) && p.size() < maxGrown && p.callsWithFuncs() {
		in := inliner{unit: u, flow: flow{part: p.clone()}, root: index}
		in.simplify()
		for in.inlineNext() {
			in.simplify()
		}
		p = in.flow.part
	}
	u.parts[partKey{index, head}] = p
	return p
}

// A spot is where an instruction is.
type spot struct{ block, index int }

// instrs iterates over the instructions to write.
func (p part) instrs(yield func(spot, *ir.Instr) bool) {
	for i, b := range p.Blocks {
		for j := 0; p.within[i] && j < len(b.Instrs); j++ {
			if !yield(spot{i, j}, &b.Instrs[j]) {
				return
			}
		}
	}
}

func (p part) size() (n int) {
	for range p.instrs {
		n++
	}
	return n
}

func (p part) isFunc(r ir.Reg) bool { return p.Regs[r].Type.Kind() == reflect.Func }

// callsWithFuncs reports whether the code calls a func value, or passes one to a function.
func (p part) callsWithFuncs() bool {
	for _, in := range p.instrs {
		if in.Op == ir.CallValue && in.Name == "" || in.Op == ir.Call && slices.ContainsFunc(in.Args, p.isFunc) {
			return true
		}
	}
	return false
}

func (p part) clone() part {
	body := p.Body
	body.Regs, body.Blocks = slices.Clone(p.Regs), copyBlocks(p.Blocks, 0)
	p.Func = &ir.Func{Body: body}
	return p
}

// copyBlocks returns a deep copy, in which the registers' numbers are higher by the offset.
func copyBlocks(blocks []ir.Block, offset ir.Reg) []ir.Block {
	shifted := func(regs []ir.Reg) []ir.Reg {
		regs = slices.Clone(regs)
		for i, r := range regs {
			if r != ir.None {
				regs[i] += offset
			}
		}
		return regs
	}
	copies := make([]ir.Block, len(blocks))
	for i, b := range blocks {
		copies[i].Phis = shifted(b.Phis)
		for _, in := range b.Instrs {
			in.Out, in.Args = shifted(in.Out), shifted(in.Args)
			copies[i].Instrs = append(copies[i].Instrs, in)
		}
		for _, e := range b.Edges {
			copies[i].Edges = append(copies[i].Edges, ir.Edge{To: e.To, Sources: shifted(e.Sources)})
		}
	}
	return copies
}

// An inliner changes one part.
type inliner struct {
	*unit
	flow
	root int // the function that the part is of
}

// inlineNext inlines the first call that gains from it, and reports whether there was one.
func (in *inliner) inlineNext() bool {
	room := min(maxGrown-in.size(), maxInlined-len(in.Inlined))
	for at, call := range in.flow.instrs {
		switch call.Op {
		case ir.CallValue:
			literal := in.closure(call.Args[0])
			if literal != nil && fits(literal.Func, room) && !in.capturesItself(literal) {
				in.splice(at, in.index[literal.Func], slices.Concat(literal.Args, call.Args[1:]))
				return true
			}
			if symbol := in.symbol(call.Args[0]); symbol != nil {
				call.Op, call.Callee, call.Args = ir.Call, symbol, call.Args[1:]
				return true
			}
		case ir.Call:
			callee, isDirect := in.callees[call.Callee]
			if isDirect && fits(in.Funcs[callee], min(room, maxHigherOrder)) && in.gains(call, callee) {
				in.splice(at, callee, call.Args)
				return true
			}
		}
	}
	return false
}

// fits reports whether fn can be inlined, and has at most so many instructions.
func fits(fn *ir.Func, room int) bool {
	defers := fn.Defers || has(fn, ir.Defer) || has(fn, ir.DeferList)
	return sizeOf(fn) <= room && !defers && has(fn, ir.Return)
}

// symbol returns the function of the unit that the constant r stands for, or nil.
func (in *inliner) symbol(r ir.Reg) *ir.Closure {
	symbol := symbolIn(in.Regs[r])
	if _, isDirect := in.callees[symbol]; !isDirect {
		return nil
	}
	return symbol
}

// gains reports whether inlining a function with a name brings a func value together with a call of it.
//
// If that function is declared again, a goroutine that comes to its copy must fail. So code that serves other
// goroutines keeps its call, unless it passes a literal with local variables, and would have to fail anyway.
func (in *inliner) gains(call *ir.Instr, callee int) bool {
	fn := in.Funcs[callee]
	if in.isRecursive(callee) {
		return false
	}
	mayInline := !isReplaceable(fn) || !isServer(in.Funcs[in.root])
	for i, arg := range call.Args {
		literal := in.closure(arg)
		capturesLocals := literal != nil && len(literal.Args) > 0
		isKnown := literal != nil || in.symbol(arg) != nil
		if (capturesLocals || isKnown && mayInline) && in.calls(callee, ir.Reg(i)) {
			return true
		}
	}
	return mayInline && has(fn, ir.MakeClosure) && slices.ContainsFunc(call.Out, in.mayBeCalled)
}

// isReplaceable reports whether a later cell can declare again what fn, a function with a name, is the body of.
func isReplaceable(fn *ir.Func) bool { return !fn.Library || fn.Wrapper }

// isServer reports whether fn waits for work, or has a loop without an exit. It may then outlive its cell.
func isServer(fn *ir.Func) bool {
	for in := range fn.Instrs {
		if in.Op == ir.Select || in.Name == "time.Sleep" || in.Name == "(*sync.Cond).Wait" {
			return true
		}
	}
	for _, loop := range fn.Loops() {
		if len(loop.Exits) == 0 {
			return true
		}
	}
	return false
}

// isRecursive reports whether a function leads to itself by direct calls and literals.
func (u *unit) isRecursive(index int) bool {
	seen := map[int]bool{}
	for work := slices.Clone(u.callers[index]); len(work) > 0 && !seen[index]; work = work[1:] {
		if !seen[work[0]] {
			seen[work[0]], work = true, append(work, u.callers[work[0]]...)
		}
	}
	return seen[index]
}

// calls reports whether a function calls the func value in r, or passes it to a function that does.
func (u *unit) calls(index int, r ir.Reg) bool {
	if u.isRecursive(index) {
		return false
	}
	for in := range u.Funcs[index].Instrs {
		callee, isDirect := u.callees[in.Callee]
		i := slices.Index(in.Args, r)
		switch {
		case i == 0 && in.Op == ir.CallValue,
			i == 0 && in.Op == ir.Move && u.calls(index, in.Out[0]),
			i >= 0 && isDirect && u.calls(callee, ir.Reg(i)):
			return true
		}
	}
	return false
}

// splice puts a copy of a function in place of the call at a spot. The arguments begin with the captured variables.
func (in *inliner) splice(at spot, callee int, args []ir.Reg) {
	fn, before := in.Funcs[callee], in.Blocks[at.block]
	call, offset := before.Instrs[at.index], ir.Reg(len(in.Regs))
	in.Regs = append(in.Regs, fn.Regs...)
	first, end := at.block+1, at.block+1+len(fn.Blocks)
	for _, b := range in.Blocks {
		for i := range b.Edges {
			if b.Edges[i].To >= first {
				b.Edges[i].To += len(fn.Blocks) + 1
			}
		}
	}

	after := ir.Block{Instrs: slices.Clone(before.Instrs[at.index+1:]), Edges: before.Edges}
	before.Instrs, before.Edges = before.Instrs[:at.index], []ir.Edge{{To: first}}
	if in.symbols[callee] != nil && isReplaceable(fn) {
		before.Instrs = append(before.Instrs, ir.Instr{Op: ir.Check, Site: call.Site, Index: callee})
	}
	for i, arg := range args {
		before.Instrs = append(before.Instrs, move(call.Site, offset+ir.Reg(i), arg))
	}
	before.Instrs = append(before.Instrs, ir.Instr{Op: ir.Jump, Site: call.Site})

	blocks := copyBlocks(fn.Blocks, offset)
	in.renumberSites(blocks, callee, call.Site)
	returns := leadReturnsTo(blocks, first, end)
	if len(returns) == 1 { // Without a phi, what the function returns stays known.
		for i, result := range returns[0].Sources {
			after.Instrs = slices.Insert(after.Instrs, i, move(call.Site, call.Out[i], result))
		}
		returns[0].Sources = nil
	} else {
		after.Phis = call.Out
	}

	added := append(blocks, after)
	in.Blocks[at.block] = before
	in.Blocks = slices.Insert(in.Blocks, first, added...)
	in.within = slices.Insert(in.within, first, slices.Repeat([]bool{true}, len(added))...)
	in.origins = slices.Insert(in.origins, first, slices.Repeat([]int{-1}, len(added))...)
}

func move(site int32, to, from ir.Reg) ir.Instr {
	return ir.Instr{Op: ir.Move, Site: site, Out: []ir.Reg{to}, Args: []ir.Reg{from}}
}

// leadReturnsTo adapts a function's blocks to their place from the index first on, and turns each Return into a jump to
// the block end. It returns the new edges, whose sources are the results.
func leadReturnsTo(blocks []ir.Block, first, end int) (returns []*ir.Edge) {
	for i := range blocks {
		b := &blocks[i]
		for j := range b.Edges {
			b.Edges[j].To += first
		}
		if last := &b.Instrs[len(b.Instrs)-1]; last.Op == ir.Return {
			b.Edges = []ir.Edge{{To: end, Sources: last.Args}}
			last.Op, last.Args = ir.Jump, nil
			returns = append(returns, &b.Edges[0])
		}
	}
	return returns
}

// renumberSites gives the copy of a function sites of its own, from which a traceback can tell both it and its call.
func (in *inliner) renumberSites(blocks []ir.Block, callee int, call int32) {
	sites := map[int32]int32{}
	for instr := range (&ir.Body{Blocks: blocks}).Instrs {
		if sites[instr.Site] == 0 {
			sites[instr.Site] = rt.FirstInlined + int32(len(in.Inlined))
			in.Inlined = append(in.Inlined, rt.Inlined{Func: callee, Into: in.root, Site: instr.Site, Call: call})
		}
		instr.Site = sites[instr.Site]
	}
}
