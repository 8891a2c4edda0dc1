package sweep

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/gophernb/gophernb/stdlib/interrupt"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// An experiment is what a series runs at one value, with each seed. A trial's experiment is empty.
type experiment struct {
	scenario sim.Scenario
	protocol sim.Protocol
}

// run makes one run and stores its measures.
func (b *batch) run(number int, simulate func(sim.Scenario, sim.Protocol) *sim.Result) {
	which, place := number%len(b.sources), number/len(b.sources)
	value, seed := place/b.seeds, place%b.seeds+1
	s, trial := b.series[which], b.sources[which].trial
	where := func(err error) error {
		return fmt.Errorf("%w (in the sweep of %s, with %s and seed %d)", err, s.name, b.at(b.xs[value]), seed)
	}
	defer func() {
		switch value := recover().(type) {
		case nil:
		case *sim.Error:
			value.Cause = where(value.Cause)
			panic(value)
		case interrupt.Signal:
			panic(value)
		case error:
			panic(where(value))
		default:
			panic(value)
		}
	}()

	if trial != nil {
		measures := trial(b.xs[value], seed)
		for _, name := range slices.Sorted(maps.Keys(measures)) {
			if err := b.store(s, name, place, measures[name]); err != nil {
				fail("%w", err)
			}
		}
		return
	}
	e := b.experiments[value*len(b.sources)+which]
	run := simulate(e.scenario.Seed(seed), e.protocol)
	if b.check != nil {
		if err := b.check(run); err != nil {
			panic(locate(err, run))
		}
	}
	for _, m := range b.metrics {
		if err := b.store(s, m.name, place, m.of(run)); err != nil {
			panic(locate(err, run))
		}
	}
}

// locate returns err as an error whose picture shows the moments that err names, or else the end of the run.
func locate(err error, run *sim.Result) *sim.Error {
	own, ok := errors.AsType[*sim.Error](err)
	switch {
	case ok && err == error(own):
		return own
	case ok && own.Run == run:
		return &sim.Error{Node: own.Node, Time: own.Time, Related: own.Related, Cause: err, Run: run}
	}
	return &sim.Error{Node: sim.NoNode, Time: run.Time, Cause: err, Run: run}
}

// store puts one measure in its place. A place that has none holds NaN.
func (b *batch) store(s series, measure string, place int, value float64) error {
	if notFinite(value) {
		return fmt.Errorf("the measure %q is %v", measure, value)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if s.values[measure] == nil {
		if len(s.values) == maxMeasures {
			return fmt.Errorf("there are more than %d measures", maxMeasures)
		}
		s.values[measure] = slices.Repeat([]float64{math.NaN()}, len(b.xs)*b.seeds)
	}
	s.values[measure][place] = value
	return nil
}

const maxMeasures = 100

// measures returns the measures that all series have, and the one to chart at first.
func (b *batch) measures() (all []string, shown string) {
	for i, s := range b.series {
		own := slices.Sorted(maps.Keys(s.values))
		for _, name := range own {
			if place := slices.IndexFunc(s.values[name], math.IsNaN); place >= 0 {
				where, seed := b.at(b.xs[place/b.seeds]), place%b.seeds+1
				fail("%s gave no measure %q with %s and seed %d", s.name, name, where, seed)
			}
		}
		if i == 0 {
			all = own
		}
		all = slices.DeleteFunc(all, func(name string) bool { return s.values[name] == nil })
		if len(all) == 0 {
			fail("no measure is common to all series; %s has %q", s.name, own)
		}
	}
	rank := func(name string) int {
		return slices.IndexFunc(b.metrics, func(m metric) bool { return m.name == name })
	}
	slices.SortStableFunc(all, func(x, y string) int { return rank(x) - rank(y) })
	if last := all[len(all)-1]; rank(last) >= defaultMetrics {
		return all, last
	}
	return all, all[0]
}
