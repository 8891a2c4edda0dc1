package typekey

import (
	"go/types"
	"slices"
)

// A Rewriter makes a type again from other declarations of the session's types.
// For example, it turns the map[string]T of an earlier cell into a map of today's T.
type Rewriter struct {
	// Declared returns what takes the place of a type of the session, or nil if nothing can.
	Declared func(*types.Named) *types.Named
	// From are the keys that have met the old type. To, if set, learn that the copy of each type that was declared
	// in a function has the layout of the original.
	From, To *Keys

	locals map[*types.Named]*types.Named
	failed bool
}

// Rewrite returns the new form of t, or nil if it has none.
func (r *Rewriter) Rewrite(t types.Type) types.Type {
	r.failed = false
	t = r.rewrite(t)
	if r.failed {
		clear(r.locals) // Some of them are half made.
		return nil
	}
	return t
}

func (r *Rewriter) rewrite(t types.Type) types.Type {
	switch t := types.Unalias(t).(type) {
	case *types.Pointer:
		return types.NewPointer(r.rewrite(t.Elem()))
	case *types.Slice:
		return types.NewSlice(r.rewrite(t.Elem()))
	case *types.Array:
		return types.NewArray(r.rewrite(t.Elem()), t.Len())
	case *types.Map:
		return types.NewMap(r.rewrite(t.Key()), r.rewrite(t.Elem()))
	case *types.Chan:
		return types.NewChan(t.Dir(), r.rewrite(t.Elem()))
	case *types.Signature:
		return r.signature(t)
	case *types.Struct:
		var fields []*types.Var
		var tags []string
		for i, f := range slices.Collect(t.Fields()) {
			fields = append(fields, types.NewField(f.Pos(), f.Pkg(), f.Name(), r.rewrite(f.Type()), f.Embedded()))
			tags = append(tags, t.Tag(i))
		}
		return types.NewStruct(fields, tags)
	case *types.Interface:
		var methods []*types.Func
		for m := range t.Methods() {
			methods = append(methods, types.NewFunc(m.Pos(), m.Pkg(), m.Name(), r.signature(m.Signature())))
		}
		return types.NewInterfaceType(methods, nil).Complete()
	case *types.Named:
		return r.named(t)
	}
	return t
}

func (r *Rewriter) signature(t *types.Signature) *types.Signature {
	tuple := func(old *types.Tuple) *types.Tuple {
		var list []*types.Var
		for v := range old.Variables() {
			list = append(list, types.NewParam(v.Pos(), v.Pkg(), v.Name(), r.rewrite(v.Type())))
		}
		return types.NewTuple(list...)
	}
	return types.NewSignatureType(nil, nil, nil, tuple(t.Params()), tuple(t.Results()), t.Variadic())
}

func (r *Rewriter) named(t *types.Named) types.Type {
	origin := t.Origin()
	switch {
	case InSession(t.Obj()):
		origin = r.Declared(origin)
	case isLocal(t.Obj()) && t.TypeArgs().Len() == 0:
		return r.local(t)
	}
	if origin == nil || origin.TypeParams().Len() != t.TypeArgs().Len() {
		r.failed = true
		return t
	}
	if t.TypeArgs().Len() == 0 {
		return origin
	}
	var args []types.Type
	for arg := range t.TypeArgs().Types() {
		args = append(args, r.rewrite(arg))
	}
	instance, err := types.Instantiate(nil, origin, args, r.To != nil)
	if err != nil {
		r.failed = true
		return t
	}
	return instance
}

// local copies a type that is declared in a function. Such a type has no methods of its own.
func (r *Rewriter) local(t *types.Named) *types.Named {
	if r.locals[t] != nil {
		return r.locals[t]
	}
	if r.locals == nil {
		r.locals = map[*types.Named]*types.Named{}
	}
	obj := types.NewTypeName(t.Obj().Pos(), t.Obj().Pkg(), t.Obj().Name(), nil)
	// The old underlying type stands in while a recursive type is being rewritten.
	r.locals[t] = types.NewNamed(obj, t.Underlying(), nil)
	r.locals[t].SetUnderlying(r.rewrite(t.Underlying()))
	if r.To != nil {
		r.To.locals[obj] = local{full: localTypes.Add(1), layout: r.From.local(t.Obj()).layout}
	}
	return r.locals[t]
}
