package sweep

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gophernb/gophernb/internal/hosting/hostingtest"
	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/election"
	"github.com/gophernb/gophernb/stdlib/plot"
	"github.com/gophernb/gophernb/stdlib/sim"
)

func panicOf(f func()) (value any) {
	defer func() { value = recover() }()
	f()
	return nil
}

// A busy node passes a message on for ever, after doing what the test says.
type busy func(c *sim.Ctx)

func (b busy) Start(c *sim.Ctx) { b.Receive(c, 0, nil) }
func (b busy) Receive(c *sim.Ctx, _ int, _ any) {
	b(c)
	c.Send(c.Next(), 0)
}
func (b busy) protocol() sim.Node { return b }

func endless(n int) sim.Scenario { return sim.RandomRing(n).Limit(sim.Never) }

func TestDoubling(t *testing.T) {
	if got := Doubling(3, 47); !slices.Equal(got, []int{3, 6, 12, 24}) {
		t.Errorf("got %v", got)
	}
	if got := Doubling(1, math.MaxInt); len(got) != 63 {
		t.Errorf("got %v", got)
	}
}

func TestNumbersAreThoseOfSingleRuns(t *testing.T) {
	on := func(n int) sim.Scenario { return sim.RandomRing(n).Async(1, 9) }
	r := Over([]int{20, 5, 20}).On(on).Seeds(3).Compare(election.HS, election.LCR)
	for i, n := range []int{5, 20} {
		var x [3]float64
		for seed := range x {
			x[seed] = float64(on(n).Seed(seed + 1).Run(election.LCR).Time)
		}
		mean := (x[0] + x[1] + x[2]) / 3
		sd := math.Sqrt((x[0]*x[0] + x[1]*x[1] + x[2]*x[2] - 3*mean*mean) / 2)
		got := r.Time().Points("LCR")[i]
		sameRange := got.Min == slices.Min(x[:]) && got.Max == slices.Max(x[:])
		if got.N != n || got.Mean != mean || !sameRange || math.Abs(got.StdDev-sd) > 1e-9 {
			t.Errorf("got %+v from %v", got, x)
		}
	}
}

func TestSameOnAnyCoreCount(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	failing := busy(func(c *sim.Ctx) {
		if c.N() >= 16 && c.Rand(5000) == 0 || c.N() >= 32 {
			panic("unlucky")
		}
	})
	var first string
	for _, cores := range []int{1, 2, 7} {
		runtime.GOMAXPROCS(cores)
		got := Over(Doubling(4, 64)).Seeds(5).Compare(election.LCR, election.Franklin).CSV() +
			fmt.Sprint(panicOf(func() { Over(Doubling(16, 64)).Seeds(2).Parallel().Compare(failing.protocol) }))
		if first == "" {
			first = got
		}
		if got != first || !strings.Contains(got, "unlucky (in the sweep of busy, with n = 16 and seed 1)") {
			t.Errorf("on %d cores:\n%s\non one:\n%s", cores, got, first)
		}
	}
}

func TestGrowthOfElections(t *testing.T) {
	for _, sizes := range [][]int{Doubling(8, 512), Doubling(4, 64), {100, 200, 300, 400, 500}} {
		worst := Over(sizes).On(sim.DescendingRing).Compare(election.LCR)
		best := Over(sizes).On(sim.AscendingRing).Compare(election.LCR)
		r := Over(sizes).Seeds(10).Check(election.Check).Compare(
			election.TimeSlice, election.VariableSpeeds, election.LCR,
			election.HS, election.Peterson, election.Franklin,
		).With(worst, best)
		var got []string
		for _, name := range r.Names() {
			got = append(got, name+": "+r.Growth(name)+", "+r.Time().Growth(name))
		}
		want := []string{"TimeSlice: n, n", "VariableSpeeds: n, n", "LCR: n log n, n", "HS: n log n, n",
			"Peterson: n log n, n", "Franklin: n log n, n", "LCR (2): n², n", "LCR (3): n, n"}
		if !slices.Equal(got, want) {
			t.Errorf("sizes %v: got %q", sizes, got)
		}
	}
}

func TestGrowthOfFormulas(t *testing.T) {
	sizes := []float64{1, 8, 16, 32, 64, 128, 256, 512}
	fit := func(sizes []float64, f func(float64) float64) string {
		var costs []float64
		for _, n := range sizes {
			costs = append(costs, f(n))
		}
		return growth(sizes, costs)
	}
	for _, class := range growthClasses {
		if got := fit(sizes, func(n float64) float64 { return 7*class.of(n) + 3 }); got != class.name {
			t.Errorf("7·%s + 3 grows as %q", class.name, got)
		}
	}
	for name, got := range map[string]string{
		"2^n":       fit(sizes, math.Exp2),
		"n^2.5":     fit(sizes, func(n float64) float64 { return math.Pow(n, 2.5) }),
		"zero":      fit(sizes, func(float64) float64 { return 0 }),
		"two sizes": fit(sizes[:3], math.Sqrt),
	} {
		if got != "" {
			t.Errorf("%s grows as %q", name, got)
		}
	}
}

func TestChartAndTable(t *testing.T) {
	r := Over(Doubling(4, 16)).On(sim.DescendingRing).Seeds(2).Named("", "=mine").
		Compare(election.TimeSlice, election.LCR).Bound("4n", func(n float64) float64 { return 4 * n })
	c := r.Chart()
	if len(c.Series) != 3 || !c.X.Log || !c.Y.Log || c.Series[0].Name != "TimeSlice ~ n" || len(c.Series[0].Low) != 3 ||
		c.Series[2].Kind != plot.Dashed || !slices.Equal(c.Series[2].Y, []float64{16, 32, 64}) {
		t.Errorf("got %+v", c)
	}
	if c := r.Time().Chart(); len(c.Series) != 2 || !slices.Equal(c.Series[1].Y, []float64{8, 16, 32}) {
		t.Errorf("got %+v", c)
	}
	const mine, timeSlice = "'=mine,messages,16,2,152,152,152,0,", "TimeSlice,time,4,2,8,8,8,0,n"
	if csv := r.CSV(); !strings.Contains(csv, mine) || !strings.Contains(csv, timeSlice) {
		t.Errorf("got\n%s", csv)
	}
	if b := r.Display(); !strings.Contains(b[display.SVG], "4n") || !strings.Contains(b[display.Text], "152") {
		t.Errorf("got %q", b[display.Text])
	}
}

func TestMeasure(t *testing.T) {
	r := Over([]int{1, 4}).Measure("replies", func(run *sim.Result) float64 { return float64(run.Count("Reply")) }).
		On(sim.AscendingRing).Compare(election.HS)
	// Zero has no place on a logarithmic axis.
	if c := r.Chart(); c.Y.Label != "replies" || c.Y.Log || !slices.Equal(c.Series[0].Y, []float64{0, 8}) {
		t.Errorf("got %+v", c)
	}
}

func TestMistakes(t *testing.T) {
	plan := Over([]int{4})
	for want, f := range map[string]func(){
		"1 ≤ from ≤ to":           func() { Doubling(0, 8) },
		"there are no sizes":      func() { Over(nil) },
		"starts with Over":        func() { Plan{}.Compare(election.LCR) },
		"size -2":                 func() { Over([]int{4, -2}) },
		"Seeds(0)":                func() { plan.Seeds(0) },
		"needs a protocol":        func() { plan.Compare() },
		"protocol 2 is nil":       func() { plan.Compare(election.LCR, nil) },
		"2 names for 1":           func() { plan.Named("a", "b").Compare(election.LCR) },
		"more than 10000000 runs": func() { plan.Seeds(MaxRuns).Compare(election.LCR, election.HS) },
		`no series "HS"`:          func() { plan.Compare(election.LCR).Growth("HS") },
		`no measure "bits"`:       func() { plan.Compare(election.LCR).Of("bits") },
		"no node 9 to wake at time 0 (in the sweep of LCR, with n = 4 and seed 1)": func() {
			plan.On(func(n int) sim.Scenario { return sim.RandomRing(n).Wake(9) }).Compare(election.LCR)
		},
		"no leader": func() {
			crashed := func(n int) sim.Scenario { return sim.RandomRing(n).Crash(1, 0) }
			plan.On(crashed).Check(election.Check).Compare(election.LCR)
		},
		"too dear (in the sweep": func() {
			plan.Check(func(*sim.Result) error { return errors.New("too dear") }).Compare(election.LCR)
		},
		`"ratio" is NaN`: func() {
			plan.Measure("ratio", func(*sim.Result) float64 { return math.NaN() }).Compare(election.LCR)
		},
		"no end within the limit": func() { plan.Compare(busy(func(*sim.Ctx) {}).protocol) },
	} {
		if got := fmt.Sprint(panicOf(f)); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func explode(*sim.Ctx) { panic("boom") }

func TestFailureHasTheHandlersFrames(t *testing.T) {
	defer func() {
		stack := string(debug.Stack())
		if err, ok := recover().(*sim.Error); !ok || err.Panic != "boom" || !strings.Contains(stack, "explode") {
			t.Errorf("got %v from\n%s", err, stack)
		}
	}()
	Over([]int{4}).Compare(busy(explode).protocol)
}

type signal struct{}

func (signal) Error() string { return "interrupted" }
func (signal) Interrupt()    {}

// The host may stop only the caller's goroutine, or only a worker.
func TestInterrupt(t *testing.T) {
	for _, where := range []string{"runAll(", ".work("} {
		var events atomic.Int64
		var raised atomic.Bool
		hostingtest.OnPoll(t, func() {
			if events.Load() > 0 && strings.Contains(string(debug.Stack()), where) && !raised.Swap(true) {
				panic(signal{})
			}
		})
		counted := busy(func(*sim.Ctx) { events.Add(1) })
		got := panicOf(func() { Over(Doubling(4, 64)).On(endless).Compare(counted.protocol) })
		if got != (signal{}) {
			t.Errorf("stopped in %s: got %v", where, got)
		}
	}
}

func TestProgress(t *testing.T) {
	var outputs []display.Output
	wait := make(chan struct{})
	hostingtest.OnShow(t, func(o display.Output) {
		outputs = append(outputs, o)
		if len(outputs) == 1 {
			close(wait)
		}
	})

	Over([]int{4}).Check(func(*sim.Result) error { <-wait; return nil }).Compare(election.LCR)
	first, last := outputs[0], outputs[len(outputs)-1]
	appears := first.Progress && strings.Contains(first.Bundle[display.Text], "0 of 1")
	vanishes := last.Update && last.Bundle[display.Text] == ""
	if !appears || !vanishes {
		t.Errorf("got %+v", outputs)
	}
}

func BenchmarkSweep(b *testing.B) {
	for b.Loop() {
		Over(Doubling(8, 1024)).Seeds(20).Compare(election.LCR, election.HS, election.VariableSpeeds)
	}
}
