package lower

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ssa"
)

// madeUpNames are what package ssa calls the variables that have no name.
var madeUpNames = map[string]bool{"complit": true, "new": true, "slicelit": true, "makeslice": true, "varargs": true}

// nameRegisters gives the registers that stand for variables their names, for the stories of observed runs.
func (b *builder) nameRegisters(fn *ssa.Function) {
	targets := assignedIn(fn.Syntax())
	for value, regs := range b.values {
		name := ""
		switch value := value.(type) {
		case *ssa.Parameter, *ssa.FreeVar:
			name = value.Name()
		case *ssa.Phi:
			name = value.Comment
		case *ssa.Alloc:
			if !madeUpNames[value.Comment] {
				name = value.Comment
			}
		}
		if token.IsIdentifier(name) {
			b.fn.Regs[regs[0]].Name = name
			continue
		}
		switch value.(type) {
		case *ssa.Alloc, *ssa.Call, *ssa.MakeChan, *ssa.MakeMap, *ssa.MakeSlice:
			for i, target := range targets[value.Pos()] {
				if name := types.ExprString(target); i < len(regs) && name != "_" {
					b.fn.Regs[regs[i]].Name = name
				}
			}
		}
	}
}

// assignedIn finds what the calls and literals of a function are assigned to, by the positions that ssa gives them.
// Package ssa keeps no variable whose address is not taken, so only the syntax has its name.
func assignedIn(function ast.Node) map[token.Pos][]ast.Expr {
	targets := map[token.Pos][]ast.Expr{}
	add := func(left, right []ast.Expr) {
		for i, x := range right {
			own := left[i*len(left)/len(right) : (i+1)*len(left)/len(right)]
			if address, ok := x.(*ast.UnaryExpr); ok && address.Op == token.AND {
				x = address.X
			}
			switch x := x.(type) {
			case *ast.CallExpr:
				targets[x.Lparen] = own
			case *ast.CompositeLit:
				targets[x.Lbrace] = own
			}
		}
	}
	if function == nil {
		return nil
	}
	ast.Inspect(function, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncLit:
			return node == function
		case *ast.AssignStmt:
			add(node.Lhs, node.Rhs)
		case *ast.ValueSpec:
			var names []ast.Expr
			for _, name := range node.Names {
				names = append(names, name)
			}
			add(names, node.Values)
		}
		return true
	})
	return targets
}
