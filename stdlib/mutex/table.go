package mutex

import (
	"fmt"

	"github.com/gophernb/gophernb/stdlib/plot"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// MaxCompared is the most nodes that [CostOf] and [Compare] take.
const MaxCompared = 64

// A Cost is an algorithm's row in the textbook's table, as measured with messages that take 1 time unit.
type Cost struct {
	// ToEnter counts the messages that arrive between a lone request and its entry.
	// ToLeave counts those that are sent from the entry to the exit.
	ToEnter, ToLeave Range
	ClientDelay      Range
	SyncDelay        Range
	// Busy is the number of messages an entry when all clients always want the lock.
	Busy float64
}

// CostOf measures an algorithm on a complete graph of n nodes. Each client asks alone, at each of the times 0 to n;
// each asks while each other holds the lock; then all are busy. It panics if any of these runs fails [Check].
func CostOf(n int, algorithm Algorithm) Cost {
	if n < 3 || n > MaxCompared {
		fail("the number of nodes to compare on is %d, and must be from 3 to %d", n, MaxCompared)
	}
	checked := func(s sim.Scenario, w Workload) (*sim.Result, Metrics) {
		run := w.Run(s, algorithm)
		if err := Check(run); err != nil {
			panic(err)
		}
		return run, Measure(run)
	}
	s := sim.Complete(n).Trace(0)
	busyRun, busy := checked(s, Busy(10).Hold(2))
	var clients []int
	for id := 1; id <= n; id++ {
		if observed(busyRun).clients.get(id).Node == id {
			clients = append(clients, id)
		}
	}

	var toEnter, toLeave, client, sync tally
	for _, id := range clients {
		for time := 0; time <= n; time++ {
			var sent, arrived, asked, entered int
			_, m := checked(s.Watch(func(e sim.Event) {
				switch {
				case e.Kind == sim.Sent:
					sent++
				case e.Kind == sim.Received:
					arrived++
				case e.Value == Wanted:
					asked = arrived
				case e.Value == Held:
					toEnter.add(arrived - asked)
					entered = sent
				}
			}, sim.Sent, sim.Received, sim.StateChanged), At(time, id))
			toLeave.add(m.Messages - entered)
			client.add(m.ClientDelay.Max)
		}
		for _, other := range clients {
			if other != id {
				if _, m := checked(s, At(0, id).At(3*n, other).Hold(6*n)); m.SyncDelay.Count > 0 {
					sync.add(m.SyncDelay.Max)
				}
			}
		}
	}
	return Cost{toEnter.result(), toLeave.result(), client.result(), sync.result(), busy.PerEntry()}
}

// Compare returns a table with the [CostOf] each algorithm.
func Compare(n int, algorithms ...Algorithm) *plot.Table {
	if len(algorithms) == 0 {
		fail("Compare needs an algorithm")
	}
	t := plot.NewTable("algorithm", "messages to enter", "to leave", "an entry, all busy",
		"client delay", "synchronisation delay")
	t.Title = fmt.Sprintf("Measured on %d nodes", n)
	for _, algorithm := range algorithms {
		c := CostOf(n, algorithm)
		name := Busy(1).Drive(algorithm).Name()
		busy := fmt.Sprintf("%.4g", c.Busy)
		t.Add(name, c.ToEnter.String(), c.ToLeave.String(), busy, c.ClientDelay.String(), c.SyncDelay.String())
	}
	return t
}
