package that_test

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/gophernb/gophernb/stdlib/check"
	"github.com/gophernb/gophernb/stdlib/clock"
	"github.com/gophernb/gophernb/stdlib/consensus"
	"github.com/gophernb/gophernb/stdlib/detector"
	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/election"
	"github.com/gophernb/gophernb/stdlib/mutex"
	"github.com/gophernb/gophernb/stdlib/sim"
	"github.com/gophernb/gophernb/stdlib/snapshot"
	"github.com/gophernb/gophernb/stdlib/sweep"
	"github.com/gophernb/gophernb/stdlib/that"
	"github.com/gophernb/gophernb/stdlib/threads"
)

// A forgetful server loses its log when it restarts.
type forgetful struct{ *consensus.RaftNode }

func (n forgetful) Start(c *sim.Ctx) {
	n.RaftNode.Start(c)
	n.Log = n.Log[:1]
}

// relay passes a count around a ring up to a limit. The node that gets a count calls do.
type relay struct {
	limit int
	do    func(c *sim.Ctx, count int)
}

func (r relay) protocol() sim.Node { return r }

func (r relay) Start(c *sim.Ctx) {
	if c.ID() == 1 {
		c.Send(c.Next(), 1)
	}
}

func (r relay) Receive(c *sim.Ctx, _ int, msg any) {
	count := msg.(int)
	if r.do != nil {
		r.do(c, count)
	}
	if count < r.limit {
		c.Send(c.Next(), count+1)
	}
}

// entersAt returns a relay on which the nodes that get certain counts enter a state, and never leave it.
func entersAt(state string, first, second int) sim.Protocol {
	return relay{1500, func(c *sim.Ctx, count int) {
		if count == first || count == second {
			c.SetState(state)
		}
	}}.protocol
}

var (
	namedTime = regexp.MustCompile(`time (\d+)`)
	eventTime = regexp.MustCompile(`" ?\w+ at (?:time|step) ([\d,]+)"`)
)

// eventTimes returns the times of the events in the picture of an error, as its tooltips name them.
func eventTimes(err error) map[int]bool {
	times := map[int]bool{}
	for _, match := range eventTime.FindAllStringSubmatch(err.(display.Displayer).Display()[display.HTML], -1) {
		time, _ := strconv.Atoi(strings.ReplaceAll(match[1], ",", ""))
		times[time] = true
	}
	return times
}

// Each of these runs has far more messages before its failure than a picture has room for.
func TestPictureShowsTheTimesThatTheMessageNames(t *testing.T) {
	ring, five := sim.AscendingRing(40), sim.Complete(5)
	storm := sim.Complete(6).Async(1, 4).Loss(0.1).Duplicate(0.1).Reorder(0.1, 30).PartialSynchrony(600, 2).
		RandomPartitions(4, 0, 500, sim.Uniform(40, 100)).RandomRestarts(8, 0, 500, sim.Uniform(1, 60)).Until(5000)
	raft := consensus.Cluster{Servers: 3, Requests: 4, Think: 80, Keys: 1}.
		Serve(1, func(k consensus.Cluster) sim.Node { return forgetful{consensus.NewRaftNode(k)} })
	bank := snapshot.ChandyLamport(snapshot.Bank(100, 600), snapshot.At(400, 1))
	drifting := five.Clock(3, 0, 0.01).Until(3000).Run(clock.Cristian(clock.Options{Rounds: 200, Period: 15}))
	wrapped := func(run *sim.Result) error { return fmt.Errorf("so: %w", mutex.Check(run)) }
	endsEarly := func(run *sim.Result) error {
		if run.Messages < 1000 && run.Messages > 700 {
			return errors.New("it stops")
		}
		return nil
	}
	never := check.Always("never a leader", func(s *check.State) bool { return s.State(2) != "leader" })

	for name, c := range map[string]struct {
		err  error
		also []int // times that led to the failure
	}{
		"consensus": {err: that.OnEverySeed(10, storm, raft, consensus.Check)},
		"mutex":     {err: that.OnEverySeed(1, ring, entersAt(mutex.Held, 433, 1270), mutex.Check)},
		"wrapped":   {err: that.OnEverySeed(1, ring, entersAt(mutex.Held, 433, 1270), wrapped)},
		"election":  {that.OnEverySeed(1, ring, entersAt("leader", 433, 870), election.Check), []int{433, 870}},
		"detector":  {err: detector.Check(five.Pause(3, 700, 760).Until(2000).Run(detector.AllToAll(10, 25)))},
		"snapshot":  {err: snapshot.Check(five.Async(1, 9).Reorder(0.5, 30).Run(bank))},
		"clock":     {err: clock.CheckInternal(drifting, 1500, 0.01)},
		"survives":  {err: that.Survives(1, 800, sim.AscendingRing(3), relay{limit: 1000}.protocol, endsEarly)},
		"plain":     {that.OnEverySeed(1, ring, relay{limit: 900}.protocol, endsEarly), []int{900}},
		"schedule":  {that.OnEverySchedule(sim.AscendingRing(2), entersAt("leader", 901, 0), never), []int{901}},
	} {
		if c.err == nil {
			t.Errorf("%s: there is no failure", name)
			continue
		}
		times := c.also
		for _, match := range namedTime.FindAllStringSubmatch(c.err.Error(), -1) {
			time, _ := strconv.Atoi(match[1])
			times = append(times, time)
		}
		shown := eventTimes(c.err)
		for _, time := range times {
			if !shown[time] {
				t.Errorf("%s: time %d is not in the picture of: %v", name, time, c.err)
			}
		}
		picture := c.err.(display.Displayer).Display()[display.SVG]
		if times == nil || !strings.Contains(picture, "Showing") {
			t.Errorf("%s: the test proves nothing with: %v", name, c.err)
		}
	}
}

func TestSweepKeepsTheMomentsOfAWrappedError(t *testing.T) {
	defer func() {
		err, _ := recover().(error)
		if shown := eventTimes(err); !shown[433] || !shown[870] {
			t.Errorf("the picture lacks a time of: %v", err)
		}
	}()
	wrapped := func(run *sim.Result) error { return fmt.Errorf("so: %w", mutex.Check(run)) }
	sweep.Over([]int{40}).On(sim.AscendingRing).Check(wrapped).Compare(entersAt(mutex.Held, 433, 870))
}

func TestPictureShowsAnEarlyLostSignal(t *testing.T) {
	err := that.HasNoRace(func(p *threads.Program) {
		mu, work := p.Mutex("mu"), p.Var("work", 0)
		ready := p.Cond("ready", mu)
		p.Go("A", func() {
			ready.Signal()
			for i := range 200 {
				work.Store(i)
			}
		})
		p.Go("B", func() {
			mu.Lock()
			ready.Wait()
			mu.Unlock()
		})
	}, threads.MaxSteps(300))
	picture := err.(display.Displayer).Display()[display.SVG]
	for _, want := range []string{"lost wake-up", "nobody waits", "asleep on ready"} {
		if !strings.Contains(picture, want) {
			t.Errorf("the picture lacks %q: %v", want, err)
		}
	}
}
