package that

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/stdlib/check"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// OnEverySchedule checks that [check.Explore] proves the properties among the options.
func OnEverySchedule(s sim.Scenario, p sim.Protocol, options ...check.Option) error {
	// With one core, the protocol's code is called just as often on every machine.
	defaults := []check.Option{check.MaxStates(MaxStates), check.Cores(1)}
	report := check.Explore(s, p, append(defaults, options...)...)
	switch report.Verdict {
	case check.Holds:
		return nil
	case check.Violated:
		return failf(report, "on some schedule, %q fails: %s", report.Property, report.Reason)
	}
	return failf(report, "not every schedule could be checked: %s", report.Reason)
}

// ElectsOneLeader checks that on every schedule there are never two leaders, and that in the end there is one,
// whose id all live nodes have decided. A node leads if it is in the state "leader" or has decided its own id.
// The options may add properties and faults.
func ElectsOneLeader(s sim.Scenario, p sim.Protocol, options ...check.Option) error {
	return OnEverySchedule(s, p, append([]check.Option{
		check.Always("at most one leader", func(s *check.State) bool { return len(leaders(s)) <= 1 }),
		check.Eventually("one leader known to all", allKnowOneLeader),
	}, options...)...)
}

func allKnowOneLeader(s *check.State) bool {
	leader := leaders(s)
	if len(leader) != 1 {
		return false
	}
	disagrees := func(id int) bool { return !s.Crashed(id) && s.Decision(id) != leader[0] }
	return !slices.ContainsFunc(s.IDs(), disagrees)
}

func leaders(s *check.State) (ids []int) {
	for _, id := range s.IDs() {
		if !s.Crashed(id) && (s.State(id) == "leader" || s.Decision(id) == id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// OnEverySeed checks that the runs with the seeds 1 to seeds end well, and that judge finds no fault with them.
// The picture of a fault shows the moments that its [*sim.Error] names. Any other error shows the end of the run.
func OnEverySeed(seeds int, s sim.Scenario, p sim.Protocol, judge func(*sim.Result) error) error {
	if seeds < 1 {
		panic(fmt.Errorf("that.OnEverySeed: %d seeds would check nothing", seeds))
	}
	for seed := 1; seed <= seeds; seed++ {
		if _, err := judged(s.Seed(seed), p, judge, fmt.Sprint("with seed ", seed), nil); err != nil {
			return err
		}
	}
	return nil
}

// Survives checks that judge finds no fault with a run when up to so many nodes crash: whichever they are,
// and at whichever times from 0 to latest. It tries the fewest crashes first, all with the scenario's seed.
// For n nodes that is about (n·latest)^crashes / crashes! runs.
func Survives(crashes, latest int, s sim.Scenario, p sim.Protocol, judge func(*sim.Result) error) error {
	if crashes < 1 || latest < 0 {
		panic(fmt.Errorf("that.Survives(%d, %d, …): it needs at least one crash, and a time that is not negative",
			crashes, latest))
	}
	run, err := judged(s, p, judge, "with no crash", nil)
	if err != nil {
		return err
	}
	// crashMore tries every way to crash more of the given nodes, after the crashes that s has already.
	var crashMore func(s sim.Scenario, more int, ids []int, crashed []sim.Moment) error
	crashMore = func(s sim.Scenario, more int, ids []int, crashed []sim.Moment) error {
		if more == 0 {
			_, err := judged(s, p, judge, describeCrashes(crashed), crashed)
			return err
		}
		for i, id := range ids {
			for at := range latest + 1 {
				crash := sim.Moment{Node: id, Time: at}
				if err := crashMore(s.Crash(id, at), more-1, ids[i+1:], append(crashed, crash)); err != nil {
					return err
				}
			}
		}
		return nil
	}
	alive := slices.DeleteFunc(run.IDs(), run.Crashed)
	for k := 1; k <= crashes && err == nil; k++ {
		err = crashMore(s, k, alive, nil)
	}
	return err
}

func describeCrashes(crashed []sim.Moment) string {
	var parts []string
	for _, m := range crashed {
		parts = append(parts, fmt.Sprintf("node %d crashes at time %d", m.Node, m.Time))
	}
	return "when " + strings.Join(parts, " and ")
}

// judged makes one run, in circumstances that name some moments. If the run itself fails, judged panics as Run does,
// so that the traceback has the handler's line.
func judged(
	s sim.Scenario, p sim.Protocol, judge func(*sim.Result) error, circumstances string, named []sim.Moment,
) (*sim.Result, error) {
	run := s.Run(p)
	err := judge(run)
	if err == nil {
		return run, nil
	}
	picture := sim.Error{Node: sim.NoNode, Time: run.End(), Cause: err, Run: run}
	if own, ok := errors.AsType[*sim.Error](err); ok && own.Run != nil {
		picture = *own
	}
	if picture.Run == run {
		// A crash that is planned for after the end of the run does not happen.
		afterEnd := func(m sim.Moment) bool { return m.Time > run.End() }
		picture.Related = slices.Concat(picture.Related, slices.DeleteFunc(slices.Clone(named), afterEnd))
	}
	return nil, failf(&picture, "%s: %v", circumstances, err)
}
