// Package origin collects what the results of a process follow from, besides its source:
// the seeds that it was given, and the sources of chance that no seed fixes.
//
// For example, a simulation calls Seeded(1), and a cell's call of time.Now leads to Note(Clock).
// An export then lists the seed, and says that the seed alone does not fix the result.
// A note never excuses an output from being compared; only the marks of package display do.
package origin

import (
	"strings"
	"sync/atomic"
)

// Sources is a set of things that results may depend on.
type Sources uint32

// The sources.
const (
	MathRand Sources = 1 << iota
	CryptoRand
	Clock
	// Machine stands for facts such as the number of cores.
	Machine
	// Shell stands for other programs.
	Shell
	// Seed is a generator with a seed. It is the only source that gives the same values in every run.
	Seed

	// Random holds the random generators that have no seed.
	Random = MathRand | CryptoRand
)

var sourceNames = []string{
	"the unseeded functions of math/rand", "crypto/rand",
	"the clock", "facts about the machine", "other programs", "a seed",
}

// String lists the sources in words, such as "crypto/rand and the clock".
func (s Sources) String() string {
	var names []string
	for i, name := range sourceNames {
		if s&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	if len(names) < 2 {
		return strings.Join(names, "")
	}
	last := len(names) - 1
	return strings.Join(names[:last], ", ") + " and " + names[last]
}

var noted atomic.Uint32

// Note records that the sources have been used. It is cheap, also when many goroutines call it.
func Note(s Sources) {
	if Sources(noted.Load())&s != s {
		noted.Or(uint32(s))
	}
}

// TakeSources returns the sources that have been used since its last call.
func TakeSources() Sources { return Sources(noted.Swap(0)) }
