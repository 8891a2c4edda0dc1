// Package origin collects what the results of a process follow from, besides its source:
// the seeds that it was given, and the sources of chance that no seed fixes.
//
// For example, a simulation calls Seeded(1), and a cell's call of time.Now leads to Note(Clock).
// An export then lists the seed, and says that the seed alone does not fix the result.
// A note never excuses an output from being compared; only the marks of package display do.
package origin

import (
	"reflect"
	"runtime"
	"slices"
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

var (
	noted, notedInSimulation atomic.Uint32
	simulations              atomic.Int32 // How many calls of Simulate are under way.
)

// Note records that the sources have been used. It is cheap, also when many goroutines call it.
func Note(s Sources) {
	if Sources(noted.Load())&s != s {
		noted.Or(uint32(s))
	}
	isNews := s != Seed && simulations.Load() > 0 && Sources(notedInSimulation.Load())&s != s
	if isNews && isSimulating() {
		notedInSimulation.Or(uint32(s))
	}
}

// Simulate calls a run that its seed is meant to fix. That lets [TakeSources] tell a handler which reads the clock
// from a cell which times the whole run.
//
//go:noinline
func Simulate(run func()) {
	simulations.Add(1)
	defer simulations.Add(-1)
	run()
}

// isSimulating reports whether the calling goroutine is inside [Simulate].
func isSimulating() bool {
	entry := reflect.ValueOf(Simulate).Pointer()
	var callers [256]uintptr
	return slices.ContainsFunc(callers[:runtime.Callers(0, callers[:])], func(pc uintptr) bool {
		return runtime.FuncForPC(pc).Entry() == entry
	})
}

// TakeSources returns the sources that have been used since its last call, and those of them that simulations used.
func TakeSources() (all, inSimulation Sources) {
	return Sources(noted.Swap(0)), Sources(notedInSimulation.Swap(0))
}
