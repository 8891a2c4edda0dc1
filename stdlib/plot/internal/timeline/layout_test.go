package timeline

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gophernb/gophernb/stdlib/plot/internal/canvas"
	"github.com/gophernb/gophernb/stdlib/plot/internal/canvas/canvastest"
	"github.com/gophernb/gophernb/stdlib/plot/internal/run"
)

func TestAxisIsToScaleBetweenFolds(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 8))
		times, foldings := []int64{0}, map[int64]folding{}
		for range r.IntN(40) {
			last, how := times[len(times)-1], []folding{idle, idle, busy, omitted}[r.IntN(2+int(seed%3))]
			longest := []int64{1, 3, 30, 1 << 56}[r.IntN(4)]
			if how == busy {
				longest = 30
			}
			times, foldings[last] = append(times, last+1+r.Int64N(longest)), how
		}
		a := newAxis(times, func(from, _ int64) folding { return foldings[from] }, 1, 10, 800, 96)
		if a.x(0) != 10 || a.right() > 810.001 {
			t.Fatalf("seed %d: the axis runs from %v to %v", seed, a.x(0), a.right())
		}
		for i, to := range times[1:] {
			length, how := to-times[i], foldings[times[i]]
			folded := slices.ContainsFunc(a.stretches, func(s stretch) bool { return s.from == to })
			mayFold := how == omitted || how == idle && length >= 8
			if folded && !mayFold || !folded && how == omitted {
				t.Fatalf("seed %d: a time of %d, of the kind %d, is folded: %v", seed, length, how, folded)
			}
			want := float64(length) * a.unit
			if folded {
				want = a.fold
			}
			if got := a.x(to) - a.x(times[i]); math.Abs(got-want) > 1e-6 || got < 0.5 {
				t.Fatalf("seed %d: %d to %d takes %v pixels, want %v", seed, times[i], to, got, want)
			}
		}
	}
}

func TestCutPassesBetweenItsEvents(t *testing.T) {
	r := &run.Run{Lanes: []string{"a"}, End: 3}
	for i, time := range []int64{0, 1, 2, 2, 2} {
		r.Marks = append(r.Marks, run.Mark{Moment: run.Moment{Time: time, Step: 2 + 2*i}, Kind: run.Wake})
	}
	d := newDiagram(r).grow()
	for time := range int64(4) {
		for step := range 12 {
			x := d.crossing(run.Cut{Times: []int64{time}, Steps: []int{step}}, 0)
			for i, e := range d.events {
				if before := e.Compare(run.Moment{Time: time, Step: step}) <= 0; before != (d.xs[i] < x) {
					t.Errorf("the cut after time %d, step %d is on the wrong side of %v", time, step, e.Moment)
				}
			}
		}
	}
}

func TestOperationsAreToScale(t *testing.T) {
	r := &run.Run{Lanes: []string{"a", "b"}, End: 5000}
	for _, op := range [][3]int64{{0, 1, 159}, {1, 1, 52}, {1, 53, 68}, {1, 70, 71}, {1, 72, 73}, {0, 4990, 5000}} {
		lane := int(op[0])
		from, to := run.Moment{Lane: lane, Time: op[1]}, run.Moment{Lane: lane, Time: op[2]}
		r.Operations = append(r.Operations, run.Operation{From: from, To: to})
	}
	d := newDiagram(r).grow()
	if len(d.axis.stretches) != 2 {
		t.Errorf("only the idle time from 159 to 4990 should be folded: %v", d.axis.stretches)
	}
	for _, op := range r.Operations {
		got, want := d.x(op.To)-d.x(op.From), float64(op.To.Time-op.From.Time)*d.axis.unit
		if math.Abs(got-want) > 1e-6 {
			t.Errorf("%v takes %v pixels, want %v", op, got, want)
		}
	}
}

func TestFailureLeavesACrashInSight(t *testing.T) {
	failureBelowLane := func(others ...run.Mark) float64 {
		failure := run.Mark{Moment: run.Moment{Time: 50, Step: 9}, Kind: run.Failure}
		d := newDiagram(&run.Run{Lanes: []string{"a"}, End: 100, Marks: append(others, failure)}).grow()
		for _, circle := range canvastest.Shapes[canvas.Circle](d.f.Items) {
			if circle.Radius == 8 && circle.Centre.Y >= d.ys[0] {
				return circle.Centre.Y - d.ys[0]
			}
		}
		return math.NaN()
	}
	crashAt := func(time int64) run.Mark { return run.Mark{Moment: run.Moment{Time: time}, Kind: run.Crash} }
	if apart, together := failureBelowLane(crashAt(10)), failureBelowLane(crashAt(50)); apart != 0 || together != 17 {
		t.Errorf("the failure is %v pixels below its lane after a crash, and %v at one", apart, together)
	}
}
