package consensus

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"github.com/anishathalye/porcupine"

	"github.com/gophernb/gophernb/stdlib/interrupt"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// Check returns nil if the history is linearizable: each operation can be given an instant between its call and its
// return, such that a single [Store] would have given the same results. Otherwise the error wraps [ErrNotLinearizable],
// or [ErrUnknown] if too many operations overlap for the search to finish, or [ErrNoProgress] if none has returned.
func (h History) Check() error {
	_, err := h.check()
	return err
}

// check also returns the first operation whose result cannot be explained, if there is one.
func (h History) check() (culprit Operation, err error) {
	for _, op := range h {
		knownOp := op.Op >= Get && op.Op <= Add
		if !knownOp || op.Called < 0 || op.Returned < op.Called {
			return culprit, fmt.Errorf("%w: %v needs a known Op and 0 ≤ Called ≤ Returned, not %d and %d",
				ErrInvalid, op, op.Called, op.Returned)
		}
	}
	if h.Answered() == 0 {
		return culprit, errNoAnswer
	}
	for _, p := range h.pieces() {
		switch p.search(sim.Never) {
		case porcupine.Unknown:
			if err == nil {
				err = fmt.Errorf("%w: too many operations on key %d overlap to search them", ErrUnknown, p.ops[0].Key)
			}
		case porcupine.Illegal:
			if op := p.culprit(); culprit == (Operation{}) || op.Returned < culprit.Returned {
				culprit = op
				err = fmt.Errorf("%w: no order of the operations lets client %d get %d from %v",
					ErrNotLinearizable, op.Client, op.Result, op.Command)
			}
		}
	}
	return culprit, err
}

// A piece is a part of a history that can be checked alone: operations on one key, which starts with a known value.
type piece struct {
	initial int
	ops     History
}

// pieceSize is the least length at which a piece is cut. The search takes memory in the square of the length.
const pieceSize = 64

// pieces cuts a key's history after an operation that overlaps no other, since its result is the key's value.
func (h History) pieces() []piece {
	h = slices.DeleteFunc(slices.Clone(h), func(op Operation) bool { return op.Pending() && op.Op == Get })
	slices.SortStableFunc(h, func(a, b Operation) int {
		return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Called, b.Called))
	})
	var pieces []piece
	first, initial, busyUntil := 0, 0, 0
	for i, op := range h {
		end := max(op.Returned, op.Called+1)
		switch {
		case i+1 == len(h) || h[i+1].Key != op.Key:
			pieces = append(pieces, piece{initial, h[first : i+1]})
			first, initial, busyUntil = i+1, 0, 0
		case i-first >= pieceSize && busyUntil <= op.Called && end <= h[i+1].Called:
			pieces = append(pieces, piece{initial, h[first : i+1]})
			first, initial = i+1, op.Result
		default:
			busyUntil = max(busyUntil, end)
		}
	}
	return pieces
}

// searchBudget bounds the steps of one search plus the words of memory that it takes. Unlike a time limit,
// it gives the same verdict on any machine.
const searchBudget = 1 << 24

// search checks the piece as it stood at a time.
func (p piece) search(now int) porcupine.CheckResult {
	interrupt.Check()
	budget := searchBudget
	switch {
	case porcupine.CheckOperations(p.problem(now, &budget)):
		return porcupine.Ok
	case budget < 0:
		return porcupine.Unknown
	}
	return porcupine.Illegal
}

// order returns the operations of a linearizable piece in an order that explains their results.
func (p piece) order() (order History) {
	budget := searchBudget
	model, ops := p.problem(sim.Never, &budget)
	_, found := porcupine.CheckOperationsVerbose(model, ops, 0)
	for _, op := range found.PartialLinearizationsOperations()[0][0] {
		order = append(order, op.Input.(Operation))
	}
	return order
}

// problem puts the piece, as it stood at a time, in Porcupine's terms. The model counts the budget down.
func (p piece) problem(now int, budget *int) (model porcupine.Model, ops []porcupine.Operation) {
	for _, op := range p.ops {
		if op.Called > now {
			break
		}
		call, ret := 2*int64(op.Called)+1, int64(sim.Never)
		if op.Returned > now || op.Pending() {
			op.Returned = sim.Never
		} else {
			ret = max(call, 2*int64(op.Returned))
		}
		ops = append(ops, porcupine.Operation{Input: op, Call: call, Return: ret})
	}
	model = porcupine.Model{
		Init: func() any { return p.initial },
		Hash: func(value any) uint64 { return uint64(value.(int)) },
		Step: func(value, input, _ any) (bool, any) {
			op := input.(Operation)
			after := op.on(value.(int))
			*budget--
			wrongResult := !op.Pending() && after != op.Result
			if *budget < 0 || wrongResult {
				return false, nil
			}
			*budget -= 16 + len(ops)/64
			return true, after
		},
	}
	return model, ops
}

// points returns a linearization point for each answered operation of a linearizable history.
// The points are spread over the times that the order allows.
func (h History) points() map[Operation]int {
	points := map[Operation]int{}
	for _, p := range h.pieces() {
		order, at := p.order(), 0
		for i, op := range order {
			// The operations from this one to the first that returns have to share the time until that return.
			rest := order[i:]
			first := slices.MinFunc(rest, func(a, b Operation) int { return cmp.Compare(a.Returned, b.Returned) })
			at = max(at, op.Called)
			if !op.Pending() {
				at += (first.Returned - at) / (slices.Index(rest, first) + 2)
				points[op] = at
			}
		}
	}
	return points
}

// culprit returns the operation whose return makes the piece illegal.
func (p piece) culprit() Operation {
	ops := slices.DeleteFunc(slices.Clone(p.ops), Operation.Pending)
	slices.SortStableFunc(ops, func(a, b Operation) int { return cmp.Compare(a.Returned, b.Returned) })
	i := sort.Search(len(ops)-1, func(i int) bool { return p.search(ops[i].Returned) == porcupine.Illegal })
	// Of those that return together, blame one without which the rest could be explained.
	for _, op := range ops[i:] {
		if op.Returned > ops[i].Returned {
			break
		}
		rest := piece{p.initial, slices.Clone(p.ops)}
		rest.ops[slices.Index(rest.ops, op)].Returned = sim.Never
		if rest.search(op.Returned) == porcupine.Ok {
			return op
		}
	}
	return ops[i]
}

// inLogOrder returns the history with each operation at the instant when it was first applied, or false if some
// answered operation has no such instant between its call and its return. If that history is linearizable so is
// this one, and it needs no search, however many clients there are.
func (h History) inLogOrder(applied map[Command]application) (History, bool) {
	var narrowed History
	for _, op := range h {
		switch a := applied[op.Command]; {
		case a.index > 0 && op.Called < a.time && a.time <= op.Returned:
			op.Called = a.index
			if !op.Pending() {
				op.Returned = a.index
			}
			narrowed = append(narrowed, op)
		case !op.Pending():
			return nil, false
		}
	}
	return narrowed, true
}
