package revision

import (
	"context"
	"reflect"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/layout"
)

// RenewContext returns key renewed, and renews the keys along a context, which compares them with Go's own ==.
func RenewContext(ctx any, key layout.Interface) layout.Interface {
	if !Any.Load() || key.Tab == nil || !suspect(key.Tab).Load() {
		return key
	}
	for v := reflect.Indirect(reflect.ValueOf(ctx)); v.Kind() == reflect.Struct; v = parent(v) {
		if v.Type().String() == "context.valueCtx" {
			RenewAll(unsafe.Slice((*layout.Interface)(v.FieldByName("key").Addr().UnsafePointer()), 1))
		}
	}
	return Renew(key, layout.Word(anyType))
}

// parent returns the context that v is made from: its first field, if that is one.
func parent(v reflect.Value) reflect.Value {
	switch {
	case v.NumField() == 0:
	case v.Field(0).Type() == contextType:
		return reflect.Indirect(v.Field(0).Elem())
	case reflect.PointerTo(v.Field(0).Type()).Implements(contextType):
		return v.Field(0)
	}
	return reflect.Value{}
}

var contextType = reflect.TypeFor[context.Context]()
