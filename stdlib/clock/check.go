package clock

import (
	"math"
	"slices"

	"github.com/gophernb/gophernb/stdlib/internal/blame"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// Check returns an error unless the run meets the demands that every way of synchronising clocks has in common:
// some clock was set, no correction made a clock go back, and each error bound that a node claimed was true.
// The bounds leave out drift, so Check allows for twice the most that a hardware clock drifted during the run.
// How close the clocks have to be is for the caller to say, with [CheckExternal] or [CheckInternal].
func Check(run *sim.Result) error {
	if err := CheckMonotonic(run); err != nil {
		return err
	}
	slack := 0
	for _, id := range run.IDs() {
		gained := run.Clock(id, run.End()) - run.Clock(id, 0) - run.End()
		if gained != 0 {
			const rounding = 1 // a hardware clock shows whole ticks
			slack = max(slack, 2*(max(gained, -gained)+rounding))
		}
	}
	return checkClaims(run, corrections(run), float64(slack))
}

// corrected returns the corrections of a run that has something to check.
func corrected(run *sim.Result) ([]Correction, error) {
	if err := blame.Unusable(run); err != nil {
		return nil, err
	}
	all := corrections(run)
	if len(all) == 0 {
		return nil, blame.End(run).Errorf("there is nothing to check: no honest node set its clock.Clock")
	}
	return all, nil
}

// CheckExternal returns an error unless all clocks are within delta of the true time, from the given time on.
// Like the other checks, it fails a run in which no [Clock] was set.
func CheckExternal(run *sim.Result, from int, delta float64) error {
	return checkWithin(run, from, delta, external, "a clock is %.4g from the true time, more than %v")
}

// CheckInternal returns an error unless all clocks are within delta of each other, from the given time on.
// It also fails a run that has only one clock to compare by then.
func CheckInternal(run *sim.Result, from int, delta float64) error {
	if err := checkWithin(run, from, delta, internal, "two clocks are %.4g apart, more than %v"); err != nil {
		return err
	}
	clocks := 0
	for _, id := range run.IDs() {
		lastsToTheEnd := func(outage sim.Span) bool { return outage.From <= from && outage.To > run.End() }
		gone := slices.ContainsFunc(run.Outages(id), lastsToTheEnd)
		if !gone && !run.Byzantine(id) {
			clocks++
		}
	}
	if clocks < 2 {
		return blame.End(run).Errorf("there is nothing to check: only one honest node is up from time %d on", from)
	}
	return nil
}

func checkWithin(run *sim.Result, from int, delta float64, measure spread, format string) error {
	if !(delta >= 0) || from < 0 {
		fail("from is %d and delta is %v; neither may be negative", from, delta)
	}
	if _, err := corrected(run); err != nil {
		return err
	}
	if from > run.End() {
		return blame.End(run).Errorf("there is nothing to check: the run ends before time %d", from)
	}
	accuracy := Measure(run)
	worst := accuracy.worst(from, measure)
	if worst.value <= delta {
		return nil
	}
	slowest, fastest := accuracy.extremes(worst.time)
	return blame.At(run, sim.NoNode, worst.time).And(slowest, worst.time).And(fastest, worst.time).
		Errorf(format, worst.value, delta)
}

// CheckMonotonic returns an error if a correction made a clock go back.
func CheckMonotonic(run *sim.Result) error {
	all, err := corrected(run)
	for _, c := range all {
		if c.Jump < 0 {
			return blame.At(run, c.Node, c.Time).Errorf("its clock jumps back by %.4g", -c.Jump)
		}
	}
	return err
}

// CheckBounds returns an error if a clock was set further from the true time than its node claimed, plus a slack for
// drift. It fails a run in which no node claimed a bound.
func CheckBounds(run *sim.Result, slack float64) error {
	if !(slack >= 0) {
		fail("the slack is %v, and must not be negative", slack)
	}
	all, err := corrected(run)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(all, func(c Correction) bool { return c.Bound < Unbounded }) {
		return blame.End(run).Errorf("there is nothing to check: no node claimed a bound")
	}
	return checkClaims(run, all, slack)
}

func checkClaims(run *sim.Result, all []Correction, slack float64) error {
	for _, c := range all {
		if math.Abs(c.Error) > c.Bound+slack {
			return blame.At(run, c.Node, c.Time).
				Errorf("it sets its clock wrong by %.4g, but claims at most %.4g", c.Error, c.Bound)
		}
	}
	return nil
}
