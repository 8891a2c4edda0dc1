package layout

import (
	"context"
	"iter"
	"reflect"
	"strings"
	"unsafe"
)

// ContextKeys iterates over the keys of the values that a context holds, and of those that it is made from.
func ContextKeys(ctx any) iter.Seq[*Interface] {
	return func(yield func(*Interface) bool) {
		for v := reflect.Indirect(reflect.ValueOf(ctx)); v.Kind() == reflect.Struct; v = parentContext(v) {
			if v.Type().String() == "context.valueCtx" && !yield(InterfaceIn(v.FieldByName("key"))) {
				return
			}
		}
	}
}

// parentContext returns the context that v is made from: its first field, if that is a context.
func parentContext(v reflect.Value) reflect.Value {
	contextType := reflect.TypeFor[context.Context]()
	switch {
	case v.NumField() == 0:
	case v.Field(0).Type() == contextType:
		return reflect.Indirect(v.Field(0).Elem())
	case reflect.PointerTo(v.Field(0).Type()).Implements(contextType):
		return v.Field(0)
	}
	return reflect.Value{}
}

// InterfaceIn returns the address of the interface that v stands for. The kind of v must be Interface.
func InterfaceIn(v reflect.Value) *Interface {
	return (*Interface)((*Interface)(unsafe.Pointer(&v)).Data)
}

// PointerInAtomic returns *T if the struct type t is atomic.Pointer[T], which has the same layout, and otherwise nil.
func PointerInAtomic(t reflect.Type) reflect.Type {
	if t.PkgPath() == "sync/atomic" && strings.HasPrefix(t.Name(), "Pointer[") {
		return t.Field(0).Type.Elem() // The first field is a [0]*T.
	}
	return nil
}
