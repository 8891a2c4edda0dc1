package dsl

import (
	"testing"

	"github.com/gophernb/gophernb/dsl/isolation"
)

func TestIsolation(t *testing.T) {
	s := newTestSession(t)
	mustRun(t, s, `
		var limit, count int
		var table = map[int]int{}
		type Node struct{ seen []int }
		func (n *Node) Start(c *sim.Ctx) { act(n, c) }
		func (n *Node) Receive(*sim.Ctx, int, any) {}
		func act(*Node, *sim.Ctx) {}
		func protocol() sim.Node { return &Node{} }
		var fn any = protocol`)
	for body, want := range map[string]bool{
		`n.seen = append(n.seen, limit); slices.Sort(n.seen); c.SetState(fmt.Sprint(max(c.ID(), limit)))`: true,
		`m := map[int]int{}; func() { m[1]++ }()`:                                                         true,
		`count++`:                false,
		`func() { count = 1 }()`: false,
		`p := &count; n.seen[0] = *p; _ = fmt.Sprint(p)`: false,
		`table[1] = 2`:             false,
		`fmt.Println(1)`:           false,
		`println(1)`:               false,
		`n.seen[0] = rand.IntN(3)`: false,
		`slices.ContainsFunc(n.seen, func(int) bool { count++; return true })`: false,
	} {
		mustRun(t, s, "func act(n *Node, c *sim.Ctx) { "+body+" }")
		if got := isolation.IsIsolated(s.lowerer.Value("fn").Interface()); got != want {
			t.Errorf("%s: got %t", body, got)
		}
	}
	for body, want := range map[string]bool{
		`m := map[int]int{1: 2}; c.Send(m[1], 0)`:                true,
		`for id := range map[int]int{1: 2} { c.Send(id, 0) }`:    false,
		`n.seen = slices.Collect(maps.Keys(map[int]int{1: 2}))`:  false,
		`ids := make(chan int); go close(ids); c.Send(<-ids, 0)`: false,
		`count++`: false,
	} {
		mustRun(t, s, "func act(n *Node, c *sim.Ctx) { "+body+" }")
		if got := isolation.IsDeterministic(s.lowerer.Value("fn").Interface()); got != want {
			t.Errorf("%s: deterministic is %t", body, got)
		}
	}
}
