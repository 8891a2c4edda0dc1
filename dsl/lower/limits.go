package lower

import (
	"fmt"
	"go/types"
	"reflect"

	"github.com/gophernb/gophernb/dsl/check"
)

// The limits on types. The first two are those of Go's compiler.
const (
	maxTypeSize    = 1 << 50
	maxChanElement = 1<<16 - 1
	// Go's linker takes variables up to 2 GB. A session's also stand for the local ones of main, so they may be larger.
	maxVariableSize = 64 << 30
	// Package reflect cannot make the type of a function with more parameters and results.
	maxParameters = 128
)

// A limitError is the panic that abandons a plan when a type is too large. The cell gets it as a compile error.
type limitError string

func exceed(format string, args ...any) { panic(limitError(fmt.Sprintf(format, args...))) }

func arrayOf(t *types.Array, elem reflect.Type) reflect.Type {
	if elem.Size() > 0 && uint64(t.Len()) > (maxTypeSize-1)/uint64(elem.Size()) {
		exceed("type %s larger than address space", check.TypeString(t))
	}
	return reflect.ArrayOf(int(t.Len()), elem)
}

func funcOf(in, out []reflect.Type, variadic bool) reflect.Type {
	if len(in)+len(out) > maxParameters {
		exceed("in a cell, a function can have at most %d parameters and results: pass a struct", maxParameters)
	}
	return reflect.FuncOf(in, out, variadic)
}
