// Package instead supplies what a submission gets in place of a library's function or variable that it may not have.
package instead

import (
	"reflect"

	"github.com/gophernb/gophernb/dsl/rt"
)

// Refused is the kind of the error of a cell that has reached a name which it may not use.
const Refused = "Refused"

// substitutes holds pointers to harmless forms of functions, by their full names.
var substitutes = map[string]any{
	"reflect.TypeOf": new(func(value any) reflect.Type { return describe(reflect.TypeOf(value)) }),
}

// Has reports whether a function has a harmless form.
func Has(fullName string) bool { return substitutes[fullName] != nil }

// Of returns a pointer to the harmless form of a function. If there is none, it ends the cell with the problem.
func Of(fullName, problem string) any {
	if !Has(fullName) {
		rt.Refuse(Refused, problem)
	}
	return substitutes[fullName]
}

// A description is a type that can be printed and compared. The real one would lead to a reflect.Value,
// and so past the rules of the language.
type description struct {
	reflect.Type // It is nil, so the other methods panic.
	real         reflect.Type
}

func describe(t reflect.Type) reflect.Type {
	if t == nil {
		return nil
	}
	return description{real: t}
}

func (d description) String() string     { return d.real.String() }
func (d description) Name() string       { return d.real.Name() }
func (d description) Kind() reflect.Kind { return d.real.Kind() }
func (d description) Elem() reflect.Type { return describe(d.real.Elem()) }
func (d description) Key() reflect.Type  { return describe(d.real.Key()) }
func (d description) PkgPath() string    { return d.real.PkgPath() }
func (d description) Size() uintptr      { return d.real.Size() }
func (d description) Len() int           { return d.real.Len() }
func (d description) NumField() int      { return d.real.NumField() }
func (d description) Comparable() bool   { return d.real.Comparable() }
