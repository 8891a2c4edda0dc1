package host

import (
	"go/types"
)

// Sort returns the linked instance of a generic sort, by its full name, for elements of a common kind, or nil.
// Other instances run from source, which takes a build, or a hundred times as long where there is no compiler.
func Sort(name string, kind types.BasicKind) any {
	switch kind {
	case types.Int:
		return sortOf[int](name)
	case types.Int64:
		return sortOf[int64](name)
	case types.Float64:
		return sortOf[float64](name)
	case types.String:
		return sortOf[string](name)
	}
	return nil
}

// An element is what the linked sorts take. They call none of its methods, so they serve any type declared as one.
type element interface{ int | int64 | float64 | string }

func sortOf[E element](name string) any {
	if sort := standardSorts[E]()[name]; sort != nil {
		return sort
	}
	return librarySorts[E]()[name]
}
