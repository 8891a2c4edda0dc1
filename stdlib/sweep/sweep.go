// Package sweep runs protocols over many sizes and seeds, on all cores, and charts how their cost grows.
//
//	sweep.Over(sweep.Doubling(8, 1024)).On(sim.RandomRing).Seeds(20).Compare(election.LCR, election.HS)
//
// The numbers do not depend on the number of cores.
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
	sizes    []int
	scenario func(n int) sim.Scenario
	seeds    int
	names    []string
	check    func(*sim.Result) error
	metrics  []metric
}

type metric struct {
	name string
	of   func(*sim.Result) float64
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
	sizes = slices.Compact(slices.Sorted(slices.Values(sizes)))
	if len(sizes) == 0 {
		fail("there are no sizes")
	}
	if sizes[0] < 1 {
		fail("the size %d is less than 1", sizes[0])
	}
	return Plan{sizes: sizes, scenario: sim.RandomRing, seeds: 1, metrics: []metric{
		{"messages", func(run *sim.Result) float64 { return float64(run.Messages) }},
		{"time", func(run *sim.Result) float64 { return float64(run.Time) }},
	}}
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
	if n < 1 || n > MaxRuns {
		fail("Seeds(%d): the number must be from 1 to %d", n, MaxRuns)
	}
	p.seeds = n
	return p
}

// Named names the series, in the order of the protocols. One without a name has that of [sim.Protocol.Name].
func (p Plan) Named(names ...string) Plan {
	p.names = slices.Clone(names)
	return p
}

// Check has the sweep fail if check finds fault with a run, as election.Check does when there is no leader.
func (p Plan) Check(check func(*sim.Result) error) Plan {
	p.check = check
	return p
}

// Measure adds a quantity of one's own to messages and time, and makes it the one that is charted.
func (p Plan) Measure(name string, of func(*sim.Result) float64) Plan {
	if of == nil || name == "" || slices.ContainsFunc(p.metrics, func(m metric) bool { return m.name == name }) {
		fail("Measure(%q): it needs a function and a new name", name)
	}
	p.metrics = append(slices.Clip(p.metrics), metric{name, of})
	return p
}

// Compare makes the runs, a series for each protocol. Several run at once, so a protocol must not change
// global variables. If any fails, Compare panics with the error of the first, which names its size and seed.
func (p Plan) Compare(protocols ...sim.Protocol) Results {
	switch {
	case p.sizes == nil:
		fail("there are no sizes; a plan starts with Over")
	case len(protocols) == 0:
		fail("Compare needs a protocol")
	case len(p.names) > len(protocols):
		fail("there are %d names for %d protocols", len(p.names), len(protocols))
	case len(p.sizes)*len(protocols) > MaxRuns/p.seeds:
		fail("%d sizes, %d seeds and %d protocols make more than %d runs", len(p.sizes), p.seeds, len(protocols), MaxRuns)
	}

	b := batch{Plan: p, protocols: protocols}
	var r Results
	for i, protocol := range protocols {
		if protocol == nil {
			fail("protocol %d is nil", i+1)
		}
		s := series{sizes: p.sizes, seeds: p.seeds, values: map[string][]float64{}}
		if i < len(p.names) && p.names[i] != "" {
			s.name = p.names[i]
		} else {
			s.name = protocol.Name()
		}
		for _, m := range p.metrics {
			s.values[m.name] = make([]float64, len(p.sizes)*p.seeds)
		}
		r = r.with(s)
	}
	for _, n := range p.sizes {
		b.scenarios = append(b.scenarios, p.scenario(n))
	}
	b.series = r.series
	b.runAll()

	for _, m := range p.metrics {
		r.metrics = append(r.metrics, m.name)
	}
	if r.shown = "messages"; len(r.metrics) > 2 {
		r.shown = r.metrics[len(r.metrics)-1]
	}
	return r
}

func fail(format string, args ...any) { panic(fmt.Errorf("sweep: "+format, args...)) }
