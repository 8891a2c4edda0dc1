package layout

import (
	"context"
	"iter"
	"net/rpc"
	"os"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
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

// Services returns the map in which an RPC server keeps its services by name. Package rpc has no way to remove one.
func Services(server *rpc.Server) *sync.Map { return privateField[sync.Map](server, "serviceMap") }

// IsBeingRead reports whether a goroutine is inside f.Read. No system call tells that a pipe has a waiting reader,
// so this looks at the read lock that package os keeps for each file.
func IsBeingRead(f *os.File) bool {
	const readLocked = 1 << 1 // mutexRLock in internal/poll
	return atomic.LoadUint64(fileLocks(f))&readLocked != 0
}

func fileLocks(f *os.File) *uint64 { return privateField[uint64](f, "pfd", "fdmu", "state") }

// privateField returns the address of a field, by its path from the struct that p points to.
// It returns nil if there is no such field with the size of a T.
func privateField[T any](p any, path ...string) *T {
	v := reflect.ValueOf(p).Elem()
	for _, name := range path {
		if v.Kind() != reflect.Struct {
			return nil
		}
		v = v.FieldByName(name)
	}
	if !v.IsValid() || v.Type().Size() != reflect.TypeFor[T]().Size() {
		return nil
	}
	return (*T)(v.Addr().UnsafePointer())
}
