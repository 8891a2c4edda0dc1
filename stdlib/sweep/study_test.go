package sweep

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gophernb/gophernb/stdlib/election"
	"github.com/gophernb/gophernb/stdlib/sim"
)

func lossyLCR(p float64) (sim.Scenario, sim.Protocol) { return sim.RandomRing(8).Loss(p), election.LCR }

func TestVary(t *testing.T) {
	r := Vary("loss", 0.1, 0).Seeds(2000).Series("LCR", lossyLCR).
		Measure("leaders", func(run *sim.Result) float64 { return float64(len(election.Leaders(run))) }).Run()
	// There is a leader if the largest id survives its eight hops.
	p := r.Points("LCR")
	if p[0].X != 0 || p[0].Min != 1 || p[1].X != 0.1 || math.Abs(p[1].Mean-math.Pow(0.9, 8)) > 0.03 {
		t.Errorf("got %+v", p)
	}
	if c := r.Chart(); c.X.Label != "loss" || c.Y.Label != "leaders" || c.X.Log || c.Y.Log ||
		math.Abs(c.Series[0].High[1]-c.Series[0].Low[1]-4*math.Sqrt(0.43*0.57/2000)) > 0.002 {
		t.Errorf("got %+v", c)
	}
	const header, row = "series,measure,loss,runs,mean,min,max,std dev\n", "LCR,leaders,0,2000,1,1,1,0\n"
	if csv := r.CSV(); !strings.HasPrefix(csv, header) || !strings.Contains(csv, row) {
		t.Errorf("got\n%s", csv)
	}
}

func TestTrials(t *testing.T) {
	trial := func(x float64, seed int) map[string]float64 {
		return map[string]float64{"sum": x + float64(seed), "square": x * x}
	}
	r := Vary("n", 2, 4, 8).Seeds(3).Trial("a", trial).Trial("a", trial).Parallel().Run()
	want := Point{X: 4, N: 4, Mean: 6, Min: 5, Max: 7, StdDev: 1, Margin: 4.303 / math.Sqrt(3)}
	if got := r.Of("sum").Points("a (2)")[1]; got != want || r.Growth("a") != "n²" {
		t.Errorf("got %+v in\n%v", got, r)
	}
}

// A counting node adds its messages to a variable that all runs share, and lets other goroutines in.
type counting struct {
	sim.Node
	total *int
}

func (n counting) Receive(c *sim.Ctx, from int, msg any) {
	*n.total++
	runtime.Gosched()
	n.Node.Receive(c, from, msg)
}

func TestSharedVariablesGiveTheNumbersOfAPlainLoop(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	total := 0
	plan := Over([]int{8, 16}).Seeds(20).Measure("counted", func(*sim.Result) float64 {
		defer func() { total = 0 }()
		return float64(total)
	})
	watched := func(n int) sim.Scenario {
		return sim.RandomRing(n).Watch(func(sim.Event) { total++; runtime.Gosched() }, sim.Sent)
	}
	for _, r := range []Results{
		plan.Named("LCR").Compare(func() sim.Node { return counting{election.LCR(), &total} }),
		plan.On(watched).Compare(election.LCR),
	} {
		if !slices.Equal(r.Points("LCR"), r.Of("messages").Points("LCR")) {
			t.Errorf("got\n%s", r.CSV())
		}
	}

	var order []int
	Over([]int{8, 16, 32}).Seeds(30).Check(func(run *sim.Result) error {
		order = append(order, 2*len(run.IDs())+min(1, run.Count("Probe")))
		return nil
	}).Compare(election.LCR, election.HS)
	for i, got := range order {
		if want := 16<<(i/60) + i%2; got != want || len(order) != 180 {
			t.Fatalf("check %d of %d was of run %d, want %d", i, len(order), got, want)
		}
	}
}

func TestRunsOverlapWhenAllowed(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	meeting := make(chan bool)
	Vary("x", 1, 2).Parallel().Trial("meet", func(float64, int) map[string]float64 {
		select {
		case meeting <- true:
		case <-meeting:
		case <-time.After(time.Minute):
			t.Error("the runs did not overlap")
		}
		return map[string]float64{"met": 1}
	}).Run()
}

func TestMistakesInStudies(t *testing.T) {
	study := Vary("loss", 0.5, 2)
	named := func(x float64, _ int) map[string]float64 { return map[string]float64{fmt.Sprint(x): 1} }
	for want, f := range map[string]func(){
		"some values":              func() { Vary("K") },
		"NaN is no value":          func() { Vary("K", math.NaN()) },
		"nothing to run":           func() { study.Run() },
		"starts with Vary":         func() { Study{}.Run() },
		"a name and a function":    func() { study.Series("a", nil) },
		"apply to a Series":        func() { study.Trial("a", named).Check(election.Check).Run() },
		`a gave no measure "0.5"`:  func() { study.Trial("a", named).Run() },
		"no measure is common":     func() { Vary("loss", 0).Series("LCR", lossyLCR).Trial("a", named).Run() },
		"with loss = 2 and seed 1": func() { study.Series("LCR", lossyLCR).Run() },
		"varies loss, and the other n": func() {
			Vary("loss", 0).Series("LCR", lossyLCR).Run().With(Over([]int{4}).Compare(election.LCR))
		},
	} {
		if got := fmt.Sprint(panicOf(f)); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
