package check

import (
	"slices"
	"strings"
	"time"

	"github.com/gophernb/gophernb/stdlib/internal/search"
)

// An Option is a property, a fault or a limit for [Explore].
type Option func(*settings)

type settings struct {
	properties                   []*property
	budget                       budget
	unordered, timed, lateStarts bool
	limits                       search.Options
	walks                        int
	replay                       []string
}

// A budget is how many more faults of each kind may happen.
type budget struct{ crashes, restarts, losses, duplicates int }

const defaultMemory = 1 << 30

func atLeast(least int, name string, value int) {
	if value < least {
		fail("%s(%d): the number must be at least %d", name, value, least)
	}
}

// Crashes lets up to k nodes crash, each between any two steps. The scenario's Spare keeps nodes safe.
func Crashes(k int) Option {
	atLeast(0, "Crashes", k)
	return func(s *settings) { s.budget.crashes = k }
}

// Restarts lets a crashed node restart, up to k times in all.
func Restarts(k int) Option {
	atLeast(0, "Restarts", k)
	return func(s *settings) { s.budget.restarts = k }
}

// Losses lets the links lose up to k messages in all.
func Losses(k int) Option {
	atLeast(0, "Losses", k)
	return func(s *settings) { s.budget.losses = k }
}

// Duplicates lets the links deliver up to k extra copies in all.
func Duplicates(k int) Option {
	atLeast(0, "Duplicates", k)
	return func(s *settings) { s.budget.duplicates = k }
}

// Unordered lets a link deliver its messages in any order.
func Unordered() Option { return func(s *settings) { s.unordered = true } }

// LateStarts lets the nodes that wake at time 0 wake at any moment, or be woken by a message first.
func LateStarts() Option { return func(s *settings) { s.lateStarts = true } }

// Timed keeps the clock, for a protocol that relies on it. Timers and wake-ups come on time, and each message takes
// any delay that the scenario's Async allows. The time is then part of the state.
func Timed() Option { return func(s *settings) { s.timed = true } }

// MaxStates gives up soon after n states.
func MaxStates(n int) Option {
	atLeast(1, "MaxStates", n)
	return func(s *settings) { s.limits.States = n }
}

// MaxDepth tries no schedule of more steps. For [Random] the default is 1,000.
func MaxDepth(steps int) Option {
	atLeast(1, "MaxDepth", steps)
	return func(s *settings) { s.limits.Depth = steps }
}

// MaxTime gives up after d on the real clock.
func MaxTime(d time.Duration) Option {
	if d <= 0 {
		fail("MaxTime(%v): the time must be above 0", d)
	}
	return func(s *settings) { s.limits.Time = d }
}

// MaxMemory gives up when the search holds that many megabytes. The default is 1,024.
func MaxMemory(megabytes int) Option {
	atLeast(1, "MaxMemory", megabytes)
	return func(s *settings) { s.limits.Memory = min(megabytes, 1<<30) << 20 }
}

// Cores uses at most n cores. It changes nothing but the speed.
func Cores(n int) Option {
	atLeast(1, "Cores", n)
	return func(s *settings) { s.limits.Cores = min(n, 256) }
}

// Random tries only that many schedules, which follow from the scenario's seed, and shrinks the first that breaks
// a property. It is for systems too large to exhaust, and never gives [Holds].
func Random(schedules int) Option {
	atLeast(1, "Random", schedules)
	return func(s *settings) { s.walks = schedules }
}

// Replay follows only one schedule, as a report's Schedule has it. It never gives [Holds].
func Replay(schedule string) Option {
	return func(s *settings) { s.replay = append([]string{}, strings.Fields(schedule)...) }
}

// advice says what to do about a scenario's method that cannot be explored.
var advice = map[string]string{
	"Loss":             "a chance has no bound; use check.Losses(k)",
	"Duplicate":        "a chance has no bound; use check.Duplicates(k)",
	"Reorder":          "use check.Unordered()",
	"Crash":            "use check.Crashes(k), with Spare for the other nodes",
	"RandomCrashes":    "use check.Crashes(k)",
	"Restart":          "use check.Restarts(k)",
	"RandomRestarts":   "use check.Crashes(k) and check.Restarts(k)",
	"Partition":        "check.Losses(k) loses any k messages",
	"OneWay":           "check.Losses(k) loses any k messages",
	"RandomPartitions": "check.Losses(k) loses any k messages",
	"Until":            "there is no clock without check.Timed()",
	"StopWhen":         "a search has no one run to stop",
	"Observe or Watch": "a search has no one run to observe; use check.Always",
}

// admit takes over the scenario's faults, and refuses each that the search would not cover.
func (m *model) admit() {
	// Where anything may take any time, these add no schedule, or are explored at every moment.
	covered := []string{"Delay", "Pause", "RandomPauses", "PartialSynchrony", "Clock", "RandomClocks", "Reorder", "Crash", "RandomCrashes"}
	mode := ""
	if m.timed {
		covered, mode = []string{"Until"}, " with Timed"
	}
	for _, name := range m.stage.Uses {
		if !slices.Contains(covered, name) {
			fail("%s", strings.TrimSuffix("Explore"+mode+" cannot model the scenario's "+name+": "+advice[name], ": "))
		}
	}
	m.unordered = m.unordered || slices.Contains(m.stage.Uses, "Reorder")
	m.budget.crashes += m.stage.RandomCrashes
	switch {
	case m.timed && m.lateStarts:
		fail("Timed and LateStarts exclude each other; with Timed, the scenario's WakeAt says when nodes wake")
	case m.replay != nil && m.walks > 0:
		fail("Replay and Random exclude each other")
	case m.budget.restarts > 0 && m.budget.crashes == 0 && len(slices.Concat(m.stage.Crashes...)) == 0:
		fail("Restarts: no node can crash; add check.Crashes(k)")
	}
}
