package sweep

import (
	"fmt"
	"math"
	"slices"

	"github.com/gophernb/gophernb/stdlib/sim"
)

// A Study is a sweep over any parameter. Like a [Plan], it is immutable, and its methods panic on an invalid argument.
//
//	lossy := func(p float64) (sim.Scenario, sim.Protocol) { return sim.RandomRing(8).Loss(p), election.LCR }
//	sweep.Vary("loss", 0, 0.1, 0.2).Seeds(100).Series("LCR", lossy).Measure("elected", elected).Run()
type Study struct {
	parameter string
	xs        []float64
	seeds     int
	sources   []source
	check     func(*sim.Result) error
	metrics   []metric
	parallel  bool
}

// A source makes the runs of one series. It has a setup or a trial.
type source struct {
	name  string
	setup func(x float64) (sim.Scenario, sim.Protocol)
	trial func(x float64, seed int) map[string]float64
}

type metric struct {
	name string
	of   func(*sim.Result) float64
}

// defaultMetrics counts messages and time.
const defaultMetrics = 2

// size is the parameter for which growth classes make sense.
const size = "n"

// Vary starts a study of the given values of a parameter, with one seed. The name labels the chart's axis.
// A parameter named "n" also gets growth classes.
func Vary(parameter string, values ...float64) Study {
	if parameter == "" || len(values) == 0 {
		fail("Vary(%q): it needs a name and some values", parameter)
	}
	if i := slices.IndexFunc(values, notFinite); i >= 0 {
		fail("Vary(%q): %v is no value for a parameter", parameter, values[i])
	}
	xs := slices.Compact(slices.Sorted(slices.Values(values)))
	return Study{parameter: parameter, xs: xs, seeds: 1, metrics: []metric{
		{"messages", func(run *sim.Result) float64 { return float64(run.Messages) }},
		{"time", func(run *sim.Result) float64 { return float64(run.Time) }},
	}}
}

func notFinite(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }

// Seeds has each series run at each value with the seeds 1 to n.
func (s Study) Seeds(n int) Study {
	if n < 1 || n > MaxRuns {
		fail("Seeds(%d): the number must be from 1 to %d", n, MaxRuns)
	}
	s.seeds = n
	return s
}

// Series adds a series of simulations. Its function is called once for each value, and the sweep sets the seed.
func (s Study) Series(name string, setup func(x float64) (sim.Scenario, sim.Protocol)) Study {
	if name == "" || setup == nil {
		fail("Series(%q): it needs a name and a function", name)
	}
	s.sources = append(slices.Clip(s.sources), source{name: name, setup: setup})
	return s
}

// Trial adds a series whose function makes each run itself, and returns its measures by name, the same ones each time.
// [Study.Check] and [Study.Measure] do not apply to it.
func (s Study) Trial(name string, trial func(x float64, seed int) map[string]float64) Study {
	if name == "" || trial == nil {
		fail("Trial(%q): it needs a name and a function", name)
	}
	s.sources = append(slices.Clip(s.sources), source{name: name, trial: trial})
	return s
}

// Check has the sweep fail if check finds fault with a run, as election.Check does when there is no leader.
func (s Study) Check(check func(*sim.Result) error) Study {
	s.check = check
	return s
}

// Measure adds a quantity of one's own to messages and time, and makes it the one that is charted.
func (s Study) Measure(name string, of func(*sim.Result) float64) Study {
	if of == nil || name == "" || slices.ContainsFunc(s.metrics, func(m metric) bool { return m.name == name }) {
		fail("Measure(%q): it needs a function and a new name", name)
	}
	s.metrics = append(slices.Clip(s.metrics), metric{name, of})
	return s
}

// Parallel has the runs share all cores whatever code they call. The caller promises that none of it changes a variable
// outside its own run, such as a global one.
//
// Without Parallel the runs share all cores too, while the host watches the code of cells. If that is about to write
// a shared variable or to print, the sweep begins again as a plain loop over the values, seeds and series.
// In a program that Go has compiled there is no such host, and the sweep is always that loop.
func (s Study) Parallel() Study {
	s.parallel = true
	return s
}

// Run makes the runs. If any fails, Run panics with the error of the first, which names its value and seed.
func (s Study) Run() Results {
	simulates := slices.ContainsFunc(s.sources, func(x source) bool { return x.setup != nil })
	switch {
	case s.xs == nil:
		fail("there are no values; a study starts with Vary")
	case len(s.sources) == 0:
		fail("there is nothing to run; add a Series or a Trial")
	case !simulates && (s.check != nil || len(s.metrics) > defaultMetrics):
		fail("Check and Measure apply to a Series, and there is none; a Trial checks and measures its own runs")
	case len(s.xs)*len(s.sources) > MaxRuns/s.seeds:
		fail("%d values of %s, %d seeds and %d series make more than %d runs",
			len(s.xs), s.parameter, s.seeds, len(s.sources), MaxRuns)
	}

	b := batch{Study: s}
	r := Results{parameter: s.parameter}
	for _, from := range s.sources {
		r = r.with(series{name: from.name, xs: s.xs, seeds: s.seeds, values: map[string][]float64{}})
	}
	for _, x := range s.xs {
		for i, from := range s.sources {
			var e experiment
			if from.setup != nil {
				e.scenario, e.protocol = from.setup(x)
				if e.protocol == nil {
					fail("the protocol of %s is nil, with %s", r.series[i].name, s.at(x))
				}
			}
			b.experiments = append(b.experiments, e)
		}
	}
	b.series = r.series
	b.runAll()
	r.metrics, r.shown = b.measures()
	return r
}

func (s Study) at(x float64) string {
	if x == math.Trunc(x) && math.Abs(x) < 1e15 {
		return fmt.Sprintf("%s = %.0f", s.parameter, x)
	}
	return fmt.Sprintf("%s = %v", s.parameter, x)
}
