package revision

import (
	"unsafe"

	"github.com/gophernb/gophernb/dsl/layout"
)

// RenewContext returns key renewed, and renews the keys along a context, which compares them with Go's own ==.
func RenewContext(ctx any, key layout.Interface) layout.Interface {
	if !Any.Load() || key.Tab == nil || !suspect(key.Tab).Load() {
		return key
	}
	var shallow *Reader
	for key := range layout.ContextKeys(ctx) {
		shallow.RenewAll(unsafe.Slice(key, 1))
	}
	return Renew(key, layout.Word(anyType))
}
