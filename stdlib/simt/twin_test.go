package simt

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// A statement is part of a random kernel. It has a value for each thread, which is an element, an amount of work,
// a condition or a number of rounds.
type statement struct {
	kind        kind
	shared      bool
	values      []int
	body, other []statement
}

func randomStatements(random *rand.Rand, threads, depth int) (list []statement) {
	for range random.IntN(5) {
		kinds := []kind{load, load, work, branch, loop}[:5-2*(depth/3)] // Nothing nests deeper than 3.
		s := statement{kind: kinds[random.IntN(len(kinds))], shared: random.IntN(2) == 0}
		spread, run := 1<<random.IntN(11), 1<<random.IntN(7)
		for i := range threads {
			s.values = append(s.values, random.IntN(spread))
			if i%run != 0 && s.kind != load {
				s.values[i] = s.values[i-1]
			}
		}
		if s.kind >= branch {
			s.body, s.other = randomStatements(random, threads, depth+1), randomStatements(random, threads, depth+1)
		}
		list = append(list, s)
	}
	return list
}

func runAsThread(t *Thread, x *Array, list []statement) {
	for _, s := range list {
		switch v := s.values[t.ID]; {
		case s.kind == work:
			t.Work(1 + v%3)
		case s.kind == branch:
			t.If(v%2 == 0, func() { runAsThread(t, x, s.body) }, func() { runAsThread(t, x, s.other) })
		case s.kind == loop:
			t.For(0, v%3, 1, func(int) { runAsThread(t, x, s.body) })
		case s.shared:
			t.Load(t.Shared("s", 1024), v)
		default:
			t.Load(x, v)
		}
	}
}

type counts struct{ instructions, lanes, branches, divergent, transactions, conflicts int }

// runAsWarp is the naive twin. It sees the kernel's structure, and takes the active threads through it together.
func (c *counts) runAsWarp(active []int, list []statement) {
	issue := func(threads []int) {
		c.instructions, c.lanes = c.instructions+min(1, len(threads)), c.lanes+len(threads)
	}
	for _, s := range list {
		if len(active) == 0 {
			return
		}
		where := func(threads []int, f func(v int) bool) []int {
			return slices.DeleteFunc(slices.Clone(threads), func(id int) bool { return !f(s.values[id]) })
		}
		test := func(threads []int, f func(v int) bool) []int {
			issue(threads)
			taken := where(threads, f)
			c.branches++
			if len(taken)%len(threads) != 0 {
				c.divergent++
			}
			c.runAsWarp(taken, s.body)
			return taken
		}
		switch s.kind {
		case work:
			for i := range 3 {
				issue(where(active, func(v int) bool { return v%3 >= i }))
			}
		case branch:
			test(active, func(v int) bool { return v%2 == 0 })
			c.runAsWarp(where(active, func(v int) bool { return v%2 != 0 }), s.other)
		case loop:
			for i, left := 0, active; len(left) > 0; i++ {
				left = test(left, func(v int) bool { return i < v%3 })
			}
		default:
			issue(active)
			words, segments, banks := map[int]bool{}, map[int]bool{}, make([]int, 32)
			for _, id := range active {
				words[s.values[id]] = true
			}
			for word := range words {
				segments[4*word/128] = true
				banks[word%32]++
			}
			if s.shared {
				c.conflicts += slices.Max(banks) - 1
			} else {
				c.transactions += len(segments)
			}
		}
	}
}

var small = Device{L2Bytes: 1 << 10, L1Bytes: 1 << 10}

func TestAgainstLockStepTwin(t *testing.T) {
	x := zeros("x", 1024)
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		blocks, size := 1+random.IntN(2), 1+random.IntN(80)
		list := randomStatements(random, blocks*size, 0)
		r := small.Launch(blocks, size, func(t *Thread) { runAsThread(t, x, list) })
		ids := make([]int, blocks*size)
		for i := range ids {
			ids[i] = i
		}
		var want counts
		for block := range slices.Chunk(ids, size) {
			for warp := range slices.Chunk(block, 32) {
				want.runAsWarp(warp, list)
			}
		}
		got := counts{r.Instructions, r.ActiveLanes, r.Branches, r.Divergent, r.Transactions(), r.BankConflicts()}
		if got != want {
			t.Fatalf("seed %d: got %+v, want %+v\n%v", seed, got, want, r)
		}
	}
}

// The detector keeps three accesses of each word; the twin compares every pair.
func TestRacesAgainstEveryPair(t *testing.T) {
	type access struct {
		thread, phase, element int
		kind                   kind
	}
	racy := 0
	const rounds = 2000
	for seed := range uint64(rounds) {
		random := rand.New(rand.NewPCG(seed, 0))
		var all []access
		want := false
		for range 2 + random.IntN(6) {
			a := access{random.IntN(4), random.IntN(3), random.IntN(2), kind(random.IntN(5) % 3)}
			want = want || slices.ContainsFunc(all, func(b access) bool {
				conflict := a.element == b.element && a.thread != b.thread && (a.kind != b.kind || a.kind == store)
				unordered := a.phase == b.phase || a.thread/2 != b.thread/2
				return conflict && unordered
			})
			all = append(all, a)
		}
		x := zeros("x", 2)
		got := panicOf(func() {
			small.Launch(2, 2, func(t *Thread) {
				for phase := range 3 {
					for i, a := range all {
						if a.thread == t.ID && a.phase == phase {
							t.access(a.kind, x, a.element, float32(i+1))
						}
					}
					t.Sync()
				}
			})
		})
		if strings.Contains(got, "data race") != want {
			t.Fatalf("seed %d: %+v gives %s", seed, all, got)
		}
		if want {
			racy++
		}
	}
	if racy < rounds/10 || racy > rounds*9/10 {
		t.Errorf("%d of %d kernels have races", racy, rounds)
	}
}
