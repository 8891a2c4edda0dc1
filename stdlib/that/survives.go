package that

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/stdlib/internal/backstage"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// Survives checks that judge finds no fault with a run when up to so many nodes crash: whichever they are, at whichever
// times from 0 to latest, and after whichever action of a handler. The scenario's Spare keeps nodes safe, and its
// AtomicHandlers rules out a crash within a handler. It tries the fewest crashes first, all with the scenario's seed.
// For n nodes that is about (n·latest + actions)^crashes / crashes! runs.
func Survives(crashes, latest int, s sim.Scenario, p sim.Protocol, judge func(*sim.Result) error) error {
	if crashes < 1 || latest < 0 {
		panic(fmt.Errorf("that.Survives(%d, %d, …): it needs at least one crash, and a time that is not negative",
			crashes, latest))
	}
	s = backstage.CountActions(s).(sim.Scenario)
	run, err := judged(s, p, judge, "with no crash", nil)
	if err != nil {
		return err
	}
	spared, isAtomic := backstage.Crashes(s)
	c := crasher{protocol: p, judge: judge, latest: latest, isAtomic: isAtomic}
	c.ids = slices.DeleteFunc(run.IDs(), func(id int) bool { return run.Crashed(id) || slices.Contains(spared, id) })
	if len(c.ids) == 0 {
		panic(fmt.Errorf("that.Survives: no node can crash, because the scenario spares or crashes all of them"))
	}
	for k := 1; k <= crashes && err == nil; k++ {
		err = c.crashMore(s, run, k, nil)
	}
	return err
}

// A crash happens at the start of an instant, or after some of the node's actions in it.
type crash struct {
	sim.Moment
	actions int
}

func (c crash) String() string {
	text := fmt.Sprintf("node %d crashes at time %d", c.Node, c.Time)
	if c.actions > 0 {
		text += " after " + phrase.Count(c.actions, "action") + " (sends, saves, decisions or records)"
	}
	return text
}

type crasher struct {
	protocol sim.Protocol
	judge    func(*sim.Result) error
	ids      []int
	latest   int
	isAtomic bool
}

// crashMore tries every way to add so many crashes after the earlier ones, which the scenario and its run have already.
func (c *crasher) crashMore(s sim.Scenario, run *sim.Result, more int, earlier []crash) error {
	for _, next := range c.candidates(run, earlier) {
		crashing, crashes := s.Crash(next.Node, next.Time), append(slices.Clip(earlier), next)
		if next.actions > 0 {
			crashing = s.CrashAfter(next.Node, next.Time, next.actions)
		}
		var err error
		if more > 1 {
			err = c.crashMore(crashing, crashing.Run(c.protocol), more-1, crashes)
		} else {
			err = c.try(crashing, crashes)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// candidates lists the crashes that can follow the earlier ones in the order of time, and then of ids.
func (c *crasher) candidates(run *sim.Result, earlier []crash) (list []crash) {
	actions := backstage.Actions(run)
	for _, id := range c.ids {
		if slices.ContainsFunc(earlier, func(e crash) bool { return e.Node == id }) {
			continue
		}
		first := 0
		if len(earlier) > 0 {
			last := earlier[len(earlier)-1]
			first = last.Time
			if id < last.Node {
				first++
			}
		}
		for at := first; at <= c.latest; at++ {
			list = append(list, crash{Moment: sim.Moment{Node: id, Time: at}})
			// A crash after the last action does what one at the next instant does.
			for k := 1; k < actions[[2]int{id, at}] && !c.isAtomic; k++ {
				list = append(list, crash{sim.Moment{Node: id, Time: at}, k})
			}
		}
	}
	return list
}

func (c *crasher) try(s sim.Scenario, crashes []crash) error {
	var parts []string
	var moments []sim.Moment
	for _, x := range crashes {
		parts, moments = append(parts, x.String()), append(moments, x.Moment)
	}
	_, err := judged(s, c.protocol, c.judge, "when "+strings.Join(parts, " and "), moments)
	return err
}
