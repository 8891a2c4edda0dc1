package clock

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Vector is a vector clock, and also a reading of one: for each node, how many of its events are known.
// The zero value knows of none. Ids may be any numbers. Like a number, a Vector is copied by assignment.
//
// An event happened before another exactly if its vector is [Vector.Before] the other's.
// Each operation takes time in proportion to the nodes that are known.
//
// Source: Fidge, 1988; Mattern, 1989.
type Vector struct {
	counts []count // by id, with no zeros; never changed, so that copies can share them
}

type count struct{ id, events int }

// VectorOf returns the vector with these counts for the nodes 1, 2, 3 and so on. It panics if one is negative.
func VectorOf(counts ...int) Vector {
	var v Vector
	for i, events := range counts {
		if events < 0 {
			fail("VectorOf: the count of node %d is %d, which is negative", i+1, events)
		}
		if events > 0 {
			v.counts = append(v.counts, count{i + 1, events})
		}
	}
	return v
}

// At returns the number of known events of a node.
func (v Vector) At(id int) int {
	if i, found := v.find(id); found {
		return v.counts[i].events
	}
	return 0
}

func (v Vector) find(id int) (int, bool) { return slices.BinarySearchFunc(v.counts, id, byID) }

func byID(c count, id int) int { return cmp.Compare(c.id, id) }

// Tick counts an event of the node id, such as a send, and returns its stamp.
func (v *Vector) Tick(id int) Vector { return v.Receive(id, Vector{}) }

// Receive counts the receipt, at the node id, of a message with the given stamp, and returns the stamp of that event.
func (v *Vector) Receive(id int, stamp Vector) Vector {
	*v = v.Max(stamp)
	if i, found := v.find(id); found {
		v.counts[i].events++
	} else {
		v.counts = slices.Insert(v.counts, i, count{id, 1})
	}
	return *v
}

// Max returns the vector that has, for each node, the larger of the two counts.
func (v Vector) Max(w Vector) Vector {
	counts := make([]count, 0, max(len(v.counts), len(w.counts)))
	v.zip(w, func(id, a, b int) { counts = append(counts, count{id, max(a, b)}) })
	return Vector{counts}
}

// zip visits each node that either vector knows of.
func (v Vector) zip(w Vector, visit func(id, a, b int)) {
	for a, b := v.counts, w.counts; len(a)+len(b) > 0; {
		switch {
		case len(b) == 0 || len(a) > 0 && a[0].id < b[0].id:
			visit(a[0].id, a[0].events, 0)
			a = a[1:]
		case len(a) == 0 || b[0].id < a[0].id:
			visit(b[0].id, 0, b[0].events)
			b = b[1:]
		default:
			visit(a[0].id, a[0].events, b[0].events)
			a, b = a[1:], b[1:]
		}
	}
}

// An Order is how one event stands to another.
type Order int8

// The four orders.
const (
	Equal      Order = 0
	Before     Order = 1
	After      Order = 2
	Concurrent       = Before | After
)

func (o Order) String() string {
	return [...]string{"equal", "before", "after", "concurrent"}[o&Concurrent]
}

// Compare tells how the event stamped v stands to the one stamped w.
func (v Vector) Compare(w Vector) Order {
	order := Equal
	v.zip(w, func(_, a, b int) {
		if a < b {
			order |= Before
		} else if a > b {
			order |= After
		}
	})
	return order
}

// Before tells whether no count of v is above w's, and at least one is below.
func (v Vector) Before(w Vector) bool { return v.Compare(w) == Before }

// Concurrent tells whether each vector knows of an event that the other does not.
func (v Vector) Concurrent(w Vector) bool { return v.Compare(w) == Concurrent }

// String lists the counts that are not zero, as in {1:2 3:1}.
func (v Vector) String() string {
	parts := make([]string, len(v.counts))
	for i, c := range v.counts {
		parts[i] = fmt.Sprintf("%d:%d", c.id, c.events)
	}
	return "{" + strings.Join(parts, " ") + "}"
}
