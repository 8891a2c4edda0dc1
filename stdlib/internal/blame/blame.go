// Package blame makes the errors that the checks of all families return, so that each names its moments in one way.
//
//	return blame.At(run, id, now).And(other, earlier).Errorf("%w: it leads, as node %d did", ErrTwoLeaders, other)
package blame

import (
	"errors"
	"fmt"

	"github.com/gophernb/gophernb/stdlib/sim"
)

// ErrNoRun is what a check says of a nil run.
var ErrNoRun = errors.New("there is no run to check")

// Unusable returns an error if the run is nil or has failed, so that there is no outcome to judge.
func Unusable(run *sim.Result) error {
	if run == nil {
		return ErrNoRun
	}
	return run.Err()
}

// A Place is where in a run something is wrong.
type Place struct{ err sim.Error }

// At is the place of one node at one time.
func At(run *sim.Result, id, time int) Place { return Place{sim.Error{Node: id, Time: time, Run: run}} }

// End is the place of a fault that belongs to the whole run, and to no single node.
func End(run *sim.Result) Place { return At(run, sim.NoNode, run.End()) }

// And adds another moment that the message names. The error's picture shows it too.
func (p Place) And(id, time int) Place {
	p.err.Related = append([]sim.Moment{{Node: id, Time: time}}, p.err.Related...)
	return p
}

// Errorf returns a [*sim.Error] for the place.
func (p Place) Errorf(format string, args ...any) error {
	p.err.Cause = fmt.Errorf(format, args...)
	return &p.err
}
