package dsl

import (
	"go/types"
	"sync"

	"github.com/gophernb/gophernb/dsl/check"
)

// typeNames holds the names of all types that a session's code can use: its own, including local ones,
// and those of the packages that it imports.
type typeNames struct {
	mu       sync.Mutex
	declared map[string]bool
	packages map[*types.Package]bool
}

func (n *typeNames) clear() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.declared = map[string]bool{}
	n.packages = map[*types.Package]bool{}
}

func (n *typeNames) add(u *check.Unit) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, obj := range u.Info.Defs {
		if _, isType := obj.(*types.TypeName); isType {
			n.declared[obj.Name()] = true
		}
	}
	for _, obj := range u.Info.Uses {
		if name, ok := obj.(*types.PkgName); ok {
			n.addPackage(name.Imported())
		}
	}
	for _, pkg := range u.Pkg.Imports() {
		n.addPackage(pkg)
	}
}

func (n *typeNames) addPackage(pkg *types.Package) {
	if !n.packages[pkg] {
		n.packages[pkg] = true
		for _, imported := range pkg.Imports() {
			n.addPackage(imported)
		}
	}
}

func (n *typeNames) has(name string) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.declared[name] || types.Universe.Lookup(name) != nil {
		return true
	}
	for pkg := range n.packages {
		if _, isType := pkg.Scope().Lookup(name).(*types.TypeName); isType {
			return true
		}
	}
	return false
}
