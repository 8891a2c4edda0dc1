package simt

import (
	"math"
	"unsafe"

	"github.com/gophernb/gophernb/stdlib/cache"
)

// An Array is words of four bytes in global or shared memory. It starts at the start of a segment, and in bank 0.
type Array struct {
	// Data holds the values. Outside kernels it is the host's view of the array.
	Data []float32

	name   string
	shared bool
}

// MaxArray is the most elements of an array, and MaxArrays the most arrays of a kernel.
const MaxArray, MaxArrays = 1 << 26, 64

// Global puts a slice into global memory. The values stay in data.
func Global(name string, data []float32) *Array { return &Array{Data: data, name: name} }

// Shared returns the block's array of this name in shared memory. It has n elements, which start as zeros.
func (t *Thread) Shared(name string, n int) *Array {
	l := t.launch
	for _, u := range l.arrays {
		if a := u.array; a.shared && a.name == name {
			if len(a.Data) != n {
				fail("thread %d wants %d elements of the shared array %s, which has %d", t.ID, n, name, len(a.Data))
			}
			return a
		}
	}
	if free := l.device.SharedBytes - l.SharedBytes; n < 0 || n > free/4 {
		fail("the shared array %s has %d elements, but the device's SharedBytes leave room for %d", name, n, free/4)
	}
	l.SharedBytes += 4 * n
	return l.adopt(&Array{Data: make([]float32, n), name: name, shared: true}).array
}

// A usage is what a launch knows about an array.
type usage struct {
	Traffic
	number   uint16
	array    *Array
	words    []word
	segments *cache.Region // of a global array
}

// A word remembers one load, one store and one atomic addition with which a later access might race.
type word [atomicAdd + 1]visit

// A visit is an access by a thread in a phase. Phases count from 1, and a new one starts at each barrier and block.
type visit struct{ thread, phase uint32 }

func (l *launch) usageOf(a *Array) *usage {
	for _, u := range l.arrays {
		if u.array == a {
			return u
		}
	}
	if a.shared {
		fail("the shared array %s belongs to another launch", a.name)
	}
	return l.adopt(a)
}

func (l *launch) adopt(a *Array) *usage {
	within("the length of "+a.name, len(a.Data), 0, MaxArray)
	if len(l.arrays) == MaxArrays {
		fail("%s is one more than the %d arrays that a kernel may use; call Global outside the kernel",
			a.name, MaxArrays)
	}
	for _, u := range l.arrays {
		if overlap(a.Data, u.array.Data) { // Races between the two arrays would go unseen.
			fail("the arrays %s and %s have the same memory; call Global once for it, outside the kernel",
				u.Name, a.name)
		}
	}
	u := &usage{
		Traffic: Traffic{Name: a.name, Shared: a.shared},
		number:  uint16(len(l.arrays)),
		array:   a,
		words:   make([]word, len(a.Data)),
	}
	if !a.shared {
		u.segments = l.caches.Region(a.name, ceilDiv(4*len(a.Data), l.device.Segment), l.device.Segment)
	}
	l.arrays = append(l.arrays, u)
	return u
}

// overlap reports whether two slices share memory. Either may be empty.
func overlap(a, b []float32) bool {
	i, j := uintptr(unsafe.Pointer(unsafe.SliceData(a))), uintptr(unsafe.Pointer(unsafe.SliceData(b)))
	return max(i, j) < min(i+4*uintptr(len(a)), j+4*uintptr(len(b)))
}

// checkRace panics if nothing orders this access after another thread's, and their order matters.
// Threads run in turn, so it is enough to remember the first access of each kind that is still unordered.
func (l *launch) checkRace(t *Thread, k kind, u *usage, i int, value float32) {
	w := &u.words[i]
	for other, v := range w {
		// Two loads commute, as do two atomic additions, and two stores of the same value.
		if kind(other) == k && (k != store || math.Float32bits(value) == math.Float32bits(u.array.Data[i])) {
			continue
		}
		if l.unordered(v) && int(v.thread) != t.ID {
			reason := "with no Sync between"
			if v.phase < l.firstPhase {
				reason = "in another block"
			}
			verbs := [...]string{load: "reads", store: "writes", atomicAdd: "adds to"}
			fail("data race: thread %d %s %s[%d], which thread %d %s %s",
				t.ID, verbs[k], u.Name, i, v.thread, verbs[other], reason)
		}
	}
	if !l.unordered(w[k]) {
		w[k] = visit{uint32(t.ID), l.phase}
	}
}

// unordered reports whether a visit was in this phase, or in an earlier block.
func (l *launch) unordered(v visit) bool {
	return v.phase == l.phase || v.phase != 0 && v.phase < l.firstPhase
}
