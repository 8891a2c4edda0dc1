package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/stdlib/internal/backstage"
	"github.com/gophernb/gophernb/stdlib/internal/hunt"
	"github.com/gophernb/gophernb/stdlib/internal/search"
	"github.com/gophernb/gophernb/stdlib/sim"
)

const (
	// huntSteps is how many steps a Hunt takes, unless its options set a limit.
	huntSteps = 1_000_000
	// polishingSteps is how many more it takes at most, after a long failure, to find a shorter one.
	polishingSteps = 2_500_000
)

// Hunt looks for a run that judge rejects, in a system that is too large for [Explore].
//
//	check.Hunt(sim.Complete(5).Spare(4, 5).Until(5000), raft, consensus.Check,
//		check.Crashes(5), check.Restarts(5), check.Losses(1000), check.Unordered())
//
// It makes many runs, each with its own mix of the faults that the options allow, and favours those that reach states
// of a new kind. Messages may be slow, but timers keep their time. In each run the faults end by half of the scenario's
// Until, so the judge can demand progress. A failure is shrunk to the few messages, timers and crashes that matter.
//
// The search ends after a million steps, or where [MaxStates], [Random] or [MaxTime] says. It uses one core, and never
// gives [Holds]. Hunt panics if an option is invalid or does not apply.
func Hunt(s sim.Scenario, p sim.Protocol, judge func(run *sim.Result) error, options ...Option) *Report {
	var r rules
	settings := search.Configure(&r, options)
	plan, _ := backstage.Open(s, maxLinks)
	admitToHunt(r, settings, plan)
	if p == nil || judge == nil {
		fail("Hunt needs a protocol and a judge")
	}
	b := r.budget
	h := &hunt.Hunt{Scenario: s, Plan: plan, Protocol: p, Judge: judge, Faults: hunt.Faults{
		Crashes: b.crashes, Restarts: b.restarts, Losses: b.losses, Duplicates: b.duplicates, Unordered: r.unordered,
	}}
	began := time.Now()
	var failure *hunt.Failure
	report := &Report{title: p.Name() + ": unknown"}
	if settings.Replays {
		script, err := hunt.Parse(settings.Schedule)
		if err != nil {
			fail("Replay: %w", err)
		}
		report.Run, failure = h.Follow(script)
		report.Reason, h.Stats.Walks = "only one schedule was followed", 1
	} else {
		failure = searchWithin(h, settings, report)
	}
	report.Schedules, report.Steps, report.States = h.Stats.Walks, h.Stats.Steps, h.Stats.Steps
	report.Elapsed = time.Since(began)
	_, isAtomic := backstage.Crashes(s)
	terms := append([]string{phrase.Count(len(plan.IDs), "node")}, r.faultTerms(isAtomic)...)
	report.extent = fmt.Sprintf("Checked with %s. Searched: %s, %s.", strings.Join(terms, ", "),
		phrase.Count(report.Schedules, "run"), phrase.Count(report.Steps, "step"))
	if failure != nil {
		report.blame(p.Name(), failure, plan.Until)
	}
	return report
}

// admitToHunt refuses what only Explore can do, and the faults that a scenario would add behind the search's back.
func admitToHunt(r rules, settings search.Settings, plan backstage.Plan) {
	switch {
	case r.properties != nil:
		fail("Hunt takes a judge of the whole run, and no property such as %q", r.properties[0].name)
	case r.budget.partitions > 0:
		fail("Hunt cuts links by itself and needs no Partitions; a message across a cut is late, or one of the Losses")
	case r.timed, r.lateStarts, r.partialOrder, r.rerun, r.symmetric != nil, r.from != nil, settings.Depth > 0:
		fail("Hunt takes only Crashes, Restarts, Losses, Duplicates, Unordered, MaxStates, MaxTime, Random and Replay")
	case r.budget.restarts > 0 && r.budget.crashes == 0:
		fail("Restarts: no node can crash; add check.Crashes(k)")
	}
	for _, name := range plan.Uses {
		if !slices.Contains([]string{"Until", "StopWhen", "Byzantine", "Observe or Watch"}, name) {
			fail("Hunt chooses the faults and the delays itself, and cannot take the scenario's %s", name)
		}
	}
}

// searchWithin searches up to the limits. Unless it finds a failure, the report says where it has stopped.
func searchWithin(h *hunt.Hunt, settings search.Settings, report *Report) *hunt.Failure {
	steps := settings.States
	if settings.Walks == 0 && settings.Time == 0 {
		steps = cmp.Or(steps, huntSteps)
	}
	limits := settings.Limits
	limits.States = 0
	progress, done := search.ShowProgress()
	defer done()
	limits.Progress = progress
	exceeded := search.Watch(limits)
	lastStep := 0
	return h.Search(func(hasFailure bool) bool {
		if hasFailure {
			lastStep = cmp.Or(lastStep, h.Stats.Steps+min(polishingSteps, 8*cmp.Or(steps, huntSteps)))
			return h.Stats.Steps < lastStep && exceeded(&h.Stats) == ""
		}
		if steps > 0 && h.Stats.Steps >= steps || settings.Walks > 0 && h.Stats.Walks >= settings.Walks {
			report.Bound = phrase.Count(h.Stats.Walks, "run") + " with faults"
			report.Reason = "there is no violation in " + report.Bound + ", and no others were tried"
		} else {
			report.Reason = exceeded(&h.Stats)
		}
		return report.Reason == ""
	})
}
