package sim

import (
	"fmt"
	"go/token"
	"strings"
	"sync/atomic"
)

var typeLookup atomic.Pointer[func(name string) bool]

// SetTypeLookup is for a host that knows the program's types, as a notebook's evaluator does.
// The function reports whether any has the name. [Result.Count] and [OfType] then refuse a name that none has.
func SetTypeLookup(exists func(name string) bool) { typeLookup.Store(&exists) }

// checkTypeName returns an error if it is certain that no type has the name. That a name is close to
// another proves nothing: a run may send a Ping and no Pong.
func checkTypeName(function, name string) error {
	if exists := typeLookup.Load(); exists != nil && token.IsIdentifier(name) && !(*exists)(name) {
		return fmt.Errorf("%s(%q): no type has that name", function, name)
	}
	return nil
}

// checkSpelling panics if given is the name of a type but for its case, a package or a *.
func checkSpelling(function, given, name string) {
	if given != name && strings.EqualFold(given[strings.LastIndexAny(given, ".*")+1:], name) {
		panic(fmt.Errorf("sim: %s(%q): did you mean %q?", function, given, name))
	}
}
