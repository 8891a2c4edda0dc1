package check

import (
	"go/ast"
	"go/token"
	"go/types"

	"github.com/gophernb/gophernb/dsl/cell"
)

// This file finds errors that Go's compiler reports and go/types does not.
// Package lower finds the types that are too large, since some of those arise only in instances of generic code.

// missingBodies returns an error for each function without a body, which go/types assumes to be in assembly.
func (k *checker) missingBodies() (errs []cell.Error) {
	for _, decl := range k.cell.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok && fn.Body == nil {
			errs = append(errs, k.files.Errorf(fn.Name.Pos(), "missing function body"))
		}
	}
	return errs
}

// endlessInterface returns an error if an interface without a name contains itself, as the inner one does in
// "type I interface{ m() interface{ I } }". Spelling out such a type would never end.
func (k *checker) endlessInterface(p *pass) []cell.Error {
	first := token.NoPos
	for x, tv := range p.Info.Types {
		_, isInterface := x.(*ast.InterfaceType)
		isEarlier := !first.IsValid() || x.Pos() < first
		if isInterface && isEarlier && x.Pos().IsValid() && leadsBack(tv.Type, map[types.Type]bool{}) {
			first = x.Pos()
		}
	}
	if !first.IsValid() {
		return nil
	}
	return []cell.Error{k.files.Errorf(first, "invalid recursive type: anonymous interface refers to itself")}
}

// leadsBack reports whether t leads to one of the types around it without passing through a named type.
func leadsBack(t types.Type, around map[types.Type]bool) bool {
	t = types.Unalias(t)
	if isAround, seen := around[t]; seen {
		return isAround
	}
	around[t] = true
	for _, part := range partsOf(t) {
		if leadsBack(part, around) {
			return true
		}
	}
	around[t] = false
	return false
}

// partsOf returns the types that a type without a name is made of.
func partsOf(t types.Type) (parts []types.Type) {
	switch t := t.(type) {
	case *types.Map:
		return []types.Type{t.Key(), t.Elem()}
	case interface{ Elem() types.Type }:
		return []types.Type{t.Elem()}
	case *types.Signature:
		return []types.Type{t.Params(), t.Results()}
	case *types.Tuple:
		for v := range t.Variables() {
			parts = append(parts, v.Type())
		}
	case *types.Struct:
		for field := range t.Fields() {
			parts = append(parts, field.Type())
		}
	case *types.Interface:
		for method := range t.Methods() {
			parts = append(parts, method.Type())
		}
	}
	return parts
}
