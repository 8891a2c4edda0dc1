// Package check type-checks cells, and keeps the declarations that they have made.
//
// Each cell is a new package, with the same path as all others. Earlier declarations are put straight into the scopes
// of its files. Those that the cell affects "follow" it: they are checked again as part of it, from their syntax or,
// for a variable, from its type. A declaration that no longer compiles stays in the scope with its problem, and is
// tried again when what it needs changes.
package check

import (
	"go/ast"
	"go/types"
	"iter"
	"maps"
	"strings"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/cell"
)

// A Kind says what a [Decl] declares.
type Kind int

// The kinds of declaration.
const (
	Import Kind = iota
	Const
	Type
	Func
	Method
	Var
)

// A Decl is the current meaning of one name. A method's name is "Type.method".
// A Decl does not change once it is in a scope.
type Decl struct {
	Name string
	Kind Kind
	Cell string // where it was declared
	// Object is nil if the problem is with more than a function's body.
	// For an import it is a package name or, after a dot import, a member of the package.
	Object types.Object
	// Problem says why the name cannot be used.
	Problem string
	// Syntax is nil for imports and variables. A constant is taken out of its group,
	// and Iota is the place that it had there.
	Syntax ast.Decl
	Iota   int
	// Unit is kept for generic declarations, which later cells instantiate.
	Unit *Unit

	cause   string                  // the error behind Problem
	uses    map[string]bool         // names in the scope that it depends on
	outside map[string]types.Object // what its other names meant: packages, built-ins, the prelude
	// A variable has these even with a problem, unless its value is lost.
	varType   types.Type
	varLayout string
}

// Outside iterates over the names in d that mean a package, a built-in or part of the prelude.
func (d *Decl) Outside() iter.Seq2[string, types.Object] { return maps.All(d.outside) }

// Uses iterates over the names in the scope that d depends on.
func (d *Decl) Uses() iter.Seq[string] { return maps.Keys(d.uses) }

// IsLost reports whether d is a variable whose value is gone for good.
func (d *Decl) IsLost() bool { return d.Kind == Var && d.varType == nil }

// A Unit is a type-checked package.
type Unit struct {
	Pkg   *types.Package
	Files []*ast.File
	Info  *types.Info
	// Supplied has, by name, the func values of the functions without a body,
	// and the addresses of the variables whose memory exists already.
	Supplied map[string]unsafe.Pointer
}

// A Scope is what the cells so far have declared.
type Scope struct {
	files      *cell.Files
	importer   types.Importer
	decls      map[string]*Decl
	dependents map[string]map[string]bool // the inverse of Decl.uses
	reloaded   map[string]*types.Package  // the latest version of each package that has had several
}

// NewScope returns an empty scope.
func NewScope(files *cell.Files, importer types.Importer) *Scope {
	return &Scope{files, importer, map[string]*Decl{}, map[string]map[string]bool{}, map[string]*types.Package{}}
}

// Lookup returns the declaration of a name, or nil.
func (s *Scope) Lookup(name string) *Decl { return s.decls[name] }

// Decls iterates over all declarations, in no order.
func (s *Scope) Decls() iter.Seq[*Decl] { return maps.Values(s.decls) }

// A Change is what a cell does to a scope.
type Change struct {
	Cell string
	Unit *Unit
	// Declared has the cell's own declarations, Followed the earlier ones that were checked again,
	// and Removed the names that are gone.
	Declared, Followed []*Decl
	Removed            []string

	// Reset are the variables that start again from zero.
	// The package's initializer runs next, and then Entry, if there is one.
	Reset []*types.Var
	Entry *types.Func
	// Initialized are the variables that the initializer sets.
	Initialized []string
	// Unset lists, for each call of [HookReached] in turn, the new variables that have no value before it.
	Unset [][]string
	// Shown describes the values of the last expression.
	Shown Shown
	// Warnings are the mistakes for which Go would refuse a file, but which do not stop a cell.
	Warnings []cell.Error
}

// Commit applies a change.
func (s *Scope) Commit(c *Change) {
	for _, name := range c.Removed {
		s.remove(name)
	}
	for _, list := range [][]*Decl{c.Followed, c.Declared} {
		for _, d := range list {
			s.remove(d.Name)
			s.decls[d.Name] = d
			for name := range d.uses {
				if s.dependents[name] == nil {
					s.dependents[name] = map[string]bool{}
				}
				s.dependents[name][d.Name] = true
			}
		}
	}
}

func (s *Scope) remove(name string) {
	if d := s.decls[name]; d != nil {
		for used := range d.uses {
			delete(s.dependents[used], name)
		}
		delete(s.decls, name)
	}
}

// receiverOf returns the type in a method's name, or "".
func receiverOf(name string) string {
	receiver, _, ok := strings.Cut(name, ".")
	if !ok {
		return ""
	}
	return receiver
}
