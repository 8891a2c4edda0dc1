package bench

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gophernb/gophernb/internal/hosting"
	"github.com/gophernb/gophernb/internal/hosting/hostingtest"
	"github.com/gophernb/gophernb/stdlib/display"
)

// fakeClock returns a function that takes the given time, on a clock that nothing else moves.
func fakeClock(t *testing.T) (spend func(microseconds float64)) {
	var clock time.Time
	now = func() time.Time { return clock }
	t.Cleanup(func() { now = time.Now })
	return func(microseconds float64) { clock = clock.Add(time.Duration(microseconds * 1e3)) }
}

func near(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) <= 1e-3*want) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in\n%s", part, text)
		}
	}
}

func panicOf(f func()) (text string) {
	defer func() { text = fmt.Sprint(recover()) }()
	f()
	return ""
}

func TestAmdahl(t *testing.T) {
	spend := fakeClock(t)
	r := Of("serial", func(n int) { spend(0.9 * float64(n)) }).
		With("parallel", func(n, workers int) { spend(float64(n) * (0.2 + 0.8/float64(min(workers, 4)))) }).
		Sizes(4000, 1000).Workers(8, 2, 4).Run()
	r.cores = 4
	p := r.At("parallel", 1000, 4)
	near(t, "time", p.Seconds, 400e-6)
	near(t, "speed-up", p.Speedup, 2.5)
	near(t, "efficiency", p.Efficiency, 0.625)
	near(t, "serial share", r.Serial("parallel", 4000), 0.2)
	contains(t, r.CSV(), "function,n,workers,seconds,least,most,speed-up,efficiency\nserial,1000,,0.0009")
	contains(t, r.String(), "3.60 ms", "400 µs")
	contains(t, r.Speedup().Display()[display.SVG], "Amdahl, 20.0% serial", "ideal", "Only 4 can run at once")
	if n := strings.Count(r.Display()[display.HTML], "<img"); n != 3 || len(r.Points()) != 10 {
		t.Errorf("%d figures of %d points", n, len(r.Points()))
	}
	r.cores = 1
	if !math.IsNaN(r.Serial("parallel", 1000)) {
		t.Error("a fit to one point")
	}
}

func TestWarmUpAndOutliersAreNotTheTime(t *testing.T) {
	spend, calls := fakeClock(t), 0
	p := Of("f", func() {
		spend(map[int]float64{0: 9e6, 1: 8e6, 3: 7e4}[calls] + 2e4)
		calls++
	}).Repeats(5).Run().Points()[0]
	near(t, "median", p.Seconds, 0.02)
	near(t, "most", p.Max, 0.09)
	if calls != 7 {
		t.Errorf("%d calls", calls)
	}
}

func TestSetUp(t *testing.T) {
	spend, setUps, stale := fakeClock(t), 0, 0
	plan := Of("sort", func(n int) func() []int {
		spend(5000)
		setUps++
		used := false
		return func() []int {
			spend(float64(n))
			if used {
				stale++
			}
			used = true
			return nil
		}
	}).Sizes(30)
	near(t, "time", plan.Run().At("sort", 30, 0).Seconds, 30e-6)
	if stale > 0 {
		t.Errorf("%d calls had used input", stale)
	}
	setUps = 0
	near(t, "time", plan.Reuse().Run().At("sort", 30, 0).Seconds, 30e-6)
	if setUps != 1 {
		t.Errorf("%d set-ups", setUps)
	}
}

// A slowTier interprets until it has been asked to compile as many times as it needs.
type slowTier struct {
	hosting.Plain
	needs, count int64
	err          error
}

func (s *slowTier) Compile(...any) error { s.needs--; return s.err }
func (s *slowTier) Interpreted() int64   { return s.count }

func TestOnlyCompiledCodeGoesUnmarked(t *testing.T) {
	spend := fakeClock(t)
	for _, c := range []struct {
		tier    slowTier
		warning string
	}{
		{slowTier{needs: 1}, ""},
		{slowTier{needs: 2}, ""},
		{slowTier{needs: 9}, "even after compiling"},
		{slowTier{needs: 9, err: errors.New("no gcc")}, "no gcc"},
	} {
		hostingtest.Install(t, &c.tier)
		r := Of("f", func(int) {
			spend(100)
			if c.tier.needs > 0 {
				c.tier.count++
				spend(9900)
			}
		}).Workers(2).Run()
		if c.warning == "" {
			near(t, "time", r.Points()[0].Seconds, 100e-6)
		} else {
			for _, figure := range []fmt.Stringer{r, r.Time(), r.Speedup(), r.Efficiency()} {
				contains(t, figure.String(), "f (interpreted)", c.warning)
			}
		}
		if marked := strings.Contains(r.CSV(), "interpreted"); marked != (c.warning != "") {
			t.Errorf("%+v:\n%s", c, r.CSV())
		}
	}
}

func TestInterrupt(t *testing.T) {
	spend, checks := fakeClock(t), 0
	hostingtest.OnPoll(t, func() {
		checks++
		if checks > 3 {
			panic("stopped")
		}
	})
	contains(t, panicOf(func() { Of("f", func() { spend(1) }).Run() }), "stopped")
}

func TestMisuse(t *testing.T) {
	one, two := func(int) {}, func(int, int) {}
	for want, f := range map[string]func(){
		"pass f, not f()":         func() { Of("f", 55) },
		"wrap it":                 func() { Of("f", strings.Fields) },
		"set-up must return":      func() { Of("f", func() func(int) { return nil }) },
		"returned nil":            func() { Of("f", func() func() { return nil }).Run() },
		"two functions are named": func() { Of("f", one).With("f", two) },
		"needs Sizes or Workers":  func() { Of("f", one).Run() },
		"needs Sizes and Workers": func() { Of("f", two).Sizes(1).Run() },
		"func(n, workers int)":    func() { Of("f", one).Sizes(1).Workers(2).Run() },
		"Workers needs":           func() { Of("f", one).Workers(0) },
		"Repeats needs":           func() { Of("f", one).Repeats(0) },
		"failed: full":            func() { Of("f", func() error { return errors.New("full") }).Run() },
		"speed-up needs":          func() { Results{}.Speedup() },
		"was not timed":           func() { Results{}.At("f", 1, 1) },
	} {
		contains(t, panicOf(f), want)
	}
}

// With BENCH_FIGURES set to a folder, the figures are left there to look at.
func TestFigures(t *testing.T) {
	spend, calls := fakeClock(t), 0.0
	work := func(n, workers int) {
		calls++
		spend((300 + float64(n)/float64(workers)) * (1 + 0.05*math.Sin(calls)))
	}
	serial := func(n int) { work(n*8/10, 1) }
	for name, plan := range map[string]Plan{
		"bars":    Of("loop", serial).With("halves", func(n int) { work(n, 2) }).Sizes(20000),
		"sizes":   Of("loop", serial).With("halves", func(n int) { work(n, 2) }).Sizes(1e3, 1e4, 1e5, 1e6),
		"workers": Of("loop", serial).With("parallel", work).Sizes(10000).Workers(2, 4, 8, 16),
		"both":    Of("parallel", work).Sizes(1e3, 1e4, 1e5, 1e6).Workers(2, 3, 4),
	} {
		r := plan.Run()
		r.cores = 8
		b := r.Display()
		contains(t, b[display.SVG], "<svg")
		contains(t, r.Time().Display()[display.SVG], "time (")
		if dir := os.Getenv("BENCH_FIGURES"); dir != "" {
			if err := os.WriteFile(filepath.Join(dir, name+".html"), []byte(b[display.HTML]), 0o644); err != nil {
				t.Fatal(err)
			}
		}
	}
}

// BenchmarkOverhead reports the time that Run gives an empty function.
func BenchmarkOverhead(b *testing.B) {
	for name, f := range map[string]any{
		"direct":    func(int) int { return 0 },
		"reflected": func(int) []int { return nil },
		"set-up":    func(int) func() { return func() {} },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				b.ReportMetric(Of(name, f).Sizes(1).Run().Points()[0].Seconds*1e9, "ns/call")
			}
		})
	}
}
