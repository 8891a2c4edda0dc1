// Package host lists what this binary links for cells to use: the standard library, gophernb's stdlib,
// gonum's matrices and plots, go-echarts, and the system calls of golang.org/x/sys.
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

var tables = []map[string]func() symbols{standard, system, library}

var loaded sync.Map // path → symbols

func tableOf(path string) func() symbols {
	for _, table := range tables {
		if table[path] != nil {
			return table[path]
		}
	}
	return nil
}

// Has reports whether the package is linked.
func Has(path string) bool { return tableOf(path) != nil }

// Paths returns the import paths of the linked packages, in order.
var Paths = sync.OnceValue(func() []string {
	var paths []string
	for _, table := range tables {
		paths = slices.AppendSeq(paths, maps.Keys(table))
	}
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
