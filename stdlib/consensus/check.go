package consensus

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gophernb/gophernb/stdlib/internal/blame"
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
// has had all its answers. A run of [Paxos] has no clients, and is judged by [CheckDecision].
func Check(run *sim.Result) error {
	if err := blame.Unusable(run); err != nil {
		return err
	}
	if paxos, ok := run.Node(run.IDs()[0]).(*PaxosNode); ok {
		return CheckDecision(run, paxos.inputs...)
	}
	if err := CheckSafety(run); err != nil {
		return err
	}
	for _, op := range HistoryOf(run) {
		client := int(op.Client)
		if op.Pending() && !run.Crashed(client) {
			return blame.At(run, client, run.End()).And(client, op.Called).
				Errorf("%w: its request %v of time %d has no answer", ErrNoProgress, op.Command, op.Called)
		}
	}
	for _, id := range run.IDs() {
		m, ok := run.Node(id).(*member)
		isClient := ok && !m.cluster.IsServer(id)
		if isClient && run.State(id) != "done" && !run.Crashed(id) {
			return blame.At(run, id, run.End()).Errorf("%w: the client has not made all its requests", ErrNoProgress)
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
	if err := blame.Unusable(run); err != nil {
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
	culprit, err := history.check()
	if errors.Is(err, ErrNotLinearizable) {
		return blameOperation(run, culprit).Errorf("%w", err)
	}
	if err != nil {
		return blame.End(run).Errorf("%w", err)
	}
	for _, op := range history {
		answeredWrite := !op.Pending() && op.Op != Get
		if answeredWrite && applied[op.Command].index == 0 {
			return blameOperation(run, op).
				Errorf("%w: %v was answered, but no server has applied it", ErrInvalid, op.Command)
		}
	}
	return nil
}

// blameOperation points to the return of an operation, and to its call.
func blameOperation(run *sim.Result, op Operation) blame.Place {
	return blame.At(run, int(op.Client), op.Returned).And(int(op.Client), op.Called)
}

// An application is where and when a command was first applied. It is zero for one that was only requested.
type application struct{ index, time int }

// checkLogs checks the servers' records of leading and applying. It returns every command that a client requested.
func checkLogs(run *sim.Result) (map[Command]application, error) {
	var log []sim.Event            // for each index, the first record that it was applied
	leaders := map[int]sim.Event{} // by term
	noOp := Command{}              // needs no request
	applied := map[Command]application{noOp: {}}
	for _, e := range run.Records() {
		if r, ok := e.Value.(Called); ok {
			applied[r.Command] = application{}
		}
		if run.Byzantine(e.Node) {
			continue
		}
		switch r := e.Value.(type) {
		case Leading:
			if other, taken := leaders[r.Term]; taken && other.Node != e.Node {
				return nil, blame.At(run, e.Node, e.Time).And(other.Node, other.Time).
					Errorf("%w: it leads term %d, as node %d did", ErrTwoLeaders, r.Term, other.Node)
			}
			leaders[r.Term] = e
		case Applied:
			next := len(log) + 1
			if r.Index < 1 || r.Index > next {
				return nil, blame.At(run, e.Node, e.Time).
					Errorf("%w: it applied index %d, when the next is %d", ErrInvalid, r.Index, next)
			}
			if r.Index == next {
				log = append(log, e)
				earlier, requested := applied[r.Command]
				if !requested {
					return nil, blame.At(run, e.Node, e.Time).
						Errorf("%w: it applied %v, which no client had requested", ErrInvalid, r.Command)
				}
				if earlier.index == 0 {
					applied[r.Command] = application{r.Index, e.Time}
				}
			}
			first := &log[r.Index-1]
			if agreed := first.Value.(Applied).Command; agreed != r.Command {
				own, other := tellApart(r.Command, agreed)
				return nil, blame.At(run, e.Node, e.Time).And(first.Node, first.Time).
					Errorf("%w: it applied %v at index %d, where node %d applied %v",
						ErrDisagreement, own, r.Index, first.Node, other)
			}
		}
	}
	return applied, nil
}

// tellApart writes two commands, with their clients if they would look alike without.
func tellApart(a, b Command) (string, string) {
	if a.String() != b.String() {
		return a.String(), b.String()
	}
	const format = "%v (request %d of client %d)"
	return fmt.Sprintf(format, a, a.Seq, a.Client), fmt.Sprintf(format, b, b.Seq, b.Client)
}

var errNoAnswer = fmt.Errorf("%w: no request was answered", ErrNoProgress)

func noAnswer(run *sim.Result) error { return blame.End(run).Errorf("%w", errNoAnswer) }

// CheckDecision returns a [*sim.Error] unless the run has solved consensus on one value:
//
//   - Agreement: all decisions that honest nodes ever made are the same.
//   - Validity: that decision is one of the inputs.
//   - Termination: each honest node that is up at the end has decided.
func CheckDecision(run *sim.Result, inputs ...int) error {
	if err := blame.Unusable(run); err != nil {
		return err
	}
	var first sim.Event
	for e := range run.Events() {
		if e.Kind != sim.Decided || run.Byzantine(e.Node) {
			continue
		}
		here := blame.At(run, e.Node, e.Time)
		if value, ok := e.Value.(int); !ok || !slices.Contains(inputs, value) {
			return here.Errorf("%w: it decided the %T %v, which is none of the inputs %v",
				ErrInvalid, e.Value, e.Value, inputs)
		}
		if first.Value == nil {
			first = e
		}
		if e.Value != first.Value {
			return here.And(first.Node, first.Time).Errorf("%w: it decided %v, after node %d had decided %v",
				ErrDisagreement, e.Value, first.Node, first.Value)
		}
	}
	if first.Value == nil {
		return blame.End(run).Errorf("%w: no node has decided", ErrNoProgress)
	}
	for _, id := range run.IDs() {
		if run.Decision(id) == nil && !run.Crashed(id) && !run.Byzantine(id) {
			return blame.At(run, id, run.End()).Errorf("%w: it has not decided", ErrNoProgress)
		}
	}
	return nil
}
