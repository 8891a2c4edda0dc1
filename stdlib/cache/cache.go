// Package cache simulates a memory hierarchy, exactly and repeatably. Ordinary loops over traced arrays drive it:
//
//	m := cache.New()
//	a := m.Matrix("a", 1024, 1024)
//	for j := range 1024 {
//		for i := range 1024 {
//			sum += a.At(i, j)
//		}
//	}
//	m.Report() // hits and misses, by level and by cause
//
// A [Hierarchy] describes a [Machine], whose memory holds [Array]s, [Matrix]es, [Slice]s of any type,
// and bare [Region]s.
// [Machine.Parallel] runs code on several cores, whose private caches MESI keeps coherent.
//
// An access tries each level in turn, and every level that misses takes the line in, for writes as for reads.
// It costs the latency of the level that has the line. Levels evict independently, write-backs are free,
// and nothing is prefetched or overlapped.
//
// A mistake, such as an impossible geometry or an index out of range, causes a panic with an error that names it.
package cache

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
)

// Units of size.
const (
	KB = 1 << 10
	MB = 1 << 20
)

// The limits of a machine.
const (
	MaxCores  = 64
	MaxLevels = 4
	// MaxLines bounds the lines of all arrays, and those of all caches. A line counts once for each core.
	MaxLines = 1 << 24
)

// A Level is one level of caches.
type Level struct {
	// Size and Line are in bytes. Line is a power of two, and 64 by default.
	Size, Line int
	// Ways is the associativity: 1 is direct-mapped, and 0 fully associative.
	Ways int
	// Latency is the whole cost of an access that hits here, in cycles.
	// The default is 4 for L1, 12 for L2, 35 for L3 and 70 for L4.
	Latency     int
	Replacement Policy
	// Shared makes one cache for all cores. Otherwise each has its own.
	Shared bool
}

// A Policy chooses the line that leaves a full set.
type Policy int

// The policies.
const (
	LRU    Policy = iota // the least recently used
	FIFO                 // the one that came first
	Random               // any, but the same in every run
)

// A Hierarchy describes a machine. A field that is zero has the value of [Default].
type Hierarchy struct {
	Cores  int
	Levels []Level // from L1 outwards
	// Memory is the cost in cycles of an access that misses everywhere.
	Memory int
	// GHz turns cycles into time.
	GHz float64
}

// Default returns a typical desktop's hierarchy, with one core. Its memory is 100 ns away.
func Default() Hierarchy {
	return Hierarchy{Cores: 1, Memory: 300, GHz: 3, Levels: []Level{
		{Size: 32 * KB, Line: 64, Ways: 8, Latency: 4},
		{Size: 256 * KB, Line: 64, Ways: 8, Latency: 12},
		{Size: 16 * MB, Line: 64, Ways: 16, Latency: 35, Shared: true},
	}}
}

// New returns a machine with one core and these levels, or with those of [Default].
func New(levels ...Level) *Machine { return Hierarchy{Levels: levels}.New() }

// Multicore is [New] with several cores.
func Multicore(cores int, levels ...Level) *Machine {
	within("the number of cores", cores, 1, MaxCores)
	return Hierarchy{Cores: cores, Levels: levels}.New()
}

func fail(format string, args ...any) { panic(fmt.Errorf("cache: "+format, args...)) }

func within(name string, value, least, most int) {
	if value < least || value > most {
		fail("%s is %d, but must be from %d to %d", name, value, least, most)
	}
}

func levelName(i int) string { return fmt.Sprint("L", i+1) }

// complete returns h with its defaults filled in, or panics if it cannot be built.
func (h Hierarchy) complete() Hierarchy {
	usual := Default()
	h.Cores = cmp.Or(h.Cores, usual.Cores)
	h.Memory = cmp.Or(h.Memory, usual.Memory)
	h.GHz = cmp.Or(h.GHz, usual.GHz)
	h.Levels = slices.Clone(h.Levels)
	if len(h.Levels) == 0 {
		h.Levels = usual.Levels
	}
	within("Cores", h.Cores, 1, MaxCores)
	within("the number of Levels", len(h.Levels), 1, MaxLevels)
	within("Memory", h.Memory, 1, 1e6)
	if !(h.GHz > 0) {
		fail("GHz is %v, but must be positive", h.GHz)
	}
	lines := 0
	for i := range h.Levels {
		l, name := &h.Levels[i], levelName(i)
		l.complete(name, [MaxLevels]int{4, 12, 35, 70}[i])
		if l.Shared {
			lines += l.Size / l.Line
		} else {
			lines += l.Size / l.Line * h.Cores
		}
		switch inner := h.Levels[max(0, i-1)]; {
		case lines > MaxLines:
			fail("%s's Size brings the caches to %d lines, and the limit is %d", name, lines, MaxLines)
		case l.Line < inner.Line:
			fail("%s's Line is %d, but cannot be shorter than the %d of %s", name, l.Line, inner.Line, levelName(i-1))
		case inner.Shared && !l.Shared:
			fail("%s must be Shared, because %s is", name, levelName(i-1))
		case h.Cores > 1 && !l.Shared && l.Line != inner.Line:
			fail("%s's Line is %d, but with several cores all private levels need L1's %d", name, l.Line, inner.Line)
		}
	}
	return h
}

func (l *Level) complete(name string, latency int) {
	l.Line, l.Latency = cmp.Or(l.Line, 64), cmp.Or(l.Latency, latency)
	if l.Line < 8 || l.Line > pageSize || bits.OnesCount(uint(l.Line)) != 1 {
		fail("%s's Line is %d, but must be a power of two from 8 to %d", name, l.Line, pageSize)
	}
	if l.Size < l.Line || l.Size%l.Line != 0 {
		fail("%s's Size is %d, but must be a positive multiple of its Line, %d", name, l.Size, l.Line)
	}
	lines := l.Size / l.Line
	l.Ways = cmp.Or(l.Ways, lines)
	if l.Ways < 0 || lines%l.Ways != 0 {
		fail("%s's Ways is %d, but must divide its %d lines into equal sets", name, l.Ways, lines)
	}
	within(name+"'s Latency", l.Latency, 1, 1e6)
	within(name+"'s Replacement", int(l.Replacement), int(LRU), int(Random))
}
