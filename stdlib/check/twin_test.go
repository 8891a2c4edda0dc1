package check_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gophernb/gophernb/stdlib/check"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// A monkey does what a seed, its state and the event say, until its fuel is gone.
type monkey struct {
	seed, fuel int
	counts     map[int]int
}

// actions is the part of a Ctx that a monkey uses.
type actions interface {
	ID() int
	N() int
	Send(to int, msg any)
	After(delay int, value any) sim.Timer
	Rand(n int) int
}

func (n *monkey) Start(c *sim.Ctx)                      { n.begin(c) }
func (n *monkey) Receive(c *sim.Ctx, from int, msg any) { n.handle(c, from, msg.(int)) }
func (n *monkey) begin(c actions)                       { c.After(1+c.ID()%2, 0) }

func (n *monkey) handle(c actions, from, value int) {
	n.counts[value%2] = (n.counts[value%2]*2 + from) % 3
	random := rand.New(rand.NewPCG(uint64(n.seed), uint64(c.ID()+7*from+49*value+343*n.counts[0])))
	for k := 1 + random.IntN(2); k > 0 && n.fuel > 0; k-- {
		n.fuel--
		switch to, value := 1+(c.ID()+random.IntN(c.N()-1))%c.N(), random.IntN(3); random.IntN(5) {
		case 0:
			c.After(value, value)
		case 1:
			c.Send(to, c.Rand(2))
		default:
			c.Send(to, value)
		}
	}
}

// A world is a whole state of the naive twin, which copies everything and compares texts.
type world struct {
	nodes                       [4]monkey
	timers                      [4][]int
	links                       [4][4][]int
	down                        [4]bool
	crashes, losses, duplicates int
}

type actor struct {
	*world
	id, n     int
	coins     int
	unordered bool
	sendsLeft int // before the node crashes; negative if it does not
}

func (a *actor) ID() int { return a.id }
func (a *actor) N() int  { return a.n }
func (a *actor) Rand(int) int {
	coin := a.coins % 2
	a.coins /= 2
	return coin
}

func (a *actor) Send(to int, msg any) {
	if a.sendsLeft == 0 {
		return
	}
	a.sendsLeft--
	a.links[a.id][to] = append(a.links[a.id][to], msg.(int))
	if a.unordered {
		slices.Sort(a.links[a.id][to])
	}
}

func (a *actor) After(_ int, value any) sim.Timer {
	a.timers[a.id] = append(a.timers[a.id], value.(int))
	slices.Sort(a.timers[a.id])
	return sim.Timer{}
}

// A naiveSearch goes through all worlds breadth first, and copies each in full.
type naiveSearch struct {
	n         int
	unordered bool
	midway    bool // a node can crash after any send
	views     map[string]bool
	seen      map[string]bool
	next      []*world
}

func (s *naiveSearch) add(w *world, change func(*world)) {
	w = sim.Copy(w).(*world)
	change(w)
	if key := fmt.Sprint(*w); !s.seen[key] {
		s.seen[key] = true
		s.next = append(s.next, w)
		var inFlight []check.Message
		for from, links := range w.links {
			for to, values := range links {
				for _, value := range values {
					inFlight = append(inFlight, check.Message{From: from, To: to, Value: value})
				}
			}
		}
		node := func(id int) sim.Node { return &w.nodes[id] }
		s.views[view(s.n, node, func(id int) bool { return w.down[id] }, inFlight)] = true
	}
}

// view describes the live nodes, and the messages on their way to them.
func view(n int, node func(id int) sim.Node, crashed func(id int) bool, inFlight []check.Message) string {
	text := fmt.Sprint(slices.DeleteFunc(inFlight, func(m check.Message) bool { return crashed(m.To) }))
	for id := 1; id <= n; id++ {
		if !crashed(id) {
			text += fmt.Sprint(id, node(id))
		}
	}
	return text
}

func (s *naiveSearch) handle(w *world, id, from, value int, before func(*world)) {
	for coins := range 4 {
		s.add(w, func(w *world) {
			before(w)
			w.nodes[id].handle(&actor{w, id, s.n, coins, s.unordered, -1}, from, value)
		})
		for sends := 0; s.midway && w.crashes > 0 && sends <= 2; sends++ {
			s.add(w, func(w *world) {
				before(w)
				w.nodes[id].handle(&actor{w, id, s.n, coins, s.unordered, sends}, from, value)
				w.crashes, w.down[id], w.timers[id] = w.crashes-1, true, nil
			})
		}
	}
}

// expand adds the worlds that follow from all that can happen to one node.
func (s *naiveSearch) expand(w *world, id int) {
	if w.crashes > 0 && !w.down[id] {
		s.add(w, func(w *world) { w.crashes, w.down[id], w.timers[id] = w.crashes-1, true, nil })
	}
	for i, value := range w.timers[id] {
		s.handle(w, id, id, value, func(w *world) { w.timers[id] = slices.Delete(w.timers[id], i, i+1) })
	}
	for from := 1; from <= s.n; from++ {
		for i, value := range w.links[from][id] {
			take := func(w *world) { w.links[from][id] = slices.Delete(w.links[from][id], i, i+1) }
			if i > 0 && !s.unordered {
				break
			}
			if w.down[id] {
				s.add(w, take)
				continue
			}
			s.handle(w, id, from, value, take)
			if w.losses > 0 {
				s.add(w, func(w *world) { take(w); w.losses-- })
			}
			if w.duplicates > 0 {
				s.handle(w, id, from, value, func(w *world) { w.duplicates-- })
			}
		}
	}
}

// run returns the number of states, and the fewest steps to one in which node 1 has the given counts, or 0.
func (s *naiveSearch) run(first *world, goal map[int]int) (states, steps int) {
	n := s.n
	s.seen, s.views = map[string]bool{}, map[string]bool{}
	unstarted := []*world{first}
	for depth := 0; len(s.next)+len(unstarted) > 0; depth++ {
		level, waiting := s.next, unstarted
		s.next, unstarted = nil, nil
		states += len(level) + len(waiting)
		for _, w := range waiting {
			s.add(w, func(w *world) {
				for id := 1; id <= n; id++ {
					if !w.down[id] {
						w.nodes[id].begin(&actor{world: w, id: id})
					}
				}
			})
			for id := 1; id <= n && w.crashes > 0; id++ { // there is at most one
				down := sim.Copy(w).(*world)
				down.crashes, down.down[id] = 0, true
				unstarted = append(unstarted, down)
			}
		}
		for _, w := range level {
			if steps == 0 && maps.Equal(w.nodes[1].counts, goal) {
				steps = depth
			}
			for id := 1; id <= n; id++ {
				s.expand(w, id)
			}
		}
	}
	return states, steps
}

func monkeys(seed, fuel int) sim.Protocol {
	return func() sim.Node { return &monkey{seed, fuel, map[int]int{}} }
}

func TestAgainstTwin(t *testing.T) {
	goal, violations := map[int]int{0: 1, 1: 2}, 0
	for seed := range 32 {
		n, fuel, unordered := 2, 2, seed%2 == 1
		w := &world{crashes: seed >> 1 & 1, losses: seed >> 2 & 1, duplicates: seed >> 3 & 1}
		if seed >= 16 && seed%5 == 0 {
			n, fuel = 3, 1
		}
		for id := 1; id <= n; id++ {
			w.nodes[id] = *monkeys(seed, fuel)().(*monkey)
		}
		states, steps := (&naiveSearch{n: n, unordered: unordered}).run(w, goal)
		atomic := sim.Complete(n).AtomicHandlers()
		options := []check.Option{check.Crashes(w.crashes), check.Losses(w.losses), check.Duplicates(w.duplicates)}
		if unordered {
			options = append(options, check.Unordered())
		}
		r := check.Explore(atomic, monkeys(seed, fuel), options...)
		if r.Verdict != check.Holds || r.States != states {
			t.Errorf("seed %d: the twin has %d states, but: %v", seed, states, r)
		}
		missesGoal := func(s *check.State) bool { return !maps.Equal(s.Node(1).(*monkey).counts, goal) }
		r = check.Explore(atomic, monkeys(seed, fuel), append(options, check.Always("no goal", missesGoal))...)
		if (r.Verdict == check.Violated) != (steps > 0) || steps > 0 && r.Depth != steps {
			t.Errorf("seed %d: the twin needs %d steps, but: %v", seed, steps, r)
		}
		if steps > 0 {
			violations++
			r.Display()
		}
	}
	if violations < 5 {
		t.Errorf("only %d models have a violation", violations)
	}
}

func TestCrashesWithinHandlersAgainstTwin(t *testing.T) {
	larger := 0
	for seed := range 12 {
		w := &world{crashes: 1, duplicates: seed & 1}
		for id := 1; id <= 2; id++ {
			w.nodes[id] = *monkeys(seed, 3)().(*monkey)
		}
		twin := &naiveSearch{n: 2, midway: true}
		twin.run(w, nil)
		viewsIn := func(s sim.Scenario) map[string]bool {
			views := map[string]bool{}
			collect := check.Always("collect", func(s *check.State) bool {
				views[view(2, s.Node, s.Crashed, s.InFlight())] = true
				return true
			})
			check.Explore(s, monkeys(seed, 3), check.Crashes(1), check.Duplicates(w.duplicates), collect)
			return views
		}
		views := viewsIn(sim.Complete(2))
		if !maps.Equal(views, twin.views) {
			t.Errorf("seed %d: the search has %d views, and the twin %d", seed, len(views), len(twin.views))
		}
		if len(views) > len(viewsIn(sim.Complete(2).AtomicHandlers())) {
			larger++
		}
	}
	if larger < 4 {
		t.Errorf("a crash within a handler matters in only %d models", larger)
	}
}

func TestEveryRunIsExplored(t *testing.T) {
	ends := func(node func(int) sim.Node) string { return fmt.Sprint(node(1), node(2), node(3)) }
	for seed := range 6 {
		s, p := sim.Complete(3).Async(1, 1+seed%3), monkeys(seed, 2)
		if seed >= 3 {
			s = s.Wake(1).WakeAt(2, 2, 3)
		}
		for _, timing := range []check.Option{check.Timed(), check.Losses(0)} {
			found := map[string]bool{}
			r := check.Explore(s, p, timing, check.AtEnd("collect", func(s *check.State) bool {
				found[ends(s.Node)] = true
				return true
			}))
			for run := range 100 {
				if end := ends(s.Seed(run).Run(p).Node); !found[end] || r.Verdict != check.Holds {
					t.Fatalf("seed %d, run %d ends in %s, but: %v", seed, run, end, r)
				}
			}
		}
	}
}
