//go:build unix

package main

import (
	"github.com/gophernb/gophernb/stdlib/sim"
)

type tick struct{ Left int }

// A chatter sends a message to a random neighbour at each of some ticks.
type chatter struct{ ticks int }

func chat(ticks int) sim.Protocol { return func() sim.Node { return &chatter{ticks} } }

func (n *chatter) Start(c *sim.Ctx) { c.After(1+c.Rand(3), tick{n.ticks}) }

func (n *chatter) Receive(c *sim.Ctx, _ int, msg any) {
	if t, ok := msg.(tick); ok && t.Left > 0 {
		c.Send(c.RandomNeighbor(), t.Left)
		c.After(1+c.Rand(3), tick{t.Left - 1})
	}
}

// A starter does something when it wakes, and no more.
type starter func(c *sim.Ctx)

func (s starter) Start(c *sim.Ctx)         { s(c) }
func (starter) Receive(*sim.Ctx, int, any) {}
func (s starter) protocol() sim.Node       { return s }

var sleeper = starter(func(c *sim.Ctx) { c.After(1<<30, tick{}) }).protocol

func ids(n int) []int { return each(n, func(i int) int { return i + 1 }) }

// wide times a short run on a network of n nodes.
func wide(scenario func(n int) sim.Scenario) func(int) func() any {
	return whole(func(n int) any { return scenario(n).Run(chat(3)) })
}

// long times a run of about 2n time units on five nodes.
func long(faults func(s sim.Scenario, n int) sim.Scenario) func(int) func() any {
	return whole(func(n int) any { return faults(sim.Complete(5).Async(1, 9).Limit(1e9), n).Run(chat(n)) })
}

// chained calls a method of the scenario for each of n nodes.
func chained(p sim.Protocol, add func(s sim.Scenario, id int) sim.Scenario) func(int) func() any {
	return whole(func(n int) any {
		s := sim.AscendingRing(n)
		for _, id := range ids(n) {
			s = add(s, id)
		}
		return s.Run(p)
	})
}

func wideRun(n int) *sim.Result { return sim.RandomRing(n).Async(1, 9).Run(chat(3)) }
func longRun(n int) *sim.Result { return sim.Complete(5).Async(1, 9).Limit(1e9).Run(chat(n)) }

var networks = []feature{
	{"sim: ring", 5000, wide(sim.RandomRing)},
	{"sim: complete", 5000, wide(func(n int) sim.Scenario { return sim.Complete(n).Async(1, 9) })},
	{"sim: star", 5000, wide(sim.Star)},
	{"sim: grid", 5000, wide(func(n int) sim.Scenario { return sim.Grid(n/50, 50) })},
	{"sim: tree", 5000, wide(func(n int) sim.Scenario { return sim.Tree(n, 3) })},
	{"sim: random graph", 5000, wide(func(n int) sim.Scenario { return sim.RandomGraph(n, 3*n) })},
	{"sim: a scenario's figure", 5000, whole(func(n int) any {
		return sim.RandomGraph(n, 3*n).RandomCrashes(n/2, 0, n)
	})},
	{"sim: Crash each", 3000, chained(sleeper, func(s sim.Scenario, id int) sim.Scenario { return s.Crash(id, id) })},
	{"sim: Restart each", 3000, chained(sleeper, func(s sim.Scenario, id int) sim.Scenario {
		return s.Crash(id, id).Restart(id, id+3)
	})},
	{"sim: Pause each", 3000, chained(chat(3), func(s sim.Scenario, id int) sim.Scenario {
		return s.Pause(id, 1, id+1)
	})},
	{"sim: WakeAt each", 3000, chained(chat(3), func(s sim.Scenario, id int) sim.Scenario { return s.WakeAt(id, id) })},
	{"sim: Clock each", 2000, chained(chat(3), func(s sim.Scenario, id int) sim.Scenario {
		return s.Clock(id, id, 0.01)
	})},
	{"sim: Byzantine each", 2000, chained(chat(3), func(s sim.Scenario, id int) sim.Scenario {
		return s.Byzantine(id, sim.Drops(0.5))
	})},
	{"sim: Delay each link", 1000, chained(chat(3), func(s sim.Scenario, id int) sim.Scenario {
		return s.Delay(sim.Fixed(1+id%7), sim.Between(id, max(1, id-1)))
	})},
	{"sim: Partition each", 1000, chained(chat(3), func(s sim.Scenario, id int) sim.Scenario {
		return s.Partition(id, id+2, []int{id})
	})},
	{"sim: a wide Partition", 5000, wide(func(n int) sim.Scenario {
		return sim.Complete(n).Partition(1, 5, ids(n/2))
	})},
	{"sim: wide filters", 5000, wide(func(n int) sim.Scenario {
		return sim.Complete(n).Loss(1, sim.From(ids(n/2)...), sim.Nth(ids(n)...))
	})},
	{"sim: RandomCrashes", 3000, whole(func(n int) any { return sim.Star(n).RandomCrashes(n/2, 0, n).Run(sleeper) })},
	{"sim: RandomClocks", 5000, wide(func(n int) sim.Scenario { return sim.Star(n).RandomClocks(9, 0.1) })},
	{"sim: RandomRestarts", 2000, long(func(s sim.Scenario, n int) sim.Scenario {
		return s.RandomRestarts(n/10, 0, 2*n, sim.Fixed(5))
	})},
	{"sim: RandomPauses", 2000, long(func(s sim.Scenario, n int) sim.Scenario {
		return s.RandomPauses(n/10, 0, 2*n, sim.Fixed(5))
	})},
	{"sim: RandomPartitions", 2000, long(func(s sim.Scenario, n int) sim.Scenario {
		return s.RandomPartitions(n/10, 0, 2*n, sim.Fixed(5))
	})},
	{"sim: partitions beside a lasting one", 2000, long(func(s sim.Scenario, n int) sim.Scenario {
		return s.Partition(0, sim.Never, []int{1}).RandomPartitions(n/2, 0, 2*n, sim.Fixed(2))
	})},
	{"sim: faulty links", 3000, long(func(s sim.Scenario, n int) sim.Scenario {
		return s.Loss(0.1).Duplicate(0.1).Reorder(0.1, 20).Delay(sim.Pareto(1, 1.5)).PartialSynchrony(n, 9)
	})},
	{"sim: lies", 3000, long(func(s sim.Scenario, _ int) sim.Scenario {
		return s.RandomByzantine(2, sim.Garbles(0.5))
	})},
	{"sim: StopWhen, Watch", 3000, long(func(s sim.Scenario, _ int) sim.Scenario {
		return s.Watch(func(sim.Event) {}).StopWhen(func(r *sim.Result) bool { return len(r.Records()) > 0 })
	})},
	{"sim: Trace", 2000, long(func(s sim.Scenario, n int) sim.Scenario { return s.Trace(30 * n) })},
	{"sim: Cancel, Save, Record", 5000, whole(func(n int) any {
		return sim.Line(2).Run(starter(func(c *sim.Ctx) {
			for i := range n {
				c.Cancel(c.After(1000+i, tick{}))
				c.Save(i, i)
				c.Record(i)
				c.Note("note")
			}
		}).protocol)
	})},
	{"sim: a large message", 20_000, whole(func(n int) any {
		table := map[int]*int{}
		for i := range n {
			table[i] = &i
		}
		return sim.Line(2).Run(starter(func(c *sim.Ctx) { c.Broadcast(table) }).protocol)
	})},
	{"sim: an error's figure", 20_000, whole(func(n int) any {
		_, err := sim.Complete(5).Limit(n).Try(chat(n))
		return err
	})},
	{"sim: Graph from a map", 5000, wide(func(n int) sim.Scenario { return sim.Graph(map[int][]int{-99: ids(n)}) })},
	{"sim: Events", 3000, of(longRun, func(r *sim.Result) any {
		r.Events()(func(sim.Event) bool { return true })
		return nil
	})},
	{"sim: a late Window", 3000, of(longRun, func(r *sim.Result) any { return r.Window(r.Time-20, r.Time) })},
	{"sim: Graph", 3000, of(longRun, func(r *sim.Result) any { return r.Graph() })},
	{"sim: Table", 5000, of(wideRun, func(r *sim.Result) any { return r.Table() })},
}
