package search

import (
	"errors"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

// counters is the model of n counters that each go from 0 to top.
func counters(n int, top uint32, judge Expander) Model {
	return Model{Initial: make([]uint32, n), NewExpander: func() Expander {
		var next []uint32
		return func(state []uint32, out *Out) {
			if judge != nil {
				judge(state, out)
			}
			for i, x := range state {
				if x < top {
					next = append(next[:0], state...)
					next[i]++
					out.Step(uint64(i), next)
				}
			}
		}
	}}
}

func graph(edges [][]uint32, judge Expander) Model {
	return Model{Initial: []uint32{0}, Action: actionOf, NewExpander: func() Expander {
		return func(state []uint32, out *Out) {
			judge(state, out)
			for i, to := range edges[state[0]] {
				out.Step(uint64(i), []uint32{to})
			}
		}
	}}
}

func TestCountsAndLimits(t *testing.T) {
	m := counters(2, 199, nil)
	for _, o := range []Limits{{}, {States: 40000}, {Depth: 398}} {
		if r := Exhaust(m, o); r.Verdict != Holds || r.States != 40000 || r.Depth != 398 {
			t.Errorf("%+v: %v, %v", o, r.Verdict, r.Stats)
		}
	}
	for _, o := range []Limits{{States: 39999}, {Depth: 397}, {Memory: 100_000}, {Time: time.Nanosecond}} {
		if r := Exhaust(m, o); r.Verdict != Unknown || !strings.Contains(r.Reason, "limit") {
			t.Errorf("%+v: %v, %s", o, r.Verdict, r.Reason)
		}
	}
	cutShort := counters(2, 2, func(_ []uint32, out *Out) { out.Cut("why") })
	if r := Exhaust(cutShort, Limits{}); r.Verdict != Unknown || r.Reason != "why" {
		t.Errorf("a cut gave %v, %s", r.Verdict, r.Reason)
	}
	if r := Exhaust(counters(40_000, 0, nil), Limits{}); r.Verdict != Unknown {
		t.Errorf("a huge state gave %v", r.Verdict)
	}
}

func TestSameOnAnyCores(t *testing.T) {
	m := counters(6, 7, func(s []uint32, out *Out) {
		if s[0]+s[1] == 9 {
			out.Reach("nine")
		}
		if s[2]*s[3]*s[4]*s[5] > 700 {
			out.Violate("product")
		}
	})
	for _, search := range []func(Limits) Result{
		func(o Limits) Result { return Exhaust(m, o) },
		func(o Limits) Result { return Sample(m, o, 3, 100) },
	} {
		one, many := search(Limits{Cores: 1}), search(Limits{Cores: 7})
		one.Elapsed, one.Bytes, many.Elapsed, many.Bytes = 0, 0, 0, 0
		if one.Verdict != Violated || len(one.Path) > 22 || !reflect.DeepEqual(one, many) {
			t.Errorf("one core: %+v\nseven: %+v", one, many)
		}
		again, err := Follow(m, one.Path.Choices())
		if err != nil || again.Verdict != Violated || !reflect.DeepEqual(again.Path, one.Path) {
			t.Errorf("replay: %+v, %v", again, err)
		}
	}
	if _, err := Follow(m, []int{0, 6}); err == nil {
		t.Error("an impossible choice was followed")
	}
	if r := Sample(counters(2, 2, nil), Limits{}, 1, 50); r.Verdict != Unknown || r.Walks != 50 {
		t.Errorf("sampling gave %+v", r)
	}
}

// distances is a naive breadth-first search through the states that pass.
func distances(edges [][]uint32, from []uint32, pass func(uint32) bool) map[uint32]int {
	d := map[uint32]int{}
	for level := 0; len(from) > 0; level++ {
		var next []uint32
		for _, s := range from {
			if _, seen := d[s]; !seen {
				d[s] = level
				if pass(s) {
					next = append(next, edges[s]...)
				}
			}
		}
		from = next
	}
	return d
}

// actionOf names the actions of a test graph. Two edges in a row are the outcomes of one action in every third state,
// and the action 2 is never owed.
func actionOf(state []uint32, label uint64) (action uint64, isOwed bool) {
	if state[0]%3 == 0 {
		label /= 2
	}
	action = (label + uint64(state[0]/2)) % 3
	return action, action != 2
}

type naiveEdge struct {
	from, to uint32
	action   uint64
	isOwed   bool
}

// judgeLoop returns the verdict on a run that takes just these edges, again and again.
func judgeLoop(loop, all []naiveEdge, states int) Verdict {
	next := make([][]uint32, states)
	for _, e := range loop {
		next[e.from] = append(next[e.from], e.to)
	}
	for _, e := range loop {
		reached := distances(next, []uint32{e.to}, func(uint32) bool { return true })
		if slices.ContainsFunc(loop, func(x naiveEdge) bool { _, ok := reached[x.from]; return !ok }) {
			return Holds
		}
	}
	for action := range uint64(3) {
		isServed := slices.ContainsFunc(loop, func(e naiveEdge) bool {
			owes := func(x naiveEdge) bool { return x.from == e.from && x.action == action && x.isOwed }
			return e.action == action || !slices.ContainsFunc(all, owes)
		})
		if !isServed {
			return Holds
		}
	}
	for _, e := range loop {
		for _, x := range all {
			if x.from == e.from && x.action == e.action && !slices.Contains(loop, x) {
				return Unknown
			}
		}
	}
	return Violated
}

// naiveLoops tries every set of edges between waiting states. It is given the distance to each state that can be
// reached. If some loop is a violation, it also returns the distance to the nearest such loop.
func naiveLoops(edges [][]uint32, all map[uint32]int, waits func(uint32) bool) (verdict Verdict, nearest int) {
	var every, waiting []naiveEdge
	for from := range all {
		for i, to := range edges[from] {
			e := naiveEdge{from: from, to: to}
			e.action, e.isOwed = actionOf([]uint32{from}, uint64(i))
			every = append(every, e)
			if waits(from) && waits(to) {
				waiting = append(waiting, e)
			}
		}
	}
	verdict, nearest = Holds, len(edges)
	for set := 1; set < 1<<len(waiting); set++ {
		var loop []naiveEdge
		distance := len(edges)
		for i, e := range waiting {
			if set>>i&1 != 0 {
				loop, distance = append(loop, e), min(distance, all[e.from])
			}
		}
		switch v := judgeLoop(loop, every, len(edges)); {
		case v == Violated:
			verdict, nearest = Violated, min(nearest, distance)
		case v == Unknown && verdict == Holds:
			verdict = Unknown
		}
	}
	return verdict, nearest
}

func TestRandomGraphsAgainstTwin(t *testing.T) {
	random, seen := rand.New(rand.NewPCG(1, 2)), map[Verdict]int{}
	for range 1500 {
		edges := make([][]uint32, 2+random.IntN(5))
		for i := range edges {
			for range random.IntN(4) {
				edges[i] = append(edges[i], uint32(random.IntN(len(edges))))
			}
		}
		waits := func(s uint32) bool { return s%5 != 3 && len(edges[s]) > 0 }
		all := distances(edges, []uint32{0}, func(uint32) bool { return true })
		want, nearest := naiveLoops(edges, all, waits)
		r := Exhaust(graph(edges, func(s []uint32, out *Out) {
			if waits(s[0]) {
				out.Wait(0)
			}
		}), Limits{})
		seen[want]++
		if r.Verdict != want || r.States != len(all) || want == Violated && len(r.Path)-r.Loop != nearest {
			t.Fatalf("%v: got %+v, want %v, %d states, %d steps", edges, r, want, len(all), nearest)
		}
		for target, d := range all {
			r := Exhaust(graph(edges, func(s []uint32, out *Out) {
				if s[0] == target {
					out.Violate("target")
				}
			}), Limits{})
			if r.Verdict != Violated || len(r.Path) != d {
				t.Fatalf("%v: %d steps to %d, want %d", edges, len(r.Path), target, d)
			}
		}
	}
	if len(seen) != 3 {
		t.Errorf("verdicts met: %v", seen)
	}
}

func TestPanicReachesCaller(t *testing.T) {
	boom := errors.New("boom")
	defer func() {
		if p := recover(); p != boom {
			t.Errorf("recovered %v", p)
		}
	}()
	Exhaust(counters(6, 7, func(s []uint32, _ *Out) {
		if slices.Min(s) == 2 {
			panic(boom)
		}
	}), Limits{Cores: 4})
}
