package host

import (
	"cmp"
	"go/types"
	"slices"

	"github.com/gophernb/gophernb/stdlib/psort"
)

// Sort returns the linked instance of a generic sort, by its full name, for elements of a common kind, or nil.
// Other instances run from source, which takes a build, or a hundred times as long where there is no compiler.
func Sort(name string, element types.BasicKind) any {
	switch element {
	case types.Int:
		return sorts[int]()[name]
	case types.Int64:
		return sorts[int64]()[name]
	case types.Float64:
		return sorts[float64]()[name]
	case types.String:
		return sorts[string]()[name]
	}
	return nil
}

// sorts has those that call nothing of the element's, and so serve any type that is declared as an E.
func sorts[E cmp.Ordered]() symbols {
	const path = "github.com/gophernb/gophernb/stdlib/psort."
	return symbols{
		"slices.Sort":        slices.Sort[[]E],
		path + "Quick":       psort.Quick[[]E],
		path + "Merge":       psort.Merge[[]E],
		path + "SerialQuick": psort.SerialQuick[E],
		path + "SerialMerge": psort.SerialMerge[E],
		path + "TaskQuick":   psort.TaskQuick[E],
		path + "TaskMerge":   psort.TaskMerge[E],
	}
}
