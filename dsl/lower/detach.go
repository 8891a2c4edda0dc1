package lower

import (
	"maps"
	"reflect"
	"strings"

	"github.com/gophernb/gophernb/dsl/rt"
	"github.com/gophernb/gophernb/dsl/typekey"
)

// Detach frees a name, so that its next declaration makes a new function, variable or type.
// Code that has been lowered goes on with the old one.
func (l *Lowerer) Detach(name string) {
	owns := func(owner string) bool { return owner == name || strings.HasPrefix(owner, name+".") }
	spelledWith := func(key string) bool { return strings.Contains(key, typekey.SessionPath+"."+name+"#") }
	maps.DeleteFunc(l.symbols, func(key string, s *symbol) bool { return owns(s.owner) || spelledWith(key) })
	maps.DeleteFunc(l.owned, func(owner string, _ []*symbol) bool { return owns(owner) })
	maps.DeleteFunc(l.types.byKey, func(key string, _ reflect.Type) bool { return spelledWith(key) })
	maps.DeleteFunc(l.types.revisions, func(key string, _ []reflect.Type) bool { return spelledWith(key) })
	delete(l.types.boxed, name)
	delete(l.variables, name)
	maps.DeleteFunc(l.guards, func(guarded string, _ []*guard) bool { return owns(guarded) })
}

// Close lets go of all variables. Method tables and machine code hold on to functions for ever,
// so those that use a variable are made to fail with the reason.
func (l *Lowerer) Close(reason string) {
	for _, v := range l.variables {
		v.Retired.Store(true)
	}
	p := l.newPlan(nil)
	for _, s := range l.symbols {
		if body := s.Func.Load(); body != nil && body.UsesRetired() {
			l.Define(s.Closure, p.refusal(body.Type, rt.Stale, reason))
		}
	}
	clear(l.variables)
}
