// Package sweep runs protocols over many sizes and seeds, on all cores, and charts how their cost grows.
//
//	sweep.Over(sweep.Doubling(8, 1024)).On(sim.RandomRing).Seeds(20).Compare(election.LCR, election.HS)
//
// [Vary] does the same for any other parameter. The numbers do not depend on the number of cores.
package sweep

import (
	"fmt"
	"slices"

	"github.com/gophernb/gophernb/stdlib/sim"
)

// MaxRuns is the most runs that one sweep makes.
const MaxRuns = 10_000_000

// A Plan says what to run. It is immutable: each method returns a changed copy, or panics if its argument is invalid.
type Plan struct {
	study    Study
	scenario func(n int) sim.Scenario
	names    []string
}

// Doubling returns from, 2·from, 4·from and so on, as far as they are at most to.
func Doubling(from, to int) []int {
	if from < 1 || to < from {
		fail("Doubling(%d, %d): the sizes need 1 ≤ from ≤ to", from, to)
	}
	sizes := []int{from}
	for n := from; n <= to/2; n *= 2 {
		sizes = append(sizes, 2*n)
	}
	return sizes
}

// Over starts a plan for the given sizes, on random rings, with one seed.
func Over(sizes []int) Plan {
	if len(sizes) == 0 {
		fail("there are no sizes")
	}
	var xs []float64
	for _, n := range sizes {
		if n < 1 {
			fail("the size %d is less than 1", n)
		}
		xs = append(xs, float64(n))
	}
	return Plan{study: Vary(size, xs...), scenario: sim.RandomRing}
}

// On sets the function that makes the scenario of each size. It is called once a size, and the sweep sets the seed.
func (p Plan) On(scenario func(n int) sim.Scenario) Plan {
	if scenario == nil {
		fail("On: the function is nil")
	}
	p.scenario = scenario
	return p
}

// Seeds has each protocol run at each size with the seeds 1 to n.
func (p Plan) Seeds(n int) Plan {
	p.study = p.study.Seeds(n)
	return p
}

// Named names the series, in the order of the protocols. One without a name has that of [sim.Protocol.Name].
func (p Plan) Named(names ...string) Plan {
	p.names = slices.Clone(names)
	return p
}

// Check is [Study.Check].
func (p Plan) Check(check func(*sim.Result) error) Plan {
	p.study = p.study.Check(check)
	return p
}

// Measure is [Study.Measure].
func (p Plan) Measure(name string, of func(*sim.Result) float64) Plan {
	p.study = p.study.Measure(name, of)
	return p
}

// Parallel is [Study.Parallel].
func (p Plan) Parallel() Plan {
	p.study = p.study.Parallel()
	return p
}

// Compare makes the runs, a series for each protocol.
// If any fails, Compare panics with the error of the first, which names its size and seed.
func (p Plan) Compare(protocols ...sim.Protocol) Results {
	switch {
	case p.study.xs == nil:
		fail("there are no sizes; a plan starts with Over")
	case len(protocols) == 0:
		fail("Compare needs a protocol")
	case len(p.names) > len(protocols):
		fail("there are %d names for %d protocols", len(p.names), len(protocols))
	}
	scenarios := map[float64]sim.Scenario{}
	study := p.study
	for i, protocol := range protocols {
		if protocol == nil {
			fail("protocol %d is nil", i+1)
		}
		name := ""
		if i < len(p.names) {
			name = p.names[i]
		}
		if name == "" {
			name = protocol.Name()
		}
		study = study.Series(name, func(n float64) (sim.Scenario, sim.Protocol) {
			if i == 0 {
				scenarios[n] = p.scenario(int(n))
			}
			return scenarios[n], protocol
		})
	}
	return study.Run()
}

func fail(format string, args ...any) { panic(fmt.Errorf("sweep: "+format, args...)) }
