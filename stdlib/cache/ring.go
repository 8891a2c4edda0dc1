package cache

import "unsafe"

// A ring holds the ways of a cache, in circles. Each circle runs from its newest way to its oldest,
// so that turning it back by one makes the oldest the newest.
//
// Ways refer to each other by their offset in bytes. Indices, with their bounds checks and multiplications,
// would take half of the simulator's time.
// A ring never moves, and offsets come only from wayNumber, for ways that it has.
type ring struct{ ways unsafe.Pointer }

type offset uint32

type way struct {
	newer, older offset
	key          uint32 // of its line; 0, which belongs to no array, if it is empty
}

const waySize = offset(unsafe.Sizeof(way{}))

// The first two ways of a ring are in no circle, and stay empty. A line's place points at one of them
// to record why the line is absent: it was never loaded, or another core invalidated it.
const (
	unseen      offset = 0
	invalidated        = waySize
)

// wayNumber returns the offset of the i'th real way.
func wayNumber(i int) offset { return offset(2+i) * waySize }

func newRing(ways int) ring { return ring{unsafe.Pointer(&make([]way, 2+ways)[0])} }

func (r ring) at(i offset) *way { return (*way)(unsafe.Add(r.ways, i)) }

// unlink takes a way out of its circle.
func (r ring) unlink(i offset) {
	newer, older := r.at(i).newer, r.at(i).older
	r.at(newer).older, r.at(older).newer = older, newer
}

// link makes way i the oldest of the circle whose newest is head.
func (r ring) link(head, i offset) {
	oldest := r.at(head).newer
	w := r.at(i)
	w.newer, w.older = oldest, head
	r.at(oldest).older, r.at(head).newer = i, i
}

// start makes way i a circle of its own.
func (r ring) start(i offset) { *r.at(i) = way{newer: i, older: i} }
