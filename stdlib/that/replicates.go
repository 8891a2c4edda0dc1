package that

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/stdlib/check"
	"github.com/gophernb/gophernb/stdlib/consensus"
	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/internal/backstage"
	"github.com/gophernb/gophernb/stdlib/internal/blame"
	"github.com/gophernb/gophernb/stdlib/plot"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// Replicates checks a server of a replicated log, such as Raft, against crashes and an unreliable network.
//
//	that.Replicates(func(k consensus.Cluster) sim.Node { return consensus.NewRaftNode(k) })
//
// A server is written as for [consensus.Cluster.Serve], as handlers or as a process. Replicates demands that:
//
//   - on a healthy network all requests are answered, and the leader stays the leader;
//   - every run passes [consensus.CheckSafety], so that no answered write is lost, whichever majority carries on;
//   - once the faults have ended all requests are answered, even if a minority of the servers stays down.
//
// It runs [check.Hunt] on three, four and five servers, for five million steps in all. That finds the typical bugs,
// but proves nothing. The error draws a short run that goes wrong, with the logs at that moment.
// It wraps a [*sim.Error], which has the run.
func Replicates(server func(consensus.Cluster) sim.Node) error {
	return ReplicatesWithin(replicationSteps, server)
}

const replicationSteps = 5_000_000

// ReplicatesWithin is [Replicates] with another number of steps, for a test that has to be quicker or more thorough.
func ReplicatesWithin(steps int, server func(consensus.Cluster) sim.Node) error {
	if steps < 1 || server == nil {
		panic(errors.New("that.Replicates needs a function that makes a server, and at least one step"))
	}
	t := &trial{server: server}
	t.measureTimeout()
	for _, servers := range []int{3, 5} {
		if err := t.checkHealthy(servers); err != nil {
			return err
		}
	}
	// Most bugs show soonest, and in the shortest run, with three servers.
	for seed, part := range []struct{ servers, percent int }{{3, 35}, {4, 4}, {5, 20}, {3, 41}} {
		const restarts, duplicates, losses = 20, 30, 1_000_000
		minority := (part.servers - 1) / 2
		s, p := t.cluster(part.servers, t.timeout)
		report := check.Hunt(s.Seed(seed+1), p, consensus.Check, check.MaxStates(max(1, steps/100*part.percent)),
			check.Crashes(restarts+minority), check.Restarts(restarts),
			check.Losses(losses), check.Duplicates(duplicates), check.Unordered())
		if report.Verdict == check.Violated {
			return rejection(report, fmt.Sprintf("with %d servers", part.servers))
		}
	}
	return nil
}

// A trial judges one kind of server.
type trial struct {
	server func(consensus.Cluster) sim.Node
	// timeout is how long the servers take to replace a leader. They need not use the Timeout that they are given.
	timeout int
	// rate is how many events three idle servers have in a unit of time.
	rate float64
}

const (
	givenTimeout = 150
	clients      = 2
	leastTime    = 20_000
)

// cluster returns a network and a protocol, whose clients think for up to so long.
func (t *trial) cluster(servers, think int) (sim.Scenario, sim.Protocol) {
	k := consensus.Cluster{Servers: servers, Requests: 3, Keys: 1, Timeout: t.timeout, Think: think}
	until := max(leastTime, 130*t.timeout)
	limit := 40_000 + int(8*t.rate*float64(until))
	s := sim.Complete(servers+clients).Spare(servers+1, servers+2).Until(until).Limit(limit)
	return s, k.Serve(1, func(k consensus.Cluster) sim.Node {
		k.Timeout = givenTimeout
		return t.server(k)
	})
}

// elections lists the moments at which a server has said that it leads, in place of another or in a new term.
func elections(run *sim.Result) (list []sim.Moment) {
	term := 0
	for _, e := range run.Records() {
		if r, ok := e.Value.(consensus.Leading); ok && (list == nil || r.Term != term) {
			list, term = append(list, sim.Moment{Node: e.Node, Time: e.Time}), r.Term
		}
	}
	if list != nil {
		return list
	}
	states := map[int]any{}
	for e := range run.Events() {
		if e.Kind != sim.StateChanged {
			continue
		}
		if strings.EqualFold(e.Value.(string), "leader") && states[e.Node] != e.Value {
			list = append(list, sim.Moment{Node: e.Node, Time: e.Time})
		}
		states[e.Node] = e.Value
	}
	return list
}

// longestWait is how long the servers may take to elect a leader.
const longestWait = 100 << 10

// measureTimeout waits for the first leader, crashes it, and waits for the next.
// A run that fails is left to the checks.
func (t *trial) measureTimeout() {
	t.timeout, t.rate = givenTimeout, 2
	s, p := t.cluster(3, 0)
	s = s.WakeAt(0, 1, 2, 3).WakeAt(4*longestWait, 4, 5).Limit(4 * longestWait)
	// waitFor returns how long after a time there is an election, or 0.
	waitFor := func(s sim.Scenario, since int) int {
		for wait := 100; wait <= longestWait; wait *= 4 {
			run, err := s.Until(since + wait).Try(p)
			if err != nil {
				break
			}
			t.rate = float64(backstage.Work(run)) / float64(run.End())
			list := elections(run)
			if i := slices.IndexFunc(list, func(m sim.Moment) bool { return m.Time >= since }); i >= 0 {
				return max(1, list[i].Time-since)
			}
		}
		return 0
	}
	first := waitFor(s, 0)
	if first == 0 {
		return
	}
	// Servers that use math/rand elect another leader in each run, so each is crashed in turn.
	crash, next := 2*first+5, 0
	for id := 1; id <= 3 && next == 0; id++ {
		next = waitFor(s.Crash(id, crash), crash)
	}
	t.timeout = max(8, first, next)
}

// checkHealthy makes some runs with no fault, in which the clients pause for several time-outs.
func (t *trial) checkHealthy(servers int) error {
	for seed, think := range []int{0, 8 * t.timeout, 8 * t.timeout} {
		s, p := t.cluster(servers, think)
		s = s.Async(1, 1+seed*t.timeout/50)
		report := check.Hunt(s, p, keepsItsLeader, check.Replay(fmt.Sprint("seed", seed)))
		if report.Verdict == check.Violated {
			return rejection(report, fmt.Sprintf("with %d servers and no fault", servers))
		}
	}
	return nil
}

// keepsItsLeader is [consensus.Check], and also rejects an election after the first answer.
func keepsItsLeader(run *sim.Result) error {
	firstAnswer := sim.Never
	for _, op := range consensus.HistoryOf(run) {
		firstAnswer = min(firstAnswer, op.Returned)
	}
	list := elections(run)
	if i := slices.IndexFunc(list, func(m sim.Moment) bool { return m.Time > firstAnswer }); i > 0 {
		return blame.At(run, list[i].Node, list[i].Time).And(list[i-1].Node, list[i-1].Time).Errorf(
			"needless election: it has become leader, though node %d was leader and no message was lost or late; "+
				"a leader must send heartbeats, and each heartbeat must restart a follower's time-out", list[i-1].Node)
	}
	return consensus.Check(run)
}

func rejection(report *check.Report, circumstances string) error {
	if errors.Is(report.Err, sim.ErrLimit) {
		report.Reason = "the servers send messages or set timers faster and faster, or without a pause"
	}
	text := fmt.Sprintf("%s: %s", circumstances, report.Reason)
	if report.Run == nil {
		return &failure{text, report, report.Err}
	}
	return &failure{text, withLogs{report}, report.Err}
}

// withLogs shows a counterexample, and the logs at its end.
type withLogs struct{ report *check.Report }

func (w withLogs) Display() display.Bundle {
	logs, timeline, table := consensus.Logs(w.report.Run), w.report.Timeline(), w.report.Table()
	timeline.Remarks = make([]string, len(timeline.Lanes))
	for row := range logs.Rows {
		timeline.Remarks[row] = summary(logs, row)
	}
	b := timeline.Display()
	b[display.HTML] += logs.Display()[display.HTML] + table.Display()[display.HTML]
	b[display.Text] = fmt.Sprintf("%s.\n%v\n%v", w.report.Reason, logs, table)
	return b
}

// summary writes the end of a log in a few words, for the picture that has no room for more.
func summary(logs plot.Grid, row int) string {
	const most = 3
	var words []string
	for _, cell := range logs.Cells {
		if cell.Row == row {
			words = append(words, cell.Label)
		}
	}
	if len(words) > most {
		words = append([]string{"…"}, words[len(words)-most:]...)
	}
	return "log [" + strings.Join(words, " ") + "]"
}
