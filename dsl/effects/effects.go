// Package effects says what each name of a linked library does, for the parts of gophernb that cannot see its code.
//
// For example, Of("time.Now") is [Clock]. So the grader does not let a submission read the real clock, and a sweep does
// not overlap the runs of a protocol that does.
//
// The effects of Go's library and of other modules are stated once, in statements.txt. Those of gophernb's own library
// are worked out from its source. The command "go generate ./dsl/host" writes both into tables, and fails if
// a name has no effects stated or a statement matches no name.
package effects

import (
	"go/types"
	"slices"
	"strings"
)

// A Set holds effects and traits. The empty set describes a function that touches nothing but its arguments.
type Set uint32

// The effects say what a function may touch besides its arguments. A function that returns a value
// has the effects of that value's methods too.
const (
	// Waits means that it blocks on other goroutines, wakes them or starts them.
	Waits Set = 1 << iota
	// Unordered means that it goes through a map, whose order varies.
	Unordered
	// Console means that it uses the standard input, output or error, shows a value, or exits.
	Console
	// Shared means that it uses a variable of the process that can change.
	Shared
	// Clock means that it reads the real time or waits for it.
	Clock
	// Random means that it draws random numbers which no seed fixes.
	Random
	// Machine means that it tells of the machine or of this process, as the number of cores does.
	Machine
	// Reflects means that it gives access to values past the rules of the language.
	Reflects
	// System means that it reaches files, the environment, the network or other processes.
	System

	// The traits are further facts about a name.

	// OnlyReads means that the function neither changes nor keeps its arguments,
	// and that its results share nothing with them.
	OnlyReads
	// ForSubmissions means that a submission to a lab may use the name, whatever its effects.
	ForSubmissions
	// Inexact means that the function would describe gophernb's code in place of a cell's, so cells cannot call it.
	Inexact
	// LinkedSort means that the generic sort is linked for common elements, because it calls none of their methods.
	LinkedSort
	// Varies means that the function's results differ from run to run,
	// so a run that calls it is not fixed by its seeds.
	Varies
	// LeavesSimulation means that the function would reach a real socket or process, or wait for a real goroutine.
	// A simulated process can call it only if its network stack has a substitute.
	LeavesSimulation
	// Observable means that observed code runs the function from its source.
	Observable
	// Scheduled means that observed code calls the function as it is, because the function gives its tasks to the
	// host's scheduler and touches none of the caller's memory.
	Scheduled
)

// Any holds every effect and no trait. It is what a name that is not in the table may do.
const Any = Waits | Unordered | Console | Shared | Clock | Random | Machine | Reflects | System

// Has reports whether s has at least one member of other.
func (s Set) Has(other Set) bool { return s&other != 0 }

// A row gives the names of one package that have the same set. A space stands before and after each name.
type row struct {
	path  string
	set   Set
	names string
}

// Of returns the effects of a name that is written as go/types and go/ssa write it,
// such as "math/rand.Intn", "os.Args" or "(*sync.Mutex).Lock".
func Of(fullName string) Set {
	path, name := Split(fullName)
	name = " " + name + " "
	for _, table := range [][]row{library, standard} {
		for _, r := range table {
			if r.path == path && strings.Contains(r.names, name) {
				return r.set
			}
		}
	}
	return Any
}

// OfAny is [Of] for a name that may be private, such as a method that is reached through an interface.
// Such a name may have any effect of its package, unless it only describes an error.
func OfAny(fullName string) Set {
	path, name := Split(fullName)
	if strings.HasSuffix(name, ".Error") || strings.HasSuffix(name, ".Unwrap") {
		return 0
	}
	if set := Of(fullName); set != Any {
		return set
	}
	path = strings.Replace(path, "crypto/internal/fips140/", "crypto/", 1) // where the hashes' types really are
	var union Set
	isListed := false
	for _, r := range standard {
		if r.path == path {
			union |= r.set
			isListed = true
		}
	}
	if !isListed {
		return Any
	}
	return union & (Any | Observable)
}

// IsStandard reports whether a package is one of the standard packages whose effects are known.
func IsStandard(path string) bool {
	return slices.ContainsFunc(standard, func(r row) bool { return r.path == path })
}

// OfObject is [Of] for a method, or for a name at the top level of a package.
func OfObject(obj types.Object) Set { return Of(FullName(obj)) }

// FullName returns the name by which [Of] knows an object.
func FullName(obj types.Object) string {
	if fn, ok := obj.(*types.Func); ok {
		return fn.Origin().FullName()
	}
	return obj.Pkg().Path() + "." + obj.Name()
}

// Split turns a full name such as "(*sync/atomic.Pointer[T]).Load" into "sync/atomic" and "Pointer.Load".
func Split(fullName string) (path, name string) {
	method := ""
	if strings.HasPrefix(fullName, "(") {
		end := strings.LastIndex(fullName, ")")
		method = fullName[end+1:]
		fullName = strings.TrimPrefix(fullName[1:end], "*")
	}
	fullName, _, _ = strings.Cut(fullName, "[")
	dot := strings.LastIndex(fullName, ".")
	return fullName[:max(dot, 0)], fullName[dot+1:] + method
}
