package consensus

import (
	"fmt"
	"slices"

	"github.com/gophernb/gophernb/stdlib/plot"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// An Operation is a command as its client saw it. One that returns at a time precedes one called at that time.
type Operation struct {
	Command
	Result           int
	Called, Returned int // Returned is sim.Never if there was no answer
}

// Pending tells whether the operation had no answer. It may have taken effect, or not.
func (op Operation) Pending() bool { return op.Returned == sim.Never }

func (op Operation) String() string {
	if op.Pending() || op.Op == Put && op.Result == op.Value {
		return op.Command.String()
	}
	return fmt.Sprintf("%v → %d", op.Command, op.Result)
}

// A History is what clients saw. It shows itself as a timeline with a bar for each operation.
type History []Operation

// HistoryOf returns the operations of a run's honest clients, in the order called.
func HistoryOf(run *sim.Result) History { return historyOf(run.Records(), run.Byzantine) }

func historyOf(records []sim.Event, isByzantine func(id int) bool) History {
	var h History
	open := map[int]int{} // by client: the index of its pending operation
	for _, e := range records {
		switch r := e.Value.(type) {
		case Called:
			if !isByzantine(e.Node) {
				open[e.Node] = len(h)
				h = append(h, Operation{Command: r.Command, Called: e.Time, Returned: sim.Never})
			}
		case Returned:
			if i, found := open[e.Node]; found {
				h[i].Result, h[i].Returned = r.Result, e.Time
				delete(open, e.Node)
			}
		}
	}
	return h
}

// Answered counts the operations that are not pending.
func (h History) Answered() int {
	count := 0
	for _, op := range h {
		if !op.Pending() {
			count++
		}
	}
	return count
}

// Latency returns the mean time from a request to its answer. It panics if there was no answer.
func Latency(run *sim.Result) float64 {
	h, sum := answered(run), 0.0
	for _, op := range h {
		sum += float64(op.Returned - op.Called)
	}
	return sum / float64(len(h))
}

// MessagesPerRequest divides all messages by the requests that were answered. It panics if there were none.
func MessagesPerRequest(run *sim.Result) float64 {
	return float64(run.Messages) / float64(len(answered(run)))
}

func answered(run *sim.Result) History {
	h := slices.DeleteFunc(HistoryOf(run), Operation.Pending)
	if len(h) == 0 {
		panic(noAnswer(run))
	}
	return h
}

// Table lists the operations.
func (h History) Table() *plot.Table {
	t := plot.NewTable("client", "command", "called", "returned", "result")
	for _, op := range h {
		if op.Pending() {
			t.Add(op.Client, op.Command, op.Called, "", "")
		} else {
			t.Add(op.Client, op.Command, op.Called, op.Returned, op.Result)
		}
	}
	return t
}
