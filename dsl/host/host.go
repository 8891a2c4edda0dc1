// Package host lists what this binary links for cells to use: the standard library, gophernb's stdlib,
// gonum's matrices and plots, and go-echarts.
//
// After a change to the exported names of stdlib or the prelude, run go generate ./dsl/host.
package host

import (
	"maps"
	"slices"
	"sync"
)

//go:generate go run ./gen

// symbols maps a package's exported names to its functions, to the addresses of its variables,
// and to nil pointers to its types. Constants and generics are not in it.
type symbols = map[string]any

var loaded sync.Map // path → symbols

func tableOf(path string) func() symbols {
	if table := standard[path]; table != nil {
		return table
	}
	return library[path]
}

// Has reports whether the package is linked.
func Has(path string) bool { return tableOf(path) != nil }

// Paths returns the import paths of the linked packages, in order.
var Paths = sync.OnceValue(func() []string {
	paths := slices.AppendSeq(slices.Collect(maps.Keys(standard)), maps.Keys(library))
	slices.Sort(paths)
	return paths
})

// Lookup returns a function, the address of a variable, a nil pointer to a type, or nil if the name is not linked.
func Lookup(path, name string) any {
	table, ok := loaded.Load(path)
	if !ok {
		if !Has(path) {
			return nil
		}
		table, _ = loaded.LoadOrStore(path, tableOf(path)())
	}
	return table.(symbols)[name]
}
