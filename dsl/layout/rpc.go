package layout

import (
	"net/rpc"
	"reflect"
	"sync"
)

// Services returns the map in which an RPC server keeps its services by name. Package rpc has no way to remove one.
// If a release of Go keeps them otherwise, the map is an empty one of its own.
func Services(server *rpc.Server) *sync.Map {
	field := reflect.ValueOf(server).Elem().FieldByName("serviceMap")
	if !field.IsValid() || field.Type() != reflect.TypeFor[sync.Map]() {
		return new(sync.Map)
	}
	return (*sync.Map)(field.Addr().UnsafePointer())
}
