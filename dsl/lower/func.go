package lower

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"github.com/gophernb/gophernb/dsl/check"
	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/rt"
)

// A builder lowers one function.
type builder struct {
	*Plan
	fn      *ir.Func
	values  map[ssa.Value][]ir.Reg
	consts  map[constKey]ir.Reg
	entry   []ir.Instr // goes before the first block's own instructions
	instrs  []ir.Instr // of the block in hand
	skipped map[ssa.Instruction]bool
	sites   []ir.Position
	site    int32
	pos     token.Pos
	// selectors has the position of the name in each selector expression. It is made when it is first needed.
	selectors map[token.Pos]bool
}

type constKey struct {
	typ   reflect.Type
	value any
}

func (p *Plan) newBuilder(name string, t reflect.Type, library bool) *builder {
	return &builder{
		Plan:    p,
		fn:      &ir.Func{Body: ir.Body{Type: t}, Name: name, Library: library},
		values:  map[ssa.Value][]ir.Reg{},
		consts:  map[constKey]ir.Reg{},
		skipped: map[ssa.Instruction]bool{},
		sites:   []ir.Position{{}},
	}
}

// straight finishes a function of one block.
func (b *builder) straight() *ir.Func {
	b.fn.Blocks = []ir.Block{{Instrs: slices.Concat(b.entry, b.instrs)}}
	return b.complete()
}

// complete finishes a function that has all its blocks.
func (b *builder) complete() *ir.Func {
	b.fn.SetSites(b.sites)
	for in := range b.fn.Instrs {
		if in.Func != nil {
			for v := range in.Func.Variables {
				b.use(v)
			}
		}
	}
	return b.fn
}

func (b *builder) use(v *ir.Variable) {
	if b.fn.Variables == nil {
		b.fn.Variables = map[*ir.Variable]bool{}
	}
	b.fn.Variables[v] = true
}

// refusal returns a function that fails with the reason.
func (p *Plan) refusal(t reflect.Type, kind, reason string) *ir.Func {
	b := p.newBuilder("", t, true)
	for param := range t.Ins() {
		b.reg(param)
	}
	b.callHost(rt.Refuse, nil, b.text(kind), b.text(reason))
	b.emit(ir.Instr{Op: ir.Panic, Args: regs(b.zero(anyType))})
	return b.straight()
}

var (
	anonymous     = regexp.MustCompile(`\$(\d+)`)
	valueReceiver = regexp.MustCompile(`^\(([^*].*?)\)\.`)
)

// nameOf returns the name of fn as Go's tracebacks have it. The statements of a cell have no name.
func nameOf(fn *ssa.Function) string {
	if fn.Synthetic == "package initializer" {
		return ""
	}
	name := anonymous.ReplaceAllString(strings.ReplaceAll(fn.String(), "main.", ""), ".func$1")
	return strings.TrimPrefix(strings.TrimPrefix(valueReceiver.ReplaceAllString(name, "$1."), check.BodyName), ".")
}

func (p *Plan) lowerFunc(fn *ssa.Function, library bool) *ir.Func {
	p.reach(fn.Pos())
	flat := flatSignature(fn)
	t := funcOf(p.rtypes(flat.Params()), p.rtypes(flat.Results()), false)
	if origin := fn.Origin(); origin != nil && origin.Syntax() == nil && fn.Parent() == nil && !isWrapper(fn) {
		instance, err := p.withBody(fn)
		if err != nil {
			return p.refusal(t, rt.Unsupported, fmt.Sprintf("gophernb cannot run %s: %v", fn, err))
		}
		fn = instance
	}
	if reason := p.whyNot(fn); reason != "" {
		return p.refusal(t, rt.Unsupported, reason)
	}
	if fn.Parent() == nil && fn.Origin() != nil && fn.Syntax() != nil {
		defer func(outer *ssa.Function) { p.instance = outer }(p.instance)
		p.instance = fn
	}
	b := p.newBuilder(nameOf(fn), t, library || isWrapper(fn))
	b.fn.Wrapper, b.fn.Captured = isWrapper(fn), len(fn.FreeVars)
	if fn.Signature.Recv() != nil && isRPC(t) {
		b.fn.Served = &p.servesRPC
	}
	b.enter(fn)
	b.blocks(fn)
	if !b.fn.Library {
		b.nameRegisters(fn)
	}
	checkOnEntry(b.fn, p.guardsOf(fn))
	return b.complete()
}

// isRPC reports whether a method, whose receiver is its first parameter, has the signature that net/rpc serves.
func isRPC(t reflect.Type) bool {
	return t.NumIn() == 3 && t.In(2).Kind() == reflect.Pointer && t.NumOut() == 1 && t.Out(0) == errorType
}

// enter makes the registers for the captured variables and the parameters of fn, and notes its results if it defers.
func (b *builder) enter(fn *ssa.Function) {
	size := 0
	for _, block := range fn.Blocks {
		size += len(block.Instrs)
	}
	b.values, b.fn.Regs = make(map[ssa.Value][]ir.Reg, size), make([]ir.Register, 0, size+len(fn.Params))
	b.at(fn.Pos())
	b.sites[0] = b.sites[len(b.sites)-1]
	for _, v := range fn.FreeVars {
		b.values[v] = regs(b.reg(b.rtype(v.Type())))
	}
	for _, v := range fn.Params {
		b.values[v] = regs(b.reg(b.rtype(v.Type())))
	}
	if b.fn.Wrapper && b.fn.Captured == 1 { // a method value, whose receiver was copied to a variable
		b.fn.Regs[0].Type = reflect.PointerTo(b.typeOf(0))
		b.values[fn.FreeVars[0]] = regs(b.load(0))
	}
	if fn.Recover != nil {
		b.fn.Defers = true
		for _, result := range fn.Recover.Instrs[len(fn.Recover.Instrs)-1].(*ssa.Return).Results {
			b.fn.Results = append(b.fn.Results, b.operand(result.(*ssa.UnOp).X))
		}
	}
}

func reversePostorder(entry *ssa.BasicBlock) (order []*ssa.BasicBlock) {
	seen := map[*ssa.BasicBlock]bool{}
	var visit func(*ssa.BasicBlock)
	visit = func(block *ssa.BasicBlock) {
		seen[block] = true
		for _, next := range slices.Backward(block.Succs) {
			if !seen[next] {
				visit(next)
			}
		}
		order = append(order, block)
	}
	visit(entry)
	slices.Reverse(order)
	return order
}

func (b *builder) blocks(fn *ssa.Function) {
	order := reversePostorder(fn.Blocks[0])
	number := make([]int, len(fn.Blocks))
	for i, block := range order {
		number[block.Index] = i
		for _, in := range block.Instrs {
			b.findElements(in)
		}
	}
	b.fn.Blocks = make([]ir.Block, 0, len(order))
	for _, block := range order {
		var lowered ir.Block
		b.instrs = slices.Grow(b.instrs, len(block.Instrs))
		// An instruction without a position, such as the head of a loop, gets the position of the next one.
		if i := slices.IndexFunc(block.Instrs, hasOwnPos); i >= 0 {
			b.at(block.Instrs[i].Pos())
		} else if slices.Contains(block.Succs, block) {
			b.at(emptyLoop(fn))
		}
		for _, in := range block.Instrs {
			if phi, ok := in.(*ssa.Phi); ok {
				lowered.Phis = append(lowered.Phis, b.out(phi))
			} else if !b.skipped[in] {
				b.at(in.Pos())
				// Each call gets a site of its own, so that package simt can tell the calls on one line apart.
				if _, calls := in.(*ssa.Call); calls && !b.fn.Library {
					b.site, b.sites = int32(len(b.sites)), append(b.sites, b.sites[b.site])
				}
				b.instr(in)
			}
		}
		last := b.instrs[len(b.instrs)-1]
		b.instrs = b.instrs[:len(b.instrs)-1]
		for _, next := range block.Succs {
			edge := ir.Edge{To: number[next.Index]}
			for _, in := range next.Instrs {
				if phi, ok := in.(*ssa.Phi); ok {
					edge.Sources = append(edge.Sources, b.operand(phi.Edges[slices.Index(next.Preds, block)]))
				}
			}
			lowered.Edges = append(lowered.Edges, edge)
		}
		lowered.Instrs, b.instrs = append(b.instrs, last), nil
		b.fn.Blocks = append(b.fn.Blocks, lowered)
	}
	b.fn.Blocks[0].Instrs = slices.Insert(b.fn.Blocks[0].Instrs, 0, b.entry...)
}

// emptyLoop returns the position of the first "for {}" in fn, of which package ssa keeps none.
func emptyLoop(fn *ssa.Function) (pos token.Pos) {
	if fn.Syntax() != nil {
		ast.Inspect(fn.Syntax(), func(node ast.Node) bool {
			loop, isLoop := node.(*ast.ForStmt)
			isEmpty := isLoop && loop.Cond == nil && len(loop.Body.List) == 0
			if isEmpty && !pos.IsValid() {
				pos = loop.Pos()
			}
			_, isLiteral := node.(*ast.FuncLit)
			return !isLiteral || node == fn.Syntax()
		})
	}
	return pos
}

func hasOwnPos(in ssa.Instruction) bool {
	_, isPhi := in.(*ssa.Phi)
	return !isPhi && in.Pos().IsValid()
}

// at makes pos the position of the instructions to come.
func (b *builder) at(pos token.Pos) {
	if !pos.IsValid() {
		return
	}
	if position, ok := b.position(pos); ok {
		position.Column, b.pos = 0, pos
		if !b.fn.Library {
			b.reached = pos
		}
		if position != b.sites[b.site] {
			b.site, b.sites = int32(len(b.sites)), append(b.sites, position)
		}
	}
}

// refuse reports what cannot be run: now if it is in a cell, otherwise when it is reached.
func (b *builder) refuse(reason string) {
	if !b.fn.Library {
		b.errorf(b.pos, "%s", reason)
	}
	b.callHost(rt.Refuse, nil, b.text(rt.Unsupported), b.text(reason))
}

func regs(list ...ir.Reg) []ir.Reg { return list }

func (b *builder) emit(in ir.Instr) {
	in.Site = b.site
	b.instrs = append(b.instrs, in)
}

func (b *builder) typeOf(r ir.Reg) reflect.Type { return b.fn.Regs[r].Type }

func (b *builder) reg(t reflect.Type) ir.Reg {
	b.fn.Regs = append(b.fn.Regs, ir.Register{Type: t})
	return ir.Reg(len(b.fn.Regs) - 1)
}

// value emits an instruction with a new result of type t.
func (b *builder) value(t reflect.Type, in ir.Instr) ir.Reg {
	in.Out = regs(b.reg(t))
	b.emit(in)
	return in.Out[0]
}

func (b *builder) load(p ir.Reg) ir.Reg {
	return b.value(b.typeOf(p).Elem(), ir.Instr{Op: ir.Load, Args: regs(p)})
}

// box copies x to a new variable and returns its address.
func (b *builder) box(x ir.Reg) ir.Reg {
	p := b.value(reflect.PointerTo(b.typeOf(x)), ir.Instr{Op: ir.Alloc})
	b.emit(ir.Instr{Op: ir.Store, Args: regs(p, x)})
	return p
}

// outs returns the registers for the results of an instruction.
func (b *builder) outs(v ssa.Value) []ir.Reg {
	if list, ok := b.values[v]; ok {
		return list
	}
	var list []ir.Reg
	switch v := v.(type) {
	case *ssa.Extract:
		return b.outs(v.Tuple)[v.Index : v.Index+1]
	case *ssa.Next: // its type leaves out what the loop does not use
		key, elem := intType, reflect.TypeFor[rune]()
		if !v.IsString {
			m := b.rtype(v.Iter.(*ssa.Range).X.Type())
			key, elem = m.Key(), m.Elem()
		}
		list = regs(b.reg(boolType), b.reg(key), b.reg(elem))
	default:
		if tuple, ok := v.Type().(*types.Tuple); ok {
			for _, t := range b.rtypes(tuple) {
				list = append(list, b.reg(t))
			}
		} else {
			list = regs(b.reg(b.rtype(v.Type())))
		}
	}
	b.values[v] = list
	return list
}

func (b *builder) out(v ssa.Value) ir.Reg { return b.outs(v)[0] }

// operand returns the register that holds v.
func (b *builder) operand(v ssa.Value) ir.Reg {
	switch v := v.(type) {
	case nil:
		return ir.None
	case *ssa.Const:
		return b.literal(v, b.rtype(v.Type()))
	case *ssa.Global:
		address := b.global(v)
		if address == nil {
			b.refuse(v.String() + " is not linked into gophernb")
		}
		r := b.word(b.rtype(v.Type()), address)
		b.fn.Regs[r].Name = v.Name()
		return r
	case *ssa.Function:
		return b.function(v)
	}
	return b.out(v)
}

func (b *builder) operands(list []ssa.Value) (result []ir.Reg) {
	for _, v := range list {
		result = append(result, b.operand(v))
	}
	return result
}

// integer returns v, which may be nil, as an int.
func (b *builder) integer(v ssa.Value) ir.Reg {
	if c, ok := v.(*ssa.Const); ok {
		return b.number(int(c.Int64()))
	}
	x := b.operand(v)
	if x == ir.None || b.typeOf(x).Kind() == reflect.Int {
		return x
	}
	return b.value(intType, ir.Instr{Op: ir.Convert, Args: regs(x)})
}

// function returns fn as a func value.
func (b *builder) function(fn *ssa.Function) ir.Reg {
	t := b.rtype(fn.Signature)
	if fn.Parent() == nil {
		word, _ := b.callee(fn)
		return b.word(t, word)
	}
	if b.values[fn] == nil {
		b.values[fn] = regs(b.reg(t))
		b.entry = append(b.entry, ir.Instr{Op: ir.MakeClosure, Out: b.values[fn], Func: b.lowerFunc(fn, b.fn.Library)})
	}
	return b.values[fn][0]
}

// callee returns the word of the func value for a function with a name, and its closure unless it is the host's.
func (b *builder) callee(fn *ssa.Function) (unsafe.Pointer, *ir.Closure) {
	if word := b.hostFunc(fn); word != nil {
		if !b.fn.Library && isInexact(fn) {
			b.refuse(fn.String() + " cannot see the functions of cells; runtime.Caller and runtime.Callers can")
		}
		return word, nil
	}
	if reason := b.whyNot(fn); reason != "" && !b.fn.Library {
		b.refuse(reason)
	}
	c := b.symbolOf(fn).Closure
	return unsafe.Pointer(c), c
}
