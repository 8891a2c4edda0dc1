package main

import (
	"go/token"
	"go/types"
	"strings"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/ssa/ssautil"

	"github.com/gophernb/gophernb/dsl/effects"
)

// An inference works out the effects of gophernb's own functions and variables: those of all that they lead to.
//
// A call through an interface or a function value adds nothing. Its effects count where the value is made,
// which may be in a cell.
type inference struct {
	*classifier
	program *ssa.Program
	own     map[ssa.Value]effects.Set // what a function or variable does itself
	leadsTo map[ssa.Value][]ssa.Value
}

// infer returns the effects of the functions and variables of the packages, by their full names.
func (c *classifier) infer(pkgs []*packages.Package) map[string]effects.Set {
	program, _ := ssautil.Packages(pkgs, 0)
	program.Build()
	n := inference{c, program, map[ssa.Value]effects.Set{}, map[ssa.Value][]ssa.Value{}}
	for _, p := range pkgs {
		n.scan(program.Package(p.Types).Func("init"))
		for _, obj := range p.TypesInfo.Defs {
			if fn, ok := obj.(*types.Func); ok && fn.Name() != "init" && program.FuncValue(fn) != nil {
				n.visit(program.FuncValue(fn))
			}
		}
	}
	n.spread()
	inferred := map[string]effects.Set{}
	for value, set := range n.own {
		inferred[value.String()] = set
	}
	return inferred
}

// spread gives each function and variable the effects of all that it leads to.
func (n *inference) spread() {
	for changed := true; changed; {
		changed = false
		for from, targets := range n.leadsTo {
			for _, to := range targets {
				// Our own use of reflection gives the caller no such power.
				added := n.own[to] & effects.Any &^ effects.Reflects &^ n.own[from]
				n.own[from] |= added
				changed = changed || added != 0
			}
		}
	}
}

// visit records what a function does itself, unless that is known already.
func (n *inference) visit(fn *ssa.Function) {
	if _, seen := n.own[fn]; seen {
		return
	}
	set, stated := n.statements.lookUp(fn.String())
	n.own[fn] = set
	switch {
	case stated:
	case fn.Blocks == nil:
		n.unclassified[fn.String()] = true
	default:
		n.scan(fn)
	}
}

// link records that from leads to a function or a variable. Other operands lead nowhere.
func (n *inference) link(from, operand ssa.Value) {
	switch to := operand.(type) {
	case *ssa.Function:
		if to.Origin() != nil {
			to = to.Origin()
		}
		if to.Synthetic != "package initializer" {
			n.visit(to)
			n.leadsTo[from] = append(n.leadsTo[from], to)
		}
	case *ssa.Global:
		if !isOurs(to.Pkg.Pkg.Path()) {
			n.own[to] = n.stated(to.String())
		}
		n.leadsTo[from] = append(n.leadsTo[from], to)
	}
}

func (n *inference) scan(fn *ssa.Function) {
	isInit := fn.Synthetic == "package initializer" || fn.Parent() == nil && strings.HasPrefix(fn.Name(), "init#")
	for _, block := range fn.Blocks {
		for _, in := range block.Instrs {
			n.own[fn] |= n.effectsOf(in)
			n.linkOperands(fn, in)
			if store, ok := in.(*ssa.Store); ok && isInit && globalBehind(store.Addr) != nil {
				n.linkOrigins(globalBehind(store.Addr), store.Val, map[ssa.Value]bool{})
			} else if !isInit {
				n.markChanged(in)
			}
		}
	}
}

// effectsOf returns the effects of the instruction itself.
func (n *inference) effectsOf(in ssa.Instruction) effects.Set {
	switch in := in.(type) {
	case *ssa.Go, *ssa.Send, *ssa.Select:
		return effects.Waits
	case *ssa.UnOp:
		if in.Op == token.ARROW {
			return effects.Waits
		}
	case *ssa.Range:
		if _, isMap := in.X.Type().Underlying().(*types.Map); isMap {
			return effects.Unordered
		}
	case ssa.CallInstruction:
		if method := in.Common().Method; method != nil && method.Pkg() != nil && isOurs(method.Pkg().Path()) {
			set, _ := n.statements.lookUp(method.FullName())
			return set
		}
	}
	return 0
}

// linkOperands links from to what the instruction names, and to the methods of a value that it puts in an interface.
func (n *inference) linkOperands(from ssa.Value, in ssa.Instruction) {
	for _, operand := range in.Operands(nil) {
		n.link(from, *operand)
	}
	boxing, ok := in.(*ssa.MakeInterface)
	if !ok {
		return
	}
	// The methods that the interface lacks need a type assertion. Those that libraries look for only format the value.
	for method := range boxing.Type().Underlying().(*types.Interface).Methods() {
		obj, _, _ := types.LookupFieldOrMethod(boxing.X.Type(), false, method.Pkg(), method.Name())
		if fn := n.program.FuncValue(obj.(*types.Func).Origin()); fn != nil {
			n.link(from, fn)
		}
	}
}

// linkOrigins links a variable to the functions that its initial value holds or was made from.
func (n *inference) linkOrigins(variable *ssa.Global, value ssa.Value, seen map[ssa.Value]bool) {
	n.link(variable, value)
	in, ok := value.(ssa.Instruction)
	if !ok || seen[value] {
		return
	}
	seen[value] = true
	for _, part := range append([]ssa.Instruction{in}, *value.Referrers()...) {
		n.linkOperands(variable, part)
		for _, operand := range part.Operands(nil) {
			n.linkOrigins(variable, *operand, seen)
		}
		if address, ok := part.(ssa.Value); ok {
			n.linkOrigins(variable, address, seen)
		}
	}
}

// markChanged makes a variable Shared if the instruction writes through it, or passes on a pointer into it.
func (n *inference) markChanged(in ssa.Instruction) {
	var targets []ssa.Value
	switch in := in.(type) {
	case *ssa.Store:
		targets = append(targets, in.Addr)
	case *ssa.MapUpdate:
		targets = append(targets, in.Map)
	case ssa.CallInstruction:
		for _, argument := range in.Common().Args {
			if _, isPointer := argument.Type().Underlying().(*types.Pointer); isPointer {
				targets = append(targets, argument)
			}
		}
	}
	for _, target := range targets {
		if variable := globalBehind(target); variable != nil && isOurs(variable.Pkg.Pkg.Path()) {
			n.own[variable] |= effects.Shared
		}
	}
}

// globalBehind returns the variable that v was read from or points into, or nil.
func globalBehind(v ssa.Value) *ssa.Global {
	switch v := v.(type) {
	case *ssa.Global:
		return v
	case *ssa.FieldAddr:
		return globalBehind(v.X)
	case *ssa.IndexAddr:
		return globalBehind(v.X)
	case *ssa.UnOp:
		return globalBehind(v.X)
	}
	return nil
}
