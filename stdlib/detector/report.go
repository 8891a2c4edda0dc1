package detector

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/internal/blame"
	"github.com/gophernb/gophernb/stdlib/plot"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// What the checks and measures find. Their errors wrap one of these.
var (
	ErrMissed     = errors.New("a crash was missed")
	ErrFalseAlarm = errors.New("false alarm")
	ErrNoCrash    = errors.New("nothing to detect")
)

// Check returns a [*sim.Error] unless the detector was perfect in this run: it passes [CheckEventually],
// and there was never a false alarm.
func Check(run *sim.Result) error {
	r, err := judge(run)
	if err != nil {
		return err
	}
	return r.check(r.FalseAlarms)
}

// CheckEventually returns a [*sim.Error] unless, at the end of the run, each node that is down is held dead by some
// live node, and no live node is. Some node must be down then, or a detector that does nothing would pass.
func CheckEventually(run *sim.Result) error {
	r, err := judge(run)
	if err != nil {
		return err
	}
	return r.check(nil)
}

func (r Report) check(alarms []Alarm) error {
	alarms = slices.Concat(alarms, r.Standing)
	if len(alarms) > 0 {
		a := alarms[0]
		return blame.At(r.run, a.By, a.Time).And(a.ID, a.Time).
			Errorf("%w: it held node %d dead while that was up", ErrFalseAlarm, a.ID)
	}
	lasting := r.lasting()
	if len(lasting) == 0 {
		return r.noCrash()
	}
	for _, crash := range lasting {
		if crash.Known == 0 {
			return r.missed(crash).Errorf("%w: no live node holds it dead at time %d", ErrMissed, r.run.End())
		}
	}
	return nil
}

// lasting returns the crashes of the nodes that are down at the end.
func (r Report) lasting() []Crash {
	return slices.DeleteFunc(slices.Clone(r.Crashes), func(c Crash) bool { return c.To != sim.Never })
}

// missed points to a crash, and to the end of the run, by when it should have been detected.
func (r Report) missed(crash Crash) blame.Place {
	return blame.At(r.run, crash.ID, crash.From).And(sim.NoNode, r.run.End())
}

func (r Report) noCrash() error {
	return blame.End(r.run).Errorf("%w: no node is down at the end", ErrNoCrash)
}

// Completeness returns the share of the nodes that are down at the end that some live node holds dead.
// It panics if none is down.
func Completeness(run *sim.Result) float64 {
	return Judge(run).meanOfLasting(func(c Crash) float64 { return float64(min(c.Known, 1)) })
}

// Spread returns the share of the live nodes that hold a node dead, as a mean over those that are down at the end.
// It panics if none is down.
func Spread(run *sim.Result) float64 {
	r := Judge(run)
	return r.meanOfLasting(func(c Crash) float64 { return float64(c.Known) / float64(max(1, r.Live)) })
}

func (r Report) meanOfLasting(value func(Crash) float64) float64 {
	lasting, sum := r.lasting(), 0.0
	if len(lasting) == 0 {
		panic(r.noCrash())
	}
	for _, crash := range lasting {
		sum += value(crash)
	}
	return sum / float64(len(lasting))
}

// DetectionTime returns the mean time from a crash until some node notices it. A node that restarts unnoticed is
// left out. It panics if a node is down and unnoticed at the end, or if there is no crash to measure.
func DetectionTime(run *sim.Result) float64 {
	r, sum, count := Judge(run), 0.0, 0.0
	for _, crash := range r.Crashes {
		if crash.Noticed != sim.Never {
			sum, count = sum+float64(crash.Noticed-crash.From), count+1
		} else if crash.To == sim.Never {
			panic(r.missed(crash).Errorf("%w: no node has noticed it by time %d", ErrMissed, run.End()))
		}
	}
	if count == 0 {
		panic(r.noCrash())
	}
	return sum / count
}

// FalseAlarms returns how many times a node came to hold one dead that was up.
func FalseAlarms(run *sim.Result) float64 { return float64(len(Judge(run).FalseAlarms)) }

// MaxLoad returns the messages that the busiest node sends and receives, per unit of time.
func MaxLoad(run *sim.Result) float64 { return Judge(run).MaxLoad }

// MeanLoad returns the messages that a node sends and receives, per unit of time, on average.
func MeanLoad(run *sim.Result) float64 { return Judge(run).MeanLoad }

// Table has a row for each crash.
func (r Report) Table() *plot.Table {
	when := func(time int) any {
		if time == sim.Never {
			return "never"
		}
		return time
	}
	t := plot.NewTable("node", "crashed at", "noticed at", "declared at", "held dead by")
	t.Note = r.String()
	for _, c := range r.Crashes {
		known := fmt.Sprintf("%d of %d", c.Known, r.Live)
		if c.To != sim.Never {
			known = fmt.Sprint("restarted at ", c.To)
		}
		t.Add(c.ID, c.From, when(c.Noticed), when(c.Declared), known)
	}
	return t
}

// String sums the report up.
func (r Report) String() string {
	lasting := r.lasting()
	down, found := len(lasting), len(slices.DeleteFunc(lasting, func(c Crash) bool { return c.Known == 0 }))
	return fmt.Sprintf("Down at the end: %d, of which detected: %d. False alarms: %d; live nodes still held dead: %d. "+
		"Messages per unit of time at a node: %.3g on average, %.3g at most.",
		down, found, len(r.FalseAlarms), len(r.Standing), r.MeanLoad, r.MaxLoad)
}

// Display shows the table and the summary.
func (r Report) Display() display.Bundle {
	if len(r.Crashes) == 0 {
		return display.Bundle{display.Text: r.String()}
	}
	return r.Table().Display()
}
