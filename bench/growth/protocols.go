//go:build unix

package main

import (
	"errors"

	"github.com/gophernb/gophernb/stdlib/check"
	"github.com/gophernb/gophernb/stdlib/clock"
	"github.com/gophernb/gophernb/stdlib/consensus"
	"github.com/gophernb/gophernb/stdlib/detector"
	"github.com/gophernb/gophernb/stdlib/election"
	"github.com/gophernb/gophernb/stdlib/mutex"
	"github.com/gophernb/gophernb/stdlib/sim"
	"github.com/gophernb/gophernb/stdlib/snapshot"
	"github.com/gophernb/gophernb/stdlib/sweep"
	"github.com/gophernb/gophernb/stdlib/that"
)

// checked returns a run that passes a check.
func checked(run *sim.Result, check func(*sim.Result) error) *sim.Result {
	return must(run, check(run))
}

func elect(p sim.Protocol) func(int) func() any {
	return whole(func(n int) any { return checked(election.Random(p)(n).Run(p), election.Check) })
}

func lock(a mutex.Algorithm) func(int) func() any {
	return whole(func(n int) any {
		return checked(mutex.Busy(n).Think(0, 9).Run(sim.Complete(5).Async(1, 4).Limit(1e9), a), mutex.Check)
	})
}

func synchronise(p func(clock.Options) sim.Protocol, nodes, rounds int) any {
	run := sim.Star(nodes).Async(2, 6).RandomClocks(50, 0.001).Run(p(clock.Options{Rounds: rounds}))
	a := clock.Measure(checked(run, clock.CheckMonotonic))
	_ = a.Internal(0) + a.External(0)
	return a
}

// replicate runs a protocol on four servers and four clients with n requests each, under the given faults.
func replicate(p func(consensus.Cluster) sim.Protocol, n int, faults func(sim.Scenario) sim.Scenario) *sim.Result {
	network := faults(sim.Complete(8).Async(1, 3)).Limit(1e9)
	return checked(network.Run(p(consensus.Cluster{Servers: 4, Requests: n})), consensus.Check)
}

func calm(s sim.Scenario) sim.Scenario { return s }

func photograph(s sim.Scenario, p sim.Protocol, plan snapshot.Plan) *sim.Result {
	return checked(s.Async(1, 5).Run(snapshot.ChandyLamport(p, plan)), snapshot.Check)
}

// A counter passes a number back and forth until it reaches a limit.
type counter struct{ limit int }

func countTo(n int) sim.Protocol { return func() sim.Node { return &counter{n} } }

func (*counter) Start(c *sim.Ctx) { c.Broadcast(0) }

func (n *counter) Receive(c *sim.Ctx, from int, msg any) {
	if k := msg.(int); k < n.limit {
		c.Send(from, k+1)
	} else {
		c.SetState("done")
	}
}

func longHistory(n int) *clock.History { return clock.HistoryOf(longRun(n)) }

var protocols = []feature{
	{"election: LCR", 3000, elect(election.LCR)},
	{"election: RingElection", 3000, elect(election.RingElection)},
	{"election: HS", 1000, elect(election.HS)},
	{"election: Peterson", 3000, elect(election.Peterson)},
	{"election: Franklin", 3000, elect(election.Franklin)},
	{"election: ItaiRodeh", 2000, elect(election.ItaiRodeh)},
	{"election: TimeSlice", 5000, elect(election.TimeSlice)},
	{"election: VariableSpeeds", 5000, whole(func(n int) any {
		return election.ClassesOf(election.StaggeredRing(n).Run(election.VariableSpeeds))
	})},
	{"election: Bully's best case", 5000, whole(func(n int) any {
		return checked(sim.Complete(n).Crash(n, 0).Wake(n-1).Run(election.Bully(2, n)), election.CheckLargest)
	})},
	{"detector: Central, n nodes", 1000, whole(func(n int) any {
		s := sim.Complete(n).Spare(1).RandomCrashes(n/10, 0, 50)
		return detector.Judge(s.Until(100).Run(detector.Central(10, 25)))
	})},
	{"detector: TwoWayRing, n nodes", 1000, whole(func(n int) any {
		return detector.Judge(sim.Complete(n).RandomCrashes(5, 0, 50).Until(100).Run(detector.TwoWayRing(10, 25)))
	})},
	{"detector: AllToAll, n periods", 500, whole(func(n int) any {
		s := sim.Complete(6).Loss(0.3).RandomRestarts(n/5, 0, 10*n, sim.Fixed(30))
		return detector.Judge(s.Until(10 * n).Run(detector.AllToAll(10, 25)))
	})},
	{"detector: SWIM, n nodes", 500, whole(func(n int) any {
		s := sim.Complete(n).RandomCrashes(5, 0, 50)
		return detector.Judge(s.Until(200).Run(detector.SWIM(detector.SWIMFor(n))))
	})},
	{"clock: Cristian, n nodes", 300, whole(func(n int) any { return synchronise(clock.Cristian, n, 5) })},
	{"clock: Berkeley, n nodes", 300, whole(func(n int) any { return synchronise(clock.Berkeley, n, 5) })},
	{"clock: NTP, n nodes", 300, whole(func(n int) any { return synchronise(clock.NTP, n, 5) })},
	{"clock: NTP, n rounds", 500, whole(func(n int) any { return synchronise(clock.NTP, 5, n) })},
	{"clock: History, n nodes", 1000, of(wideRun, func(r *sim.Result) any { return clock.HistoryOf(r) })},
	{"clock: Vectors, n events", 1000, of(longRun, func(r *sim.Result) any { return clock.HistoryOf(r).Vectors() })},
	{"clock: a Vector of n", 20_000, of(ids, func(counts []int) any {
		v := clock.VectorOf(counts...)
		return v.Receive(1, clock.VectorOf(counts[1:]...)).Max(v)
	})},
	{"clock: Table", 500, of(longHistory, func(h *clock.History) any { return h.Table() })},
	{"clock: ShiViz", 500, of(longHistory, func(h *clock.History) any { return h.ShiViz() })},
	{"clock: Past, Future, Elsewhere", 1000, of(longHistory, func(h *clock.History) any {
		e := h.Event(1, h.Len()/20)
		return len(e.Past()) + len(e.Future()) + len(e.Elsewhere())
	})},
	{"snapshot: n nodes", 500, whole(func(n int) any {
		return snapshot.Of(photograph(sim.Grid(n/10, 10), snapshot.Bank(100, 5), snapshot.At(4, 1)))
	})},
	{"snapshot: a star's Table", 1000, whole(func(n int) any {
		return snapshot.Of(photograph(sim.Star(n), snapshot.Bank(100, 5), snapshot.At(1, 1))).Table()
	})},
	{"snapshot: n snapshots", 300, whole(func(n int) any {
		run := photograph(sim.Complete(4), snapshot.Jobs(n), snapshot.Every(3, n, 1))
		return snapshot.Detect(run, snapshot.Terminated)
	})},
	{"snapshot: n initiators", 500, whole(func(n int) any {
		return snapshot.Of(photograph(sim.RandomRing(n), snapshot.Bank(100, 5), snapshot.At(4, ids(n)...)))
	})},
	{"snapshot: a plan of n calls", 1000, whole(func(n int) any {
		plan := snapshot.At(0, 1)
		for time := range n {
			plan = plan.At(time, 2)
		}
		return photograph(sim.Line(2), snapshot.Bank(100, 5), plan)
	})},
	{"snapshot: Deadlock", 500, whole(func(n int) any {
		s := snapshot.Of(photograph(sim.RandomRing(n), snapshot.Calls(3, 2), snapshot.At(30, 1)))
		return len(snapshot.Deadlock(s)) + len(snapshot.WaitCycle(s))
	})},
	{"snapshot: CutAt, RollBack", 1000, of(longRun, func(r *sim.Result) any {
		return snapshot.CutAt(r, 1, r.Time, r.Time/2, r.Time, r.Time).RollBack()
	})},
	{"snapshot: CutAt, n nodes", 1000, of(wideRun, func(r *sim.Result) any {
		return snapshot.CutAt(r, each(len(r.IDs()), func(i int) int { return i % 9 })...).RollBack()
	})},
	{"mutex: Central", 1000, lock(mutex.Central)},
	{"mutex: TokenRing", 1000, lock(mutex.TokenRing)},
	{"mutex: RicartAgrawala", 500, lock(mutex.RicartAgrawala)},
	{"mutex: Lamport", 500, lock(mutex.Lamport)},
	{"mutex: SuzukiKasami", 500, lock(mutex.SuzukiKasami)},
	{"mutex: Central, n nodes", 2000, whole(func(n int) any {
		return checked(mutex.Busy(2).Run(sim.Complete(n), mutex.Central), mutex.Check)
	})},
	{"mutex: CheckOrder", 300, whole(func(n int) any {
		return mutex.CheckOrder(mutex.Busy(n).Gossip().Run(sim.Complete(5), mutex.RicartAgrawala))
	})},
	{"mutex: a script of n requests", 1000, whole(func(n int) any {
		w := mutex.At(0, 1)
		for i := range n {
			w = w.At(5*i, 1+i%5)
		}
		return w.Run(sim.Complete(5), mutex.RicartAgrawala)
	})},
	{"consensus: Raft", 500, whole(func(n int) any { return consensus.HistoryOf(replicate(consensus.Raft, n, calm)) })},
	{"consensus: Raft with faults", 200, whole(func(n int) any {
		return replicate(consensus.Raft, n, func(s sim.Scenario) sim.Scenario {
			return s.Loss(0.02).Spare(5, 6, 7, 8).RandomRestarts(10, 0, 20*n, sim.Fixed(60))
		})
	})},
	{"consensus: Raft with a server down", 500, whole(func(n int) any {
		return replicate(consensus.Raft, n, func(s sim.Scenario) sim.Scenario { return s.Crash(2, 5) })
	})},
	{"consensus: PBFT", 200, whole(func(n int) any {
		return consensus.HistoryOf(replicate(consensus.PBFT, n, calm)).Table()
	})},
	{"consensus: PBFT with faults", 100, whole(func(n int) any {
		return replicate(consensus.PBFT, n, func(s sim.Scenario) sim.Scenario {
			return s.Spare(5, 6, 7, 8).RandomPauses(n/10, 0, 20*n, sim.Fixed(100))
		})
	})},
	{"consensus: n clients", 30, whole(func(n int) any {
		run := sim.Complete(3 + n).Run(consensus.Raft(consensus.Cluster{Servers: 3, Requests: 10, Timeout: 200}))
		return checked(run, consensus.Check)
	})},
	{"consensus: Stall", 50, whole(func(n int) any {
		return consensus.Stall(sim.Complete(3), 4, n).Run(consensus.Paxos(4, 0, 1, 1))
	})},
	{"check: n states", 2000, whole(func(n int) any {
		return check.Explore(sim.Line(2).Wake(1), countTo(n), check.Termination())
	})},
	{"check: a counterexample of n steps", 500, whole(func(n int) any {
		busy := check.Always("busy", func(s *check.State) bool { return s.Count("done") == 0 })
		return check.Explore(sim.Line(2).Wake(1), countTo(n), busy)
	})},
	{"check: MaxStates", 10_000, whole(func(n int) any {
		oneLeader := check.AtMostOne("leader")
		return check.Explore(sim.RandomRing(9), election.HS, oneLeader, check.Losses(1), check.MaxStates(n))
	})},
	{"check: Random", 100, whole(func(n int) any {
		return check.Explore(sim.RandomRing(9), election.HS, check.AtMostOne("leader"), check.Random(n))
	})},
	{"sweep: n seeds", 100, whole(func(n int) any {
		return sweep.Over([]int{4, 8}).On(sim.RandomRing).Seeds(n).Compare(election.LCR)
	})},
	{"sweep: n values", 100, whole(func(n int) any {
		r := sweep.Vary("x", each(n, func(i int) float64 { return float64(i + 1) })...).
			Trial("y", func(x float64, _ int) map[string]float64 { return map[string]float64{"y": x} }).Run()
		_ = r.CSV() + r.Growth("y") + r.Table().String()
		return r
	})},
	{"that: OnEverySeed, Survives", 100, whole(func(n int) any {
		return errors.Join(that.OnEverySeed(n, sim.RandomRing(6), election.LCR, election.Check),
			that.Survives(1, n, sim.Complete(3), chat(3), (*sim.Result).Err))
	})},
	{"sweep: n series", 19, whole(func(n int) any {
		copies := each(n, func(int) sim.Protocol { return election.LCR })
		return sweep.Over([]int{4, 8}).On(sim.RandomRing).Compare(copies...)
	})},
	{"that: Equal", 20_000, of(ids, func(x []int) any {
		return that.Equal(x, append(x[:len(x)-1:len(x)-1], 0)) != nil
	})},
}
