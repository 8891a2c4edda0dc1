// Package detector holds failure detectors, one to a file, and the measures by which they are judged.
//
//	run := sim.Complete(8).Crash(3, 50).Until(200).Run(detector.AllToAll(10, 25))
//	detector.Judge(run) // completeness, false alarms, detection time and load
//
// A detector never stops by itself, so its scenario needs an Until. Any protocol whose nodes announce their
// verdicts with [Suspect], [Declare] and [Clear] is judged just as the ones here are.
package detector

import (
	"fmt"

	"github.com/gophernb/gophernb/stdlib/sim"
)

// A Status is what one node thinks of another.
type Status int32

// The statuses, from best to worst.
const (
	Alive Status = iota
	Suspected
	Dead
)

func (s Status) String() string {
	switch s {
	case Alive:
		return "alive"
	case Suspected:
		return "suspected"
	case Dead:
		return "dead"
	}
	return fmt.Sprintf("Status(%d)", int(s))
}

// A Verdict is what [Suspect], [Declare] and [Clear] add to the records of a run.
type Verdict struct {
	ID     int
	Status Status
}

func (v Verdict) String() string { return fmt.Sprintf("%d %v", v.ID, v.Status) }

// Suspect records that the node has noticed the silence of node id. That counts for the detection time,
// but neither for completeness nor as a false alarm.
func Suspect(c *sim.Ctx, id int) { c.Record(Verdict{id, Suspected}) }

// Declare records that the node holds node id to be dead, until it calls [Clear] or crashes itself.
func Declare(c *sim.Ctx, id int) { c.Record(Verdict{id, Dead}) }

// Clear records that the node no longer holds node id to be dead.
func Clear(c *sim.Ctx, id int) { c.Record(Verdict{id, Alive}) }

// MaxTime is the longest period or time-out.
const MaxTime = 1 << 30

// InRange panics, with the name of the parameter, unless its value is from least to [MaxTime].
func InRange(name string, value, least int) {
	if value < least || value > MaxTime {
		panic(fmt.Errorf("detector: %s is %d, but must be from %d to %d", name, value, least, MaxTime))
	}
}
