package check

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/gophernb/gophernb/dsl/typekey"
)

// Locals returns what functions and blocks have declared by pos.
func (u *Unit) Locals(pos token.Pos) (locals []types.Object) {
	for node, scope := range u.Info.Scopes {
		if _, isFile := node.(*ast.File); isFile || !scope.Contains(pos) {
			continue
		}
		for _, name := range scope.Names() {
			if obj := scope.Lookup(name); obj.Pos() < pos {
				locals = append(locals, obj)
			}
		}
	}
	return locals
}

// Members returns what a cell can write after "x.": the members of a package, or fields and methods.
func Members(info *types.Info, x ast.Expr) (members []types.Object) {
	seen := map[string]bool{}
	add := func(obj types.Object) {
		if !seen[obj.Name()] && (obj.Exported() || obj.Pkg() != nil && obj.Pkg().Path() == typekey.SessionPath) {
			seen[obj.Name()] = true
			members = append(members, obj)
		}
	}
	if id, ok := x.(*ast.Ident); ok {
		if name, ok := info.Uses[id].(*types.PkgName); ok {
			for _, member := range name.Imported().Scope().Names() {
				add(name.Imported().Scope().Lookup(member))
			}
			return members
		}
	}
	t := info.TypeOf(x)
	if t == nil {
		return nil
	}
	for _, selection := range typeutil.IntuitiveMethodSet(t, nil) {
		add(selection.Obj())
	}
	visited := map[types.Type]bool{}
	for work := []types.Type{t}; len(work) > 0; work = work[1:] {
		if fields, ok := deref(work[0]).Underlying().(*types.Struct); ok && !visited[fields] {
			visited[fields] = true
			for field := range fields.Fields() {
				add(field)
				if field.Embedded() {
					work = append(work, field.Type())
				}
			}
		}
	}
	return members
}

func deref(t types.Type) types.Type {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		return pointer.Elem()
	}
	return t
}
