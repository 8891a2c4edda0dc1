package mutex

import (
	"slices"

	"github.com/gophernb/gophernb/stdlib/internal/list"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// A Workload says when clients want the lock. It is immutable: each method returns a changed copy,
// or panics if its argument is invalid.
type Workload struct {
	habits
	script list.List[planned]
}

// A planned is a request in a script.
type planned struct{ id, time int }

// habits is what all clients of a workload have in common.
type habits struct {
	entries, hold      int
	minThink, maxThink int
	highest            int // the highest id in the script, or 0 if there is none
	gossip             bool
}

// Busy has each client enter that many times. By default a client asks at once, stays for 1 time unit,
// and asks again at once.
func Busy(entries int) Workload {
	if entries < 1 {
		fail("Busy(%d): the number of entries must be at least 1", entries)
	}
	return Workload{habits: habits{entries: entries, hold: 1}}
}

// At starts a script, in which these nodes ask for the lock at the given time, and no others do.
func At(time int, ids ...int) Workload { return Workload{habits: habits{hold: 1}}.At(time, ids...) }

// At adds requests to a script. A client that still waits or holds at that time asks as soon as it has left.
func (w Workload) At(time int, ids ...int) Workload {
	switch {
	case w.entries > 0:
		fail("At: a Busy workload takes no script")
	case time < 0 || len(ids) == 0 || slices.Min(ids) < 1:
		fail("At(%d, %v): it needs a time that is not negative, and ids from 1 up", time, ids)
	}
	for _, id := range ids {
		w.script = w.script.Plus(planned{id, time})
	}
	w.highest = max(w.highest, slices.Max(ids))
	return w
}

// Hold sets how long a client stays in the critical section.
func (w Workload) Hold(time int) Workload {
	if time < 1 {
		fail("Hold(%d): the time must be at least 1", time)
	}
	w.hold = time
	return w
}

// Think has a [Busy] client wait before each request, for a random time from min to max.
func (w Workload) Think(min, max int) Workload {
	switch {
	case w.entries == 0:
		fail("Think: only a Busy workload thinks; a script has its own times")
	case min < 0 || max < min || max == sim.Never:
		fail("Think(%d, %d): the times need 0 ≤ min ≤ max < sim.Never", min, max)
	}
	w.minThink, w.maxThink = min, max
	return w
}

// Gossip has a client send [Hello] to all its neighbours after each request. A later request of theirs is then caused
// by that one, in a way that the lock does not see, which puts [CheckOrder] to the test.
func (w Workload) Gossip() Workload {
	w.gossip = true
	return w
}

// Run has the workload's clients use the algorithm. The nodes must have the ids 1 to N.
// If messages go on after the last client has left, as on a token ring, the run is stopped after N more.
func (w Workload) Run(s sim.Scenario, algorithm Algorithm) *sim.Result {
	s, protocol := w.Setup(s, algorithm)
	return s.Run(protocol)
}

// Setup returns the scenario and the protocol that [Workload.Run] runs, as a sweep's series needs them.
// The scenario keeps the entries, so that measures need no replay. It also stops a token that circulates.
func (w Workload) Setup(s sim.Scenario, algorithm Algorithm) (sim.Scenario, sim.Protocol) {
	s = s.Observe(func() sim.Observer { return &ledger{} }, sim.StateChanged, sim.Crashed, sim.Restarted)
	return s.StopWhen(func(run *sim.Result) bool { return observed(run).overstays(run) }), w.Drive(algorithm)
}

// Drive returns just the protocol in which the workload's clients use the algorithm, to wrap or explore.
// Nothing in it stops a token that circulates.
func (w Workload) Drive(algorithm Algorithm) sim.Protocol {
	switch {
	case w.entries == 0 && w.highest == 0:
		fail("the workload is empty; start from Busy or At")
	case algorithm == nil:
		fail("Drive: the algorithm is nil")
	}
	var script map[int][]int
	if w.highest > 0 {
		script = map[int][]int{}
	}
	for _, r := range w.script.Items {
		script[r.id] = append(script[r.id], r.time)
	}
	return func() sim.Node {
		lock := algorithm()
		if lock == nil {
			fail("the algorithm returned a nil lock")
		}
		return &Client{Lock: lock, habits: w.habits, script: script}
	}
}
