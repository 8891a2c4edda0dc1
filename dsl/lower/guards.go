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

// A function literal among a cell's statements is not checked again when a constant or a type that is built into it changes,
// or a new method hides one that it has chosen. So it tests a guard for each of them on entry, and fails rather than go on with the old one.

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
	add := func(name, meaning string) {
		i := slices.IndexFunc(p.guards[name], func(g *guard) bool { return g.meaning == meaning })
		if i < 0 {
			i, p.guards[name] = len(p.guards[name]), append(p.guards[name], &guard{meaning: meaning})
		}
		if g := p.guards[name][i]; !slices.Contains(list, g) {
			list = append(list, g)
		}
	}
	info := p.change.Unit.Info
	for node := range ast.Preorder(literal) {
		switch node := node.(type) {
		case *ast.Ident:
			if obj := info.Uses[node]; obj != nil && typekey.InSession(obj) && p.meaning(obj) != "" {
				add(node.Name, p.meaning(obj))
			}
		case *ast.SelectorExpr:
			if s := info.Selections[node]; s != nil && len(s.Index()) > 1 {
				for _, rival := range rivals(s.Recv(), node.Sel.Name, len(s.Index())-1) {
					add(rival, absent)
				}
			}
		}
	}
	return list
}

// absent is the meaning of a method that has not been declared.
const absent = "absent"

// rivals returns the methods that, once declared, would hide a member that is promoted to t from the given depth, or clash with it.
func rivals(t types.Type, member string, depth int) (names []string) {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		t = pointer.Elem()
	}
	if named, ok := types.Unalias(t).(*types.Named); ok && typekey.InSession(named.Obj()) {
		if _, index, _ := types.LookupFieldOrMethod(t, true, named.Obj().Pkg(), member); len(index) != 1 {
			names = append(names, named.Obj().Name()+"."+member)
		}
	}
	if fields, ok := t.Underlying().(*types.Struct); ok && depth > 0 {
		for f := range fields.Fields() {
			if f.Embedded() {
				names = append(names, rivals(f.Type(), member, depth-1)...)
			}
		}
	}
	return names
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

// updateGuards notes what a name means now.
func (p *Plan) updateGuards(name, meaning string) {
	for _, g := range p.guards[name] {
		switch {
		case g.failed || g.meaning == meaning:
		case g.meaning == absent:
			g.problem = fmt.Sprintf("this function literal uses a promoted member, and %s has since declared %s; run the literal's cell again", p.change.Cell, name)
		default:
			g.problem = fmt.Sprintf("this function literal has %s as it was before %s changed it; run the literal's cell again", name, p.change.Cell)
		}
		g.failed = g.meaning != meaning
	}
}
