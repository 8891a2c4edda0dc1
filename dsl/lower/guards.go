package lower

import (
	"fmt"
	"go/ast"
	"go/types"
	"reflect"
	"slices"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"github.com/gophernb/gophernb/dsl/check"
	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/rt"
	"github.com/gophernb/gophernb/dsl/typekey"
)

// A function literal among a cell's statements is not checked again when a constant or a type that is built into it changes.
// So it tests a guard for each of them on entry, and fails rather than go on with the old one.

// A guard stands for one meaning of a name. It has failed while the name has another.
type guard struct {
	meaning string
	failed  bool
	problem string
}

// meaning returns what code has built in of obj, or "" if that is nothing.
func (p *Plan) meaning(obj types.Object) string {
	switch obj := obj.(type) {
	case *types.Const:
		return obj.Val().ExactString() + " " + p.keys.Layout(obj.Type())
	case *types.TypeName:
		return p.keys.Layout(obj.Type())
	}
	return ""
}

// guardsOf returns the guards that fn must test.
func (p *Plan) guardsOf(fn *ssa.Function) (list []*guard) {
	outermost := fn
	for outermost.Parent() != nil {
		outermost = outermost.Parent()
	}
	literal, ok := fn.Syntax().(*ast.FuncLit)
	if !ok || !p.isOwn(fn) || outermost.Name() != check.BodyName && outermost.Name() != "init" {
		return nil
	}
	for node := range ast.Preorder(literal) {
		id, _ := node.(*ast.Ident)
		obj := p.change.Unit.Info.Uses[id]
		if obj == nil || !typekey.InSession(obj) || p.meaning(obj) == "" {
			continue
		}
		meaning, known := p.meaning(obj), p.guards[id.Name]
		i := slices.IndexFunc(known, func(g *guard) bool { return g.meaning == meaning })
		if i < 0 {
			i, p.guards[id.Name] = len(known), append(known, &guard{meaning: meaning})
		}
		if g := p.guards[id.Name][i]; !slices.Contains(list, g) {
			list = append(list, g)
		}
	}
	return list
}

// testGuards puts blocks that test the guards before those of the finished function.
func (b *builder) testGuards(guards []*guard) {
	if len(guards) == 0 {
		return
	}
	b.site = 0
	var tests []ir.Block
	endBlock := func(last ir.Instr, edges ...ir.Edge) {
		b.emit(last)
		tests, b.instrs = append(tests, ir.Block{Instrs: b.instrs, Edges: edges}), nil
	}
	for _, g := range guards {
		failed := b.load(b.word(reflect.TypeFor[*bool](), unsafe.Pointer(&g.failed)))
		endBlock(ir.Instr{Op: ir.If, Args: regs(failed)}, ir.Edge{To: len(tests) + 1}, ir.Edge{To: len(tests) + 2})
		b.callHost(rt.Refuse, nil, b.text(rt.Stale), b.load(b.word(reflect.TypeFor[*string](), unsafe.Pointer(&g.problem))))
		endBlock(ir.Instr{Op: ir.Panic, Args: regs(b.zero(anyType))})
	}
	for _, block := range b.fn.Blocks {
		for i := range block.Edges {
			block.Edges[i].To += len(tests)
		}
	}
	b.fn.Blocks = append(tests, b.fn.Blocks...)
}

// updateGuards notes what a name means now. A variable or a function of that name leaves the guards alone.
func (p *Plan) updateGuards(d *check.Decl) {
	if len(p.guards[d.Name]) == 0 || d.Kind != check.Const && d.Kind != check.Type {
		return
	}
	meaning := p.meaning(d.Object)
	for _, g := range p.guards[d.Name] {
		if g.meaning != meaning && !g.failed {
			g.problem = fmt.Sprintf("this function literal has %s as it was before %s changed it; run the literal's cell again", d.Name, p.change.Cell)
		}
		g.failed = g.meaning != meaning
	}
}
