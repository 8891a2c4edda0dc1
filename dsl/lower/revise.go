package lower

import (
	"fmt"
	"go/types"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/check"
	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/layout"
	"github.com/gophernb/gophernb/dsl/revision"
	"github.com/gophernb/gophernb/dsl/rt"
	"github.com/gophernb/gophernb/dsl/typekey"
)

// A type that gains or loses a method becomes a new run-time type with the same layout: see package revision.
// So does each type that is made from it, such as map[string]T or Stack[T]. The checker finds those that declarations
// use. This file finds the others, whose values only interfaces hold, and moves the session over to the new types.

// noteRevision makes r, the run-time type for t, the current one of its layout.
func (p *Plan) noteRevision(t types.Type, r reflect.Type) {
	layoutKey := p.keys.Layout(t)
	list := p.types.revisions[layoutKey]
	if n := len(list); n > 0 {
		if list[n-1] == r {
			return
		}
		if p.revised[layoutKey] == nil {
			p.revised[layoutKey] = list
		}
		p.wrappersDue = append(p.wrappersDue, t)
	}
	list = slices.DeleteFunc(slices.Clone(list), func(old reflect.Type) bool { return old == r })
	p.types.layouts[r] = layoutKey
	p.types.revisions[layoutKey] = append(list, r)
}

// A boxedType is a type that is made from the session's types, and that some code puts in an interface.
type boxedType struct {
	types.Type
	keys *typekey.Keys // which know the local types in it
}

// noteBoxed remembers that values of type t may be in interfaces.
func (p *Plan) noteBoxed(t types.Type) {
	if named, ok := types.Unalias(t).(*types.Named); ok && typekey.InSession(named.Obj()) && named.TypeArgs() == nil {
		return // The checker follows a declared type itself.
	}
	if p.types.layouts[p.rtype(t)] == "" || p.metBoxed[t] {
		return
	}
	p.metBoxed[t] = true
	finder := typekey.Rewriter{Declared: func(named *types.Named) *types.Named {
		name := named.Obj().Name()
		if p.types.boxed[name] == nil {
			p.types.boxed[name] = map[string]boxedType{}
		}
		p.types.boxed[name][p.keys.Layout(t)] = boxedType{t, p.keys}
		return named
	}}
	finder.Rewrite(t)
}

// reviseBoxed makes new revisions of the boxed types whose parts the change gives other methods.
func (p *Plan) reviseBoxed(scope *check.Scope) {
	decls := slices.Concat(p.change.Declared, p.change.Followed)
	changed := map[string]*check.Decl{}
	for _, d := range decls {
		changed[d.Name] = d
	}
	// current returns what a type of the session has become, or nil if it has other fields now.
	current := func(old *types.Named) *types.Named {
		d := changed[old.Obj().Name()]
		if d == nil {
			d = scope.Lookup(old.Obj().Name())
		}
		if now := declaredType(d); now != nil && p.keys.Layout(now) == p.keys.Layout(old) {
			return now
		}
		return nil
	}
	due := map[string]boxedType{}
	for _, d := range decls {
		old := declaredType(scope.Lookup(d.Name))
		if old == nil || p.types.boxed[d.Name] == nil {
			continue
		}
		now := current(old)
		if now == nil {
			p.reshaped = append(p.reshaped, d.Name)
			continue
		}
		if p.keys.Full(now) != p.keys.Full(old) {
			maps.Copy(due, p.types.boxed[d.Name])
		}
	}
	rewriters := map[*typekey.Keys]*typekey.Rewriter{} // Types that share a local type must share its revision.
	for _, layoutKey := range slices.Sorted(maps.Keys(due)) {
		boxed := due[layoutKey]
		if rewriters[boxed.keys] == nil {
			rewriters[boxed.keys] = &typekey.Rewriter{Declared: current, From: boxed.keys, To: p.keys}
		}
		if t := rewriters[boxed.keys].Rewrite(boxed.Type); t != nil {
			p.rtype(t)
		}
	}
}

// declaredType returns the type that d declares, or nil. d may be nil too.
func declaredType(d *check.Decl) *types.Named {
	if d == nil || d.Kind != check.Type || d.Object == nil {
		return nil
	}
	named, _ := d.Object.Type().(*types.Named)
	return named
}

// refreshWrappers lowers the wrappers of the revised types again, for they may now lead to other methods.
func (p *Plan) refreshWrappers() {
	for len(p.wrappersDue) > 0 {
		t := p.wrappersDue[0]
		p.wrappersDue = p.wrappersDue[1:]
		if _, isPointer := t.(*types.Pointer); isPointer || types.IsInterface(t) {
			continue
		}
		for _, receiver := range []types.Type{t, types.NewPointer(t)} {
			for selection := range p.ssa.MethodSets.MethodSet(receiver).Methods() {
				p.symbolOf(p.ssa.MethodValue(selection))
			}
		}
	}
}

// retireWrappers makes the wrappers for the methods that the revised types have lost fail when they are called.
func (p *Plan) retireWrappers() {
	for layoutKey, before := range p.revised {
		now := p.types.revisions[layoutKey]
		old, kept := before[len(before)-1], p.types.methods[now[len(now)-1]]
		for _, s := range p.types.methods[old] {
			if body := s.Func.Load(); body != nil && body.Wrapper && !slices.Contains(kept, s) {
				name := strings.ReplaceAll(old.String(), typekey.SessionPath+".", "")
				reason := fmt.Sprintf("this code calls a method that %s has taken from %s", p.change.Cell, name)
				s.version = version{}
				p.Define(s.Closure, p.refusal(body.Type, rt.Stale, reason))
			}
		}
	}
}

// migrate makes all code and all variables use the current revisions.
func (p *Plan) migrate(still bool) {
	for layoutKey := range p.revised {
		revision.Note(p.types.revisions[layoutKey])
	}
	for key, place := range p.types.tabs {
		if tab := layout.Tab(revision.Current(key[0]), layout.Word(revision.Current(key[1]))); tab != nil {
			place.Set(tab)
		}
	}
	variables := func(yield func(reflect.Type, unsafe.Pointer) bool) {
		for _, v := range p.variables {
			if !yield(v.typ, v.Address) {
				return
			}
		}
	}
	revision.Migrate(variables, rt.Captured, still)
}

// revisionsOf returns r and the earlier types that stand for it, r first.
func (t *typeTable) revisionsOf(r reflect.Type) []reflect.Type {
	all := []reflect.Type{r}
	for _, other := range t.revisions[t.layouts[r]] {
		if other != r {
			all = append(all, other)
		}
	}
	return all
}

// currentTab returns the place of the first word for an interface that holds the concrete type,
// or nil if that type can have no revisions.
func (t *typeTable) currentTab(iface, concrete reflect.Type) *ir.Tab {
	key := [2]reflect.Type{iface, concrete}
	if tab := layout.Tab(iface, layout.Word(concrete)); t.tabs[key] == nil && t.layouts[concrete] != "" && tab != nil {
		t.tabs[key] = &ir.Tab{Current: tab}
	}
	return t.tabs[key]
}
