package check

import (
	"slices"
	"time"

	"github.com/gophernb/gophernb/stdlib/internal/search"
)

// An Option is a property, a fault or a limit for [Explore].
// The limits, [Random] and [Replay] also apply to the searches of package threads.
type Option = search.Option

// rules are the settings that only a search of a protocol has.
type rules struct {
	properties                   []*property
	budget                       budget
	unordered, timed, lateStarts bool
	partialOrder, rerun          bool
	symmetric                    []int
	from                         []string
}

// A budget is how many more faults of each kind may happen.
type budget struct{ crashes, restarts, losses, duplicates, partitions int }

// Crashes lets up to k nodes crash, between any two steps, or between any two sends or writes to stable storage of
// one handler. The scenario's Spare keeps nodes safe, and its AtomicHandlers rules out a crash within a handler.
func Crashes(k int) Option {
	search.AtLeast(0, "Crashes", k)
	return search.Rule("check.Crashes", func(r *rules) { r.budget.crashes = k })
}

// Restarts lets a crashed node restart, up to k times in all.
func Restarts(k int) Option {
	search.AtLeast(0, "Restarts", k)
	return search.Rule("check.Restarts", func(r *rules) { r.budget.restarts = k })
}

// Losses lets the links lose up to k messages in all.
func Losses(k int) Option {
	search.AtLeast(0, "Losses", k)
	return search.Rule("check.Losses", func(r *rules) { r.budget.losses = k })
}

// Duplicates lets the links deliver up to k extra copies in all.
func Duplicates(k int) Option {
	search.AtLeast(0, "Duplicates", k)
	return search.Rule("check.Duplicates", func(r *rules) { r.budget.duplicates = k })
}

// Partitions lets the network split in two, in any way, up to k times. A message is lost if it arrives from the other
// side before the partition has healed.
func Partitions(k int) Option {
	search.AtLeast(0, "Partitions", k)
	return search.Rule("check.Partitions", func(r *rules) { r.budget.partitions = k })
}

// Rerun is for nodes whose state cannot be copied, such as one with a channel or a closure. For each step, the search
// takes a new node through all that the old one has handled. That is slow, and two pasts never count as one state.
func Rerun() Option { return search.Rule("check.Rerun", func(r *rules) { r.rerun = true }) }

// Unordered lets a link deliver its messages in any order.
func Unordered() Option { return search.Rule("check.Unordered", func(r *rules) { r.unordered = true }) }

// LateStarts lets the nodes that wake at time 0 wake at any moment, or be woken by a message first.
func LateStarts() Option {
	return search.Rule("check.LateStarts", func(r *rules) { r.lateStarts = true })
}

// Timed keeps the clock, for a protocol that relies on it. Timers and wake-ups come on time, and each message takes
// any delay that the scenario's Async allows. The time is then part of the state.
func Timed() Option { return search.Rule("check.Timed", func(r *rules) { r.timed = true }) }

// MaxStates gives up soon after n states.
func MaxStates(n int) Option { return search.MaxStates(n) }

// MaxDepth tries no schedule of more steps. For [Random] the default is 1,000.
func MaxDepth(steps int) Option { return search.MaxDepth(steps) }

// MaxTime gives up after d on the real clock.
func MaxTime(d time.Duration) Option { return search.MaxTime(d) }

// MaxMemory gives up when the search holds that many megabytes. The default is 1,024.
func MaxMemory(megabytes int) Option { return search.MaxMemory(megabytes) }

// Cores uses at most n cores. It changes nothing but the speed.
func Cores(n int) Option { return search.Cores(n) }

// Random tries only that many schedules, which follow from the scenario's seed, and shrinks the first that breaks
// a property. It is for systems too large to exhaust, and never gives [Holds].
func Random(schedules int) Option { return search.Random(schedules) }

// Replay follows only one schedule, as a report's Schedule has it. It never gives [Holds].
func Replay(schedule string) Option { return search.Replay(schedule) }

// advice says what to do about a scenario's method that cannot be explored.
var advice = map[string]string{
	"Loss":             "a chance has no bound; use check.Losses(k)",
	"Duplicate":        "a chance has no bound; use check.Duplicates(k)",
	"Reorder":          "use check.Unordered()",
	"Crash":            "use check.Crashes(k), with Spare for the other nodes",
	"RandomCrashes":    "use check.Crashes(k)",
	"Restart":          "use check.Restarts(k)",
	"RandomRestarts":   "use check.Crashes(k) and check.Restarts(k)",
	"CrashAfter":       "use check.Crashes(k), with Spare for the other nodes",
	"Partition":        "use check.Partitions(k)",
	"OneWay":           "check.Losses(k) loses any k messages",
	"RandomPartitions": "use check.Partitions(k)",
	"Until":            "there is no clock without check.Timed()",
	"StopWhen":         "a search has no one run to stop",
	"Observe or Watch": "a search has no one run to observe; use check.Always",
}

// admit takes over the scenario's faults, and refuses each that the search would not cover.
func (m *model) admit() {
	covered := []string{
		"Delay", "Pause", "RandomPauses", "PartialSynchrony", "Clock", "RandomClocks", // any timing is tried anyway
		"Reorder", "Crash", "RandomCrashes", // these are tried at every moment
	}
	explore := "Explore"
	if m.timed {
		covered, explore = []string{"Until"}, "Explore with Timed"
	}
	for _, name := range m.stage.Uses {
		switch {
		case slices.Contains(covered, name):
		case advice[name] == "":
			fail("%s cannot model the scenario's %s", explore, name)
		default:
			fail("%s cannot model the scenario's %s: %s", explore, name, advice[name])
		}
	}
	m.unordered = m.unordered || slices.Contains(m.stage.Uses, "Reorder")
	m.budget.crashes += m.stage.RandomCrashes
	switch {
	case m.timed && m.lateStarts:
		fail("Timed and LateStarts exclude each other; with Timed, the scenario's WakeAt says when nodes wake")
	case m.budget.restarts > 0 && m.budget.crashes == 0 && len(slices.Concat(m.stage.Crashes...)) == 0:
		fail("Restarts: no node can crash; add check.Crashes(k)")
	case m.budget.partitions > 0 && len(m.stage.IDs) > maxPartitioned:
		fail("Partitions: the network has %d nodes, and the limit is %d", len(m.stage.IDs), maxPartitioned)
	}
	m.admitReductions()
}

// maxPartitioned is the most nodes whose partitions are tried.
const maxPartitioned = 12

// admitReductions refuses what a reduction would not preserve.
func (m *model) admitReductions() {
	if m.partialOrder {
		if m.timed || m.search.Depth > 0 || m.search.Walks > 0 || len(m.stage.IDs) > 64 {
			fail("PartialOrder does not go with Timed, MaxDepth, Random, or more than 64 nodes")
		}
		for _, p := range m.properties {
			if !p.ignoresOrder && p.when != atEnd && p.when != eventually || p.needs&needPast != 0 {
				fail("PartialOrder could hide a violation of %s, which sees the order of steps", inSentence(p.name))
			}
		}
	}
	if m.symmetric != nil {
		if m.budget.partitions > 0 || m.search.Walks > 0 {
			fail("Symmetric does not go with Partitions or Random")
		}
		for _, p := range m.properties {
			if p.isLiveness() || p.needs&needPast != 0 || p.recordTypes != nil {
				fail("Symmetric does not go with %s, which follows nodes through time", inSentence(p.name))
			}
		}
	}
}
