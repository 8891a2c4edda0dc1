package consensus

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/plot"
)

// Display draws the timeline.
func (h History) Display() display.Bundle { return h.Timeline().Display() }

// leadUp is how many operations of a long history are drawn before an answer that no order explains.
const leadUp = 40

// Timeline draws each operation as a bar on its client's lane, with its linearization point.
// If there are no such points, it marks the first answer that no order explains.
// Of a long history with such an answer, it draws the operations that lead to it.
func (h History) Timeline() plot.Timeline {
	t := plot.Timeline{
		Title: fmt.Sprintf("What the clients saw: %d of %d requests answered", h.Answered(), len(h)),
		Note:  "The history is linearizable.",
		Kinds: []string{Put.String(), Get.String(), Add.String()},
	}
	culprit, err := h.check()
	if err != nil {
		t.Note = fmt.Sprint("Verdict: ", err)
	}
	hasCulprit := culprit != Operation{}
	var points map[Operation]int
	if err == nil && len(h) <= plot.MaxOperations {
		points = h.points()
		t.Note += " Each triangle marks an instant at which its operation can have taken effect."
	}

	ops := slices.Clone(h)
	slices.SortStableFunc(ops, func(a, b Operation) int { return cmp.Compare(a.Called, b.Called) })
	if hasCulprit && len(ops) > leadUp {
		ops = slices.DeleteFunc(ops, func(op Operation) bool { return op.Called > culprit.Returned })
		start := ops[max(0, len(ops)-leadUp)].Called
		ops = slices.DeleteFunc(ops, func(op Operation) bool { return op.Returned < start })
		t.Start, t.End = int64(start), int64(culprit.Returned)
		t.Note += fmt.Sprintf(" (showing times %d to %d)", t.Start, t.End)
	}

	lanes := ops.lanes()
	hasIt := func(lane History) bool { return slices.Contains(lane, culprit) }
	if i := slices.IndexFunc(lanes, hasIt); i >= plot.MaxLanes { // That lane would not be drawn.
		lanes[0], lanes[i] = lanes[i], lanes[0]
	}
	for lane, ops := range lanes {
		t.Lanes = append(t.Lanes, fmt.Sprint("client ", ops[0].Client))
		for _, op := range ops {
			bar := op.bar(lane)
			t.Operations = append(t.Operations, bar)
			if at, ok := points[op]; ok {
				point := plot.Mark{Lane: lane, Time: int64(at), Step: bar.ToStep, Kind: plot.Point}
				if at == op.Called {
					point.Step = bar.FromStep
				}
				t.Marks = append(t.Marks, point)
			}
			if hasCulprit && op == culprit {
				t.Marks = append(t.Marks, plot.Mark{
					Lane: lane, Time: bar.To, Step: bar.ToStep, Kind: plot.Failure, Label: "impossible",
				})
			}
		}
	}
	return t
}

// lanes sorts operations, which are in the order called, by client. A client whose operations overlap gets several
// lanes, as happens when it restarts while a request is pending.
func (h History) lanes() []History {
	var lanes []History
	byClient := map[int32][]int{}
	for _, op := range h {
		own := byClient[op.Client]
		i := slices.IndexFunc(own, func(lane int) bool { return lanes[lane][len(lanes[lane])-1].precedes(op) })
		if i < 0 {
			byClient[op.Client] = append(own, len(lanes))
			lanes = append(lanes, History{op})
		} else {
			lanes[own[i]] = append(lanes[own[i]], op)
		}
	}
	slices.SortStableFunc(lanes, func(a, b History) int { return cmp.Compare(a[0].Client, b[0].Client) })
	return lanes
}

// precedes tells whether op returned before another operation was called.
func (op Operation) precedes(other Operation) bool {
	return op.Returned <= other.Called && op.Called < other.Called
}

// bar draws an operation. Its steps put a return before the calls of the same time, unless it took no time at all.
func (op Operation) bar(lane int) plot.Operation {
	bar := plot.Operation{
		Lane: lane, From: int64(op.Called), To: int64(op.Called), FromStep: 1, ToStep: 1,
		Kind: op.Op.String(), Label: op.Command.String(), Pending: op.Pending(),
	}
	if op.Pending() {
		return bar
	}
	if op.Returned > op.Called {
		bar.To, bar.ToStep = int64(op.Returned), 0
	}
	if op.Op != Put || op.Result != op.Value {
		bar.Result = strconv.Itoa(op.Result)
	}
	return bar
}
