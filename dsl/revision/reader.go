package revision

import (
	"reflect"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/layout"
)

// A Reader describes how some library functions search an argument for values with methods.
// For example, fmt.Print looks for String methods in the elements of a []any.
//
// Just before such a call, the argument is renewed as deep as the function will read it, and no deeper.
// So the renewal takes no longer than the call, and touches no memory that the call would not.
// A nil Reader stands for a function that looks only at the argument itself.
type Reader struct {
	followsPointers bool // if not, it follows only a pointer that is the argument itself
	readsPrivate    bool // it reads unexported fields
	readsMaps       bool
	// methods are those with which a value does the work itself, so that the reader does not look inside it.
	methods []string

	verdicts sync.Map // reflect.Type → the result of enters
}

var (
	// Printer describes package fmt.
	Printer = &Reader{readsMaps: true, methods: []string{"Format", "Error", "String"}}

	encoder = &Reader{followsPointers: true, readsMaps: true, methods: []string{
		"MarshalJSON", "MarshalXML", "MarshalText", "MarshalBinary", "GobEncode", "LogValue",
	}}
	unwrapper = &Reader{followsPointers: true, readsPrivate: true}
	comparer  = &Reader{followsPointers: true, readsPrivate: true, readsMaps: true}
)

// ReaderOf returns the reader for a parameter of a function of the standard library, or nil.
func ReaderOf(pkgPath, function string, parameter reflect.Type) *Reader {
	switch {
	case pkgPath == "errors" && function != "Join" && function != "Unwrap":
		return unwrapper
	case parameter != anyType:
		return nil
	case pkgPath == "reflect" && function == "DeepEqual":
		return comparer
	case strings.HasPrefix(pkgPath, "encoding/"):
		return encoder
	}
	switch pkgPath {
	case "fmt", "log", "testing":
		return Printer
	case "log/slog", "text/template", "html/template", "net/rpc":
		return encoder
	}
	return nil
}

// enters reports whether the reader looks inside a value of type t.
func (r *Reader) enters(t reflect.Type) bool {
	if t.Kind() == reflect.Interface {
		return true
	}
	verdict, ok := r.verdicts.Load(t)
	if !ok {
		receiver := t
		if r.followsPointers && t.Kind() != reflect.Pointer { // An encoder takes the address where it can.
			receiver = reflect.PointerTo(t)
		}
		doesItself := slices.ContainsFunc(r.methods, func(name string) bool {
			_, has := receiver.MethodByName(name)
			return has
		})
		verdict, _ = r.verdicts.LoadOrStore(t, !doesItself)
	}
	return verdict.(bool)
}

func (r *Reader) reads(f reflect.StructField) bool {
	isOmitted := r == encoder && strings.Contains(string(f.Tag), `:"-"`)
	return r.readsPrivate || (f.IsExported() || f.Anonymous) && !isOmitted
}

// Renew is the function [Renew], and also renews what the reader will find in x.
func (r *Reader) Renew(x layout.Interface, iface unsafe.Pointer) layout.Interface {
	if !Any.Load() || x.Tab == nil {
		return x
	}
	x = Renew(x, iface)
	if r != nil {
		r.renewInside(layout.TypeAt(layout.DynamicType(x.Tab, iface)), x.Data)
	}
	return x
}

// renewInside renews what an interface with this type and data word leads to.
func (r *Reader) renewInside(held reflect.Type, data unsafe.Pointer) {
	w := walk{reader: r, inMaps: r.readsMaps}
	switch {
	case held == reflectType || !w.enters(held):
	case held.Kind() == reflect.Pointer:
		w.reach(held.Elem(), data, 1)
	case layout.IsDirect(held):
		w.visit(held, unsafe.Pointer(new(data)))
	default:
		w.visit(held, data)
	}
	w.finish()
}

// RenewAll is [Reader.Renew] for the elements of a []any.
func (r *Reader) RenewAll(list []layout.Interface) {
	if !Any.Load() {
		return
	}
	for i, x := range list {
		if renewed := r.Renew(x, layout.Word(anyType)); renewed != x {
			list[i].Tab = renewed.Tab
		}
	}
}

// RenewValue renews the interface that v stands for, if it does stand for one, before v.Elem() opens it.
func RenewValue(v reflect.Value) {
	if Any.Load() && v.Kind() == reflect.Interface {
		x := layout.InterfaceIn(v)
		if renewed := Renew(*x, layout.Word(v.Type())); renewed != *x {
			x.Tab = renewed.Tab
		}
	}
}
