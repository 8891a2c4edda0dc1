package clock

import (
	"fmt"
	"math"
	"slices"

	"github.com/gophernb/gophernb/stdlib/sim"
)

func fault(run *sim.Result, id, time int, format string, args ...any) error {
	return &sim.Error{Node: id, Time: time, Cause: fmt.Errorf(format, args...), Run: run}
}

// corrected returns the corrections of a run that has something to check.
func corrected(run *sim.Result) ([]Correction, error) {
	if run == nil {
		return nil, errNoRun
	}
	if err := run.Err(); err != nil {
		return nil, err
	}
	all := corrections(run)
	if len(all) == 0 {
		return nil, fault(run, sim.NoNode, run.End(), "there is nothing to check: no honest node set its clock.Clock")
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
		gone := slices.ContainsFunc(run.Outages(id), func(s sim.Span) bool { return s.From <= from && s.To > run.End() })
		if !gone && !run.Byzantine(id) {
			clocks++
		}
	}
	if clocks < 2 {
		return fault(run, sim.NoNode, run.End(), "there is nothing to check: only one honest node is up from time %d on", from)
	}
	return nil
}

func checkWithin(run *sim.Result, from int, delta float64, measure func(low, high float64) float64, format string) error {
	if !(delta >= 0) || from < 0 {
		fail("from is %d and delta is %v; neither may be negative", from, delta)
	}
	if _, err := corrected(run); err != nil {
		return err
	}
	if from > run.End() {
		return fault(run, sim.NoNode, run.End(), "there is nothing to check: the run ends before time %d", from)
	}
	if worst := Measure(run).worst(from, measure); worst.value > delta {
		return fault(run, sim.NoNode, worst.time, format, worst.value, delta)
	}
	return nil
}

// CheckMonotonic returns an error if a correction made a clock go back.
func CheckMonotonic(run *sim.Result) error {
	all, err := corrected(run)
	for _, c := range all {
		if c.Jump < 0 {
			return fault(run, c.Node, c.Time, "its clock jumps back by %.4g", -c.Jump)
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
	claimed := false
	for _, c := range all {
		if claimed = claimed || c.Bound < Unbounded; math.Abs(c.Error) > c.Bound+slack {
			return fault(run, c.Node, c.Time, "it sets its clock wrong by %.4g, but claims at most %.4g", c.Error, c.Bound)
		}
	}
	if err == nil && !claimed {
		return fault(run, sim.NoNode, run.End(), "there is nothing to check: no node claimed a bound")
	}
	return err
}
