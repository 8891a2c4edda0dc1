// Package list has the lists of immutable values, such as scenarios, which are built by chains of calls.
package list

import (
	"slices"
	"sync/atomic"
)

// A List never changes. Its zero value is empty.
type List[T any] struct {
	Items []T
	taken *int32 // set once a longer list uses the spare capacity of Items
}

// Plus returns a longer list. The first call on a list reuses its memory, and later calls copy it.
// So a chain of n calls takes O(n) time.
func (l List[T]) Plus(items ...T) List[T] {
	if l.taken == nil || !atomic.CompareAndSwapInt32(l.taken, 0, 1) {
		l.Items = slices.Clip(l.Items)
	}
	return List[T]{append(l.Items, items...), new(int32)}
}
