package mutex

import (
	"errors"
	"math"

	"github.com/gophernb/gophernb/stdlib/internal/blame"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// What a check's [*sim.Error] wraps.
var (
	ErrSafety   = errors.New("safety is violated")
	ErrLiveness = errors.New("liveness is violated")
	ErrOrder    = errors.New("causal order is violated")
)

// entered returns the ledger of a run that has something to check.
func entered(run *sim.Result) (*ledger, error) {
	if err := blame.Unusable(run); err != nil {
		return nil, err
	}
	l := ledgerOf(run)
	if l.entries == 0 {
		return nil, blame.End(run).Errorf("%w: no node ever entered, by setting the state %q", ErrLiveness, Held)
	}
	return l, nil
}

// Check returns an error unless the run is safe and live.
// Like the other checks, it fails a run in which nobody entered.
func Check(run *sim.Result) error {
	l, err := entered(run)
	if err == nil {
		err = l.safety(run)
	}
	if err == nil {
		err = l.liveness(run)
	}
	return err
}

// CheckSafety returns an error if two nodes held the lock at once. A node that has crashed holds nothing.
// It also fails a run in which every node entered and left within one call of a handler, as such stays cannot overlap.
func CheckSafety(run *sim.Result) error {
	l, err := entered(run)
	if err != nil {
		return err
	}
	return l.safety(run)
}

func (l *ledger) safety(run *sim.Result) error {
	if l.unsafe {
		first, second := l.overlap[0], l.overlap[1]
		return blame.At(run, second.Node, second.Entered).And(first.Node, first.Entered).
			Errorf("%w: it enters while node %d, which entered at time %d, is still inside",
				ErrSafety, first.Node, first.Entered)
	}
	if l.fleeting == l.entries {
		return blame.End(run).Errorf("there is no safety to check: " +
			"each node left in the handler in which it entered; let it stay until a timer fires")
	}
	return nil
}

// CheckLiveness returns an error if a node that has not crashed still waits at the end, gave up a request,
// or has not come to one that its workload calls for.
func CheckLiveness(run *sim.Result) error {
	l, err := entered(run)
	if err != nil {
		return err
	}
	return l.liveness(run)
}

func (l *ledger) liveness(run *sim.Result) error {
	if e := l.withdrawn; e != nil {
		return blame.At(run, e.Node, e.Requested).Errorf("%w: it gave up this request without entering", ErrLiveness)
	}
	for _, id := range run.IDs() {
		if c := l.clients.get(id); c.waits {
			return blame.At(run, id, run.End()).And(id, c.Requested).
				Errorf("%w: it has waited since time %d, and the run is over", ErrLiveness, c.Requested)
		}
		if c, ok := run.Node(id).(*Client); ok && !run.Crashed(id) && c.owesRequest(id) {
			return blame.At(run, id, run.End()).
				Errorf("%w: the run is over, and it has not made all its requests", ErrLiveness)
		}
	}
	return nil
}

// A request is one that has been made in a run.
type request struct {
	node, time, step int
	turn             int // its place in the order of entry, from 1; unserved if it has none, 0 if it was given up
}

const unserved = math.MaxInt

// CheckOrder returns an error if one request happened before another, and yet the later one was served first.
// It also fails a run in which no request happened before that of another node, as that shows nothing.
// It takes constant time for each event, and replays a run whose trace was not kept.
func CheckOrder(run *sim.Result) error {
	if _, err := entered(run); err != nil {
		return err
	}
	requests := turns(run)
	// Of all the requests in an event's causal past, only the one that is served last can be overtaken.
	known := map[int]int{} // by node: the place in requests of that one
	carried := make([]int32, run.Messages+1)
	next, related := 1, false
	learned := map[int]bool{}
	for e := range run.Events() {
		switch {
		case e.Kind == sim.Sent:
			carried[e.Serial] = int32(known[e.Node])
		case e.Kind == sim.Received:
			told := int(carried[e.Serial])
			if requests[told].turn > requests[known[e.Node]].turn {
				known[e.Node] = told
			}
			if !related && told > 0 && requests[told].node != e.Node {
				learned[e.Node] = true
			}
		case e.Kind == sim.StateChanged && next < len(requests) && requests[next].at(e):
			own, earlier := requests[next], requests[known[e.Node]]
			if own.turn != 0 && earlier.turn > own.turn {
				return blame.At(run, e.Node, e.Time).And(earlier.node, earlier.time).Errorf(
					"%w: this request is served before the one that node %d made at time %d, which happened before it",
					ErrOrder, earlier.node, earlier.time)
			}
			if own.turn != 0 {
				known[e.Node] = next
			}
			related = related || learned[e.Node]
			next++
		}
	}
	if !related {
		return blame.End(run).Errorf("there is no order to check: no request happened before that of another node")
	}
	return nil
}

func (r request) at(e sim.Event) bool { return e.Step == r.step && e.Value == Wanted }

// turns lists the requests in the order in which they were made. Entry 0 is a blank, which stands for no request.
func turns(run *sim.Result) []request {
	requests := []request{{}}
	open := map[int]int{} // by node: the place of its request that is not served yet
	turn := 0
	for e := range run.Events() {
		if e.Kind != sim.StateChanged && e.Kind != sim.Crashed {
			continue
		}
		switch i := open[e.Node]; {
		case e.Value == Wanted && i == 0:
			open[e.Node] = len(requests)
			requests = append(requests, request{e.Node, e.Time, e.Step, unserved})
		case e.Value == Held && i != 0:
			turn++
			requests[i].turn, open[e.Node] = turn, 0
		case e.Kind == sim.Crashed || e.Value == Released || e.Value == "":
			requests[i].turn, open[e.Node] = 0, 0
		}
	}
	return requests
}
