package check

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"strconv"
	"strings"

	"github.com/gophernb/gophernb/dsl/typekey"
)

// A speller writes types as syntax. What has no name in a cell gets an alias.
type speller struct {
	pkg *types.Package
	// byName spells the session's types by their names, so that they mean what those do now.
	byName bool
	// latest, which byName needs, returns what a type of an editable package has become, or nil.
	latest func(types.Object) types.Object
	leaves []types.Object
}

func (s *speller) aliases() map[string]types.Object {
	byName := map[string]types.Object{}
	for _, leaf := range s.leaves {
		byName[leaf.Name()] = leaf
	}
	return byName
}

func (s *speller) leaf(t types.Type) ast.Expr {
	s.leaves = append(s.leaves, types.NewTypeName(0, s.pkg, fmt.Sprint("·", len(s.leaves)), t))
	return ast.NewIdent(s.leaves[len(s.leaves)-1].Name())
}

var directions = [...]ast.ChanDir{
	types.SendRecv: ast.SEND | ast.RECV,
	types.SendOnly: ast.SEND,
	types.RecvOnly: ast.RECV,
}

func (s *speller) spell(t types.Type) ast.Expr {
	if !s.byName || len(typekey.Mentions(t)) == 0 && !typekey.MentionsEditable(t) {
		return s.leaf(t)
	}
	switch t := types.Unalias(t).(type) {
	case *types.Pointer:
		return &ast.StarExpr{X: s.spell(t.Elem())}
	case *types.Slice:
		return &ast.ArrayType{Elt: s.spell(t.Elem())}
	case *types.Array:
		return &ast.ArrayType{Len: &ast.BasicLit{Kind: token.INT, Value: fmt.Sprint(t.Len())}, Elt: s.spell(t.Elem())}
	case *types.Map:
		return &ast.MapType{Key: s.spell(t.Key()), Value: s.spell(t.Elem())}
	case *types.Chan:
		return &ast.ChanType{Dir: directions[t.Dir()], Value: s.spell(t.Elem())}
	case *types.Signature:
		return s.signature(t)
	case *types.Struct:
		return &ast.StructType{Fields: s.fields(t)}
	case *types.Interface:
		methods := &ast.FieldList{}
		for m := range t.Methods() {
			names := []*ast.Ident{ast.NewIdent(m.Name())}
			methods.List = append(methods.List, &ast.Field{Names: names, Type: s.signature(m.Signature())})
		}
		return &ast.InterfaceType{Methods: methods}
	case *types.Named:
		return s.named(t)
	}
	return s.leaf(t)
}

func (s *speller) named(t *types.Named) ast.Expr {
	var name ast.Expr = ast.NewIdent(t.Obj().Name())
	if !typekey.InSession(t.Obj()) {
		now, ok := s.latest(t.Obj()).(*types.TypeName)
		if !ok {
			return s.leaf(types.Typ[types.Invalid])
		}
		name = s.leaf(now.Type())
	}
	if t.TypeArgs().Len() == 0 {
		return name
	}
	instance := &ast.IndexListExpr{X: name}
	for arg := range t.TypeArgs().Types() {
		instance.Indices = append(instance.Indices, s.spell(arg))
	}
	return instance
}

func (s *speller) signature(t *types.Signature) *ast.FuncType {
	params := s.tuple(t.Params())
	if last := len(params.List) - 1; t.Variadic() {
		params.List[last].Type = &ast.Ellipsis{Elt: s.spell(t.Params().At(last).Type().(*types.Slice).Elem())}
	}
	return &ast.FuncType{Params: params, Results: s.tuple(t.Results())}
}

func (s *speller) tuple(t *types.Tuple) *ast.FieldList {
	list := &ast.FieldList{}
	for v := range t.Variables() {
		list.List = append(list.List, &ast.Field{Type: s.spell(v.Type())})
	}
	return list
}

func (s *speller) fields(t *types.Struct) *ast.FieldList {
	list := &ast.FieldList{}
	for i := range t.NumFields() {
		v := t.Field(i)
		field := &ast.Field{Type: s.spell(v.Type())}
		if !v.Embedded() {
			field.Names = []*ast.Ident{ast.NewIdent(v.Name())}
		} else if len(typekey.Mentions(v.Type())) == 0 { // the field is named after the alias
			s.leaves = append(s.leaves, types.NewTypeName(0, s.pkg, v.Name(), v.Type()))
			field.Type = ast.NewIdent(v.Name())
		}
		if t.Tag(i) != "" {
			field.Tag = &ast.BasicLit{Kind: token.STRING, Value: strconv.Quote(t.Tag(i))}
		}
		list.List = append(list.List, field)
	}
	return list
}

// TypeString writes a type as a cell would.
func TypeString(t types.Type) string { return types.TypeString(t, Qualifier) }

// Qualifier is the [types.Qualifier] for what cells see.
func Qualifier(pkg *types.Package) string {
	if pkg.Path() == typekey.SessionPath || pkg.Path() == PreludePath {
		return ""
	}
	return pkg.Name()
}

func isValid(t types.Type) bool { return !strings.Contains(t.String(), "invalid type") }
