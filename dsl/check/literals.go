package check

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/dsl/typekey"
)

// Package go/types sees an earlier cell as another package, so it refuses a literal such as point{1, 2} that sets
// unexported fields. It accepts point{x: 1, y: 2}, because there it compares the packages' paths, which are equal.
// So such a literal is given keys while it is checked.

const foreignField = "implicit assignment to unexported field"

// findLiterals notes the literals that need keys, and takes the errors about them out of the pass.
func (k *checker) findLiterals(p *pass) {
	if !slices.ContainsFunc(p.errors, func(e types.Error) bool { return strings.HasPrefix(e.Msg, foreignField) }) {
		return
	}
	for x, tv := range p.Info.Types {
		literal, isLiteral := x.(*ast.CompositeLit)
		if !isLiteral || len(literal.Elts) == 0 || k.keyed[literal] != nil {
			continue
		}
		fields, isStruct := deref(tv.Type).Underlying().(*types.Struct)
		if _, hasKeys := literal.Elts[0].(*ast.KeyValueExpr); !isStruct || hasKeys {
			continue
		}
		if slices.ContainsFunc(slices.Collect(fields.Fields()), func(f *types.Var) bool {
			return f.Name() == "_" || f.Pkg() == p.Pkg || f.Pkg().Path() != typekey.SessionPath
		}) {
			continue
		}
		if fields.NumFields() != len(literal.Elts) { // the error that says so is enough
			p.errors = slices.DeleteFunc(p.errors, func(e types.Error) bool {
				return strings.HasPrefix(e.Msg, foreignField) && literal.Pos() <= e.Pos && e.Pos < literal.End()
			})
			continue
		}
		for i, value := range literal.Elts {
			key := &ast.Ident{NamePos: value.Pos(), Name: fields.Field(i).Name()}
			k.keyed[literal] = append(k.keyed[literal], &ast.KeyValueExpr{Key: key, Colon: value.Pos(), Value: value})
		}
		k.grew = true
	}
}

// swapKeys puts the keys into the literals, or takes them out again.
func (k *checker) swapKeys() {
	for literal, other := range k.keyed {
		literal.Elts, k.keyed[literal] = other, literal.Elts
	}
}
