package rt

import (
	"path"
	"reflect"
	"runtime"

	"github.com/gophernb/gophernb/stdlib/interrupt"
)

// Tracebacks and the deadlock detector recognize gophernb's own code on a stack by the names of its functions.

// These begin the names of the functions of this package, of the language, and of the library.
var (
	packagePrefix = reflect.TypeFor[Group]().PkgPath() + "."
	dslPrefix     = path.Dir(packagePrefix)
	stdlibPrefix  = path.Dir(dslPrefix) + "/stdlib/"
)

// These names are taken from the functions themselves, so they follow when one is renamed or moved.
var interpretName, offeredName, rethrowName, startName, selectName, tryName string

func init() {
	nameOf := func(fn any) string { return runtime.FuncForPC(reflect.ValueOf(fn).Pointer()).Name() }
	interpretName = nameOf((*Goroutine).Interpret)
	offeredName = nameOf((*Goroutine).tryOffered)
	rethrowName = nameOf((*Goroutine).Rethrow)
	startName = nameOf((*Group).start)
	selectName = nameOf(Select)
	tryName = nameOf(interrupt.Try)
}
