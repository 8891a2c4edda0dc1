package search

import (
	"errors"
	"fmt"
	"math"
	"time"
)

// An Option is a limit, a choice of schedules, or a rule of one checker. All checkers take this one type.
type Option func(*Settings)

// Settings are what the options of one search add up to.
type Settings struct {
	Limits
	Walks    int    // how many random schedules to try, or 0 to try all schedules
	Replays  bool   // only Schedule is to be followed
	Schedule string // in the checker's own notation

	rules any // a pointer to the checker's own settings
}

// Configure applies the options in order. Those that were made by [Rule] change what rules points to.
func Configure(rules any, options []Option) Settings {
	s := Settings{rules: rules}
	for i, option := range options {
		if option == nil {
			panic(fmt.Errorf("option %d is nil", i+1))
		}
		option(&s)
	}
	if s.Replays && s.Walks > 0 {
		panic(errors.New("the options Replay and Random exclude each other"))
	}
	return s
}

// Rule makes an option for the checker whose own settings have the type R. Any other checker refuses it by name.
func Rule[R any](name string, set func(*R)) Option {
	return func(s *Settings) {
		rules, ok := s.rules.(*R)
		if !ok {
			panic(fmt.Errorf("%s does not apply to this kind of search", name))
		}
		set(rules)
	}
}

// Run searches a model as the settings say, and shows its progress if that takes long.
// Random schedules follow from the seed. To replay a schedule it calls follow, since only a checker can read one.
func (s *Settings) Run(m Model, seed int, follow func() Result) Result {
	began := time.Now()
	progress, done := ShowProgress()
	defer done()
	s.Progress = progress

	var r Result
	switch {
	case s.Replays:
		r = follow()
	case s.Walks > 0:
		r = Sample(m, s.Limits, seed, s.Walks)
	default:
		r = Exhaust(m, s.Limits)
	}
	r.Elapsed = time.Since(began)
	return r
}

// AtLeast panics, with the name of an option, if its argument is too small.
func AtLeast(least int, name string, value int) {
	if value < least {
		panic(fmt.Errorf("%s(%d): the number must be at least %d", name, value, least))
	}
}

// MaxStates sets [Limits.States].
func MaxStates(n int) Option {
	AtLeast(1, "MaxStates", n)
	return func(s *Settings) { s.States = n }
}

// MaxDepth sets [Limits.Depth].
func MaxDepth(steps int) Option {
	AtLeast(1, "MaxDepth", steps)
	return func(s *Settings) { s.Depth = steps }
}

// MaxTime sets [Limits.Time].
func MaxTime(d time.Duration) Option {
	if d <= 0 {
		panic(fmt.Errorf("MaxTime(%v): the time must be above 0", d))
	}
	return func(s *Settings) { s.Time = d }
}

// MaxMemory sets [Limits.Memory].
func MaxMemory(megabytes int) Option {
	AtLeast(1, "MaxMemory", megabytes)
	return func(s *Settings) { s.Memory = min(megabytes, math.MaxInt>>20) << 20 }
}

// Cores sets [Limits.Cores].
func Cores(n int) Option {
	const most = 256
	AtLeast(1, "Cores", n)
	return func(s *Settings) { s.Cores = min(n, most) }
}

// Random sets [Settings.Walks].
func Random(schedules int) Option {
	AtLeast(1, "Random", schedules)
	return func(s *Settings) { s.Walks = schedules }
}

// Replay sets [Settings.Schedule].
func Replay(schedule string) Option {
	return func(s *Settings) { s.Replays, s.Schedule = true, schedule }
}
