package threads

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"
)

// An instruction of a random program acts on variable or mutex 0 or 1. A write stores what was last read, plus one.
type instruction struct {
	kind   opKind
	object int
}

const twinThreads = 3

type code [twinThreads][]instruction

func randomCode(random *rand.Rand) (c code) {
	access := func() instruction { return instruction{[]opKind{load, load, store}[random.IntN(3)], random.IntN(2)} }
	for t := range c {
		c[t] = []instruction{access()}
		if t == 0 || random.IntN(3) == 0 {
			c[t] = append(c[t], access())
		}
		for _, m := range random.Perm(2)[:min(random.IntN(4), 2-t/2)] {
			c[t] = append(append([]instruction{{lock, m}}, c[t]...), instruction{unlock, m})
		}
	}
	return c
}

func (c code) program(p *Program) {
	vars, locks := p.Vars("v", 0, 0), []*Mutex{p.Mutex("m"), p.Mutex("m")}
	for _, instructions := range c {
		p.Go("T", func() {
			read := 0
			for _, in := range instructions {
				switch in.kind {
				case load:
					read = vars[in.object].Load()
				case store:
					vars[in.object].Store(read + 1)
				case lock:
					locks[in.object].Lock()
				default:
					locks[in.object].Unlock()
				}
			}
		})
	}
}

type clock [twinThreads]int

// A machine is the naive twin. It walks every schedule to its end, and finds races with vector clocks.
type machine struct {
	next, read               [twinThreads]int
	vars                     [2]int
	locked                   [2]bool
	now                      [twinThreads]clock
	released, reads, written [2]clock
}

func (c code) walk(m machine, outcomes map[string]bool, racy *bool) {
	moved, left := false, false
	for t := range c {
		if m.next[t] == len(c[t]) {
			continue
		}
		in, n := c[t][m.next[t]], m
		left = true
		if in.kind == lock && m.locked[in.object] {
			continue
		}
		moved = true
		n.next[t]++
		n.now[t][t]++
		for u := range c {
			if in.kind == lock {
				n.now[t][u] = max(n.now[t][u], n.released[in.object][u])
			}
			*racy = *racy || (in.kind == load || in.kind == store) && n.written[in.object][u] > n.now[t][u] ||
				in.kind == store && n.reads[in.object][u] > n.now[t][u]
		}
		switch in.kind {
		case load:
			n.read[t], n.reads[in.object][t] = n.vars[in.object], n.now[t][t]
		case store:
			n.vars[in.object], n.written[in.object][t] = n.read[t]+1, n.now[t][t]
		case lock:
			n.locked[in.object] = true
		default:
			n.locked[in.object], n.released[in.object] = false, n.now[t]
		}
		c.walk(n, outcomes, racy)
	}
	if !moved {
		outcomes[fmt.Sprint(m.vars, left)] = true
	}
}

func TestAgainstNaiveTwin(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	seen := map[Problem]int{}
	for range 150 {
		c := randomCode(random)
		want, racy := map[string]bool{}, false
		c.walk(machine{}, want, &racy)
		got, deadlocks := map[string]bool{}, false
		for _, o := range Outcomes(c.program).List {
			got[fmt.Sprint(o.final, o.Problem == Deadlock)], deadlocks = true, deadlocks || o.Problem == Deadlock
		}
		if !maps.Equal(got, want) {
			t.Fatalf("%v: outcomes %v, want %v", c, got, want)
		}
		r := Explore(c.program)
		seen[r.Problem]++
		falseAlarm := r.Problem == DataRace && !racy || r.Problem == Deadlock && !deadlocks
		if falseAlarm || (r.Verdict == Holds) != (!racy && !deadlocks) {
			t.Fatalf("%v: racy %t, deadlocks %t, got %v", c, racy, deadlocks, r)
		}
	}
	if min(seen[NoProblem], seen[DataRace], seen[Deadlock]) < 5 {
		t.Errorf("the programs are too alike: %v", seen)
	}
}
