package lower

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/gophernb/gophernb/dsl/check"
	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/typekey"
)

// Some code outlives the declarations that it was checked against. A function literal among a cell's statements is not
// checked again when a constant or a type changes. A closure or a running goroutine keeps its code when a new method
// hides the promoted one that it calls. Such code tests guards, and fails rather than go on with the old meaning.

// A guard stands for one meaning of a name. It has failed while the name has another.
type guard struct {
	ir.Guard
	meaning string
	holder  string // what the error calls the code
}

// guardFor returns the guard for one meaning of a name.
func (p *Plan) guardFor(name, meaning, holder string) *guard {
	i := slices.IndexFunc(p.guards[name], func(g *guard) bool { return g.meaning == meaning && g.holder == holder })
	if i < 0 {
		i = len(p.guards[name])
		p.guards[name] = append(p.guards[name], &guard{meaning: meaning, holder: holder})
	}
	return p.guards[name][i]
}

// The holders of guards.
const (
	inLiteral = "function literal"
	inCall    = "code"
)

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
		if g := p.guardFor(name, meaning, inLiteral); !slices.Contains(list, g) {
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

// rivals returns the methods that, once declared, would hide a member that is promoted to t from the given depth,
// or clash with it.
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

// checkOnEntry makes a finished function test the guards before anything else.
func checkOnEntry(fn *ir.Func, guards []*guard) {
	for _, g := range slices.Backward(guards) {
		fn.Blocks[0].Instrs = slices.Insert(fn.Blocks[0].Instrs, 0, ir.Instr{Op: ir.Check, Guard: &g.Guard})
	}
}

// checkPromotion tests, before a call of a promoted method, that no newer method hides it.
func (b *builder) checkPromotion(c *ssa.CallCommon) {
	var guards []*guard
	if c.IsInvoke() {
		guards = b.promotionGuards(c.Value, c.Method.Name())
	} else if callee, ok := c.Value.(*ssa.Function); ok && callee.Signature.Recv() != nil {
		guards = b.promotionGuards(c.Args[0], callee.Object().Name())
	}
	for _, g := range guards {
		b.emit(ir.Instr{Op: ir.Check, Guard: &g.Guard})
	}
}

// promotionGuards returns a guard for each type of the session that a method is promoted through.
// Package ssa has spelled that path out, as the fields that it selects to get the receiver.
func (b *builder) promotionGuards(receiver ssa.Value, method string) (guards []*guard) {
	for {
		if load, ok := receiver.(*ssa.UnOp); ok && load.Op == token.MUL {
			receiver = load.X
		}
		var outer ssa.Value
		var index int
		switch field := receiver.(type) {
		case *ssa.Field:
			outer, index = field.X, field.Field
		case *ssa.FieldAddr:
			outer, index = field.X, field.Field
		default:
			return guards
		}
		t := outer.Type()
		if pointer, ok := t.Underlying().(*types.Pointer); ok {
			t = pointer.Elem()
		}
		fields, ok := t.Underlying().(*types.Struct)
		if !ok || !fields.Field(index).Embedded() || !b.isImplicit(receiver) {
			return guards
		}
		if named, ok := types.Unalias(t).(*types.Named); ok && typekey.InSession(named.Obj()) {
			guards = append(guards, b.guardFor(named.Obj().Name()+"."+method, absent, inCall))
		}
		receiver = outer
	}
}

// isImplicit reports whether the source does not name the field that v selects. It is false in a wrapper,
// which is replaced when a method hides the one that it calls.
func (b *builder) isImplicit(v ssa.Value) bool {
	if b.fn.Wrapper || v.Parent().Syntax() == nil {
		return false
	}
	if b.selectors == nil {
		b.selectors = map[token.Pos]bool{}
		for node := range ast.Preorder(v.Parent().Syntax()) {
			if selector, ok := node.(*ast.SelectorExpr); ok {
				b.selectors[selector.Sel.Pos()] = true
			}
		}
	}
	return !b.selectors[v.Pos()]
}

// updateGuards notes what a name means now.
func (p *Plan) updateGuards(name, meaning string) {
	for _, g := range p.guards[name] {
		if !g.Failed && g.meaning != meaning {
			g.Problem = g.explain(name, p.change.Cell)
		}
		g.Failed = g.meaning != meaning
	}
}

func (g *guard) explain(name, cell string) string {
	advice := "run the literal's cell again"
	if g.holder == inCall {
		advice = "make the function value, or start the goroutine, again"
	}
	if g.meaning == absent {
		const format = "this %s uses a promoted member, and %s has since declared %s; %s"
		return fmt.Sprintf(format, g.holder, cell, name, advice)
	}
	return fmt.Sprintf("this %s has %s as it was before %s changed it; %s", g.holder, name, cell, advice)
}
