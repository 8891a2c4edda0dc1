package that

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/stdlib/check"
	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// OnEverySchedule checks that [check.Explore] proves the properties among the options.
// For a protocol whose states never end, use [WithinBounds].
func OnEverySchedule(s sim.Scenario, p sim.Protocol, options ...check.Option) error {
	report := explore(s, p, options)
	switch {
	case report.Verdict == check.Holds:
		return nil
	case report.Verdict == check.Violated:
		return violation(report)
	case report.Bound != "":
		return failf(report, "not every schedule could be checked: %s; that.WithinBounds accepts that", report.Reason)
	}
	return failf(report, "not every schedule could be checked: %s", report.Reason)
}

// WithinBounds checks that [check.Explore] finds no violation within the bounds that [check.Within], [check.MaxDepth],
// [check.From] or [check.Random] sets, and says which schedules it has covered. It fails if the search stops for any
// other reason, such as its limit on states.
func WithinBounds(s sim.Scenario, p sim.Protocol, options ...check.Option) error {
	report := explore(s, p, options)
	switch {
	case report.Verdict == check.Violated:
		return violation(report)
	case report.Verdict == check.Holds:
		return nil
	case report.Bound != "":
		display.Show(display.Bundle{display.Text: "There is no violation in " + report.Bound + "."})
		return nil
	}
	return failf(report, "not every schedule within the bounds could be checked: %s", report.Reason)
}

func explore(s sim.Scenario, p sim.Protocol, options []check.Option) *check.Report {
	// With one core, the protocol's code is called just as often on every machine.
	defaults := []check.Option{check.MaxStates(MaxStates), check.Cores(1)}
	return check.Explore(s, p, append(defaults, options...)...)
}

func violation(report *check.Report) error {
	switch report.Problem {
	case check.Deadlock:
		return failf(report, "on some schedule there is a deadlock: %s", report.Reason)
	case check.Panic:
		return failf(report, "on some schedule, %s", report.Reason)
	}
	property := report.Property
	if !strings.Contains(property, `"`) {
		property = `"` + property + `"`
	}
	return failf(report, "on some schedule, %s fails: %s", property, report.Reason)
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

func allKnowOneLeader(s *check.State) error {
	leader := leaders(s)
	if len(leader) == 0 {
		return errNoLeader
	}
	disagrees := func(id int) bool { return !s.Crashed(id) && s.Decision(id) != leader[0] }
	if len(leader) > 1 || slices.ContainsFunc(s.IDs(), disagrees) {
		return errUnknownLeader
	}
	return nil
}

var (
	errNoLeader      = errors.New("no node has become the leader")
	errUnknownLeader = errors.New("there is a leader, but not every node has decided on its id")
)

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
