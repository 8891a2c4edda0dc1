package consensus

import (
	"errors"
	"fmt"

	"github.com/gophernb/gophernb/stdlib/sim"
)

// What the checks find. Their errors wrap one of these.
var (
	ErrDisagreement    = errors.New("disagreement")
	ErrInvalid         = errors.New("invalid")
	ErrTwoLeaders      = errors.New("two leaders")
	ErrNotLinearizable = errors.New("not linearizable")
	ErrUnknown         = errors.New("unknown")
	ErrNoProgress      = errors.New("no progress")
)

// Check returns a [*sim.Error] unless the run passes [CheckSafety], and every client that is up at the end
// has had all its answers.
func Check(run *sim.Result) error {
	if err := CheckSafety(run); err != nil {
		return err
	}
	for _, op := range HistoryOf(run) {
		if op.Pending() && !run.Crashed(int(op.Client)) {
			return blame(run, int(op.Client), run.End(), "%w: its request %v of time %d has no answer", ErrNoProgress, op.Command, op.Called)
		}
	}
	for _, id := range run.IDs() {
		if m, ok := run.Node(id).(*member); ok && !m.cluster.IsServer(id) && run.State(id) != "done" && !run.Crashed(id) {
			return blame(run, id, run.End(), "%w: the client has not made all its requests", ErrNoProgress)
		}
	}
	return nil
}

// CheckSafety returns a [*sim.Error] unless all of this holds. What Byzantine nodes record is ignored.
//
//   - No two servers, crashed ones included, have applied different commands at one index.
//   - Each command that was applied had been requested.
//   - No two servers have led one term.
//   - The clients' history is linearizable.
//   - Each write that was answered is in the log.
//   - At least one request was answered. Doing nothing is safe, but is no evidence: that error is [ErrNoProgress].
func CheckSafety(run *sim.Result) error {
	if err := usable(run); err != nil {
		return err
	}
	applied, err := checkLogs(run)
	if err != nil {
		return err
	}
	history := HistoryOf(run)
	if history.Answered() == 0 {
		return noAnswer(run)
	}
	if narrowed, ok := history.inLogOrder(applied); ok && narrowed.Check() == nil {
		return nil
	}
	if culprit, err := history.check(); errors.Is(err, ErrNotLinearizable) {
		return blame(run, int(culprit.Client), culprit.Returned, "%w", err)
	} else if err != nil {
		return blame(run, sim.NoNode, run.End(), "%w", err)
	}
	for _, op := range history {
		if !op.Pending() && op.Op != Get && applied[op.Command].index == 0 {
			return blame(run, int(op.Client), op.Returned, "%w: %v was answered, but no server has applied it", ErrInvalid, op.Command)
		}
	}
	return nil
}

// An application is where and when a command was first applied. It is zero for one that was only requested.
type application struct{ index, time int }

func checkLogs(run *sim.Result) (map[Command]application, error) {
	type entry struct {
		server  int
		command Command
	}
	var log []entry
	leaders := map[int]int{}
	applied := map[Command]application{{}: {}}
	for _, e := range run.Records() {
		if r, ok := e.Value.(Called); ok {
			applied[r.Command] = application{}
		}
		if run.Byzantine(e.Node) {
			continue
		}
		switch r := e.Value.(type) {
		case Leading:
			if other, taken := leaders[r.Term]; taken && other != e.Node {
				return nil, blame(run, e.Node, e.Time, "%w: it leads term %d, as node %d did", ErrTwoLeaders, r.Term, other)
			}
			leaders[r.Term] = e.Node
		case Applied:
			if r.Index < 1 || r.Index > len(log)+1 {
				return nil, blame(run, e.Node, e.Time, "%w: it applied index %d, when the next is %d", ErrInvalid, r.Index, len(log)+1)
			}
			if r.Index > len(log) {
				log = append(log, entry{e.Node, r.Command})
				if a, requested := applied[r.Command]; !requested {
					return nil, blame(run, e.Node, e.Time, "%w: it applied %v, which no client had requested", ErrInvalid, r.Command)
				} else if a.index == 0 {
					applied[r.Command] = application{r.Index, e.Time}
				}
			}
			if first := log[r.Index-1]; first.command != r.Command {
				return nil, blame(run, e.Node, e.Time, "%w: it applied %v at index %d, where node %d applied %v",
					ErrDisagreement, r.Command, r.Index, first.server, first.command)
			}
		}
	}
	return applied, nil
}

var errNoAnswer = fmt.Errorf("%w: no request was answered", ErrNoProgress)

func noAnswer(run *sim.Result) error { return blame(run, sim.NoNode, run.End(), "%w", errNoAnswer) }

func usable(run *sim.Result) error {
	if run == nil {
		return errors.New("consensus: there is no run to check")
	}
	return run.Err()
}

func blame(run *sim.Result, id, time int, format string, args ...any) error {
	return &sim.Error{Node: id, Time: time, Cause: fmt.Errorf(format, args...), Run: run}
}
