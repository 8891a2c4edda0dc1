// Package explorer is what %%explore and "gophernb explore" share: their flags, and the search that those ask for.
package explorer

import (
	"errors"
	"time"

	"github.com/spf13/pflag"

	"github.com/gophernb/gophernb/stdlib/check"
	"github.com/gophernb/gophernb/stdlib/goroutines"
)

// Flags stand for the options of goroutines.Explore. A zero value is the default.
type Flags struct {
	AllowLeaks, AllowRaces, TimeWhenIdle bool
	MaxSteps, MaxDepth, Random           uint
	MaxTime                              time.Duration
	Replay                               string
	Outcomes                             bool
}

// Define declares the flags.
func (f *Flags) Define(set *pflag.FlagSet) {
	set.BoolVar(&f.AllowLeaks, "allow-leaks", false, "let goroutines stay blocked at the end")
	set.BoolVar(&f.AllowRaces, "allow-races", false, "report no data race, and look for what a race leads to")
	set.BoolVar(&f.TimeWhenIdle, "time-when-idle", false, "let time pass only when all goroutines wait")
	set.UintVar(&f.MaxSteps, "max-steps", 0, "give up after `N` steps in all")
	set.UintVar(&f.MaxDepth, "max-depth", 0, "give up a run after `N` steps")
	set.DurationVar(&f.MaxTime, "max-time", 0, "give up after `TIME`, such as 30s")
	set.UintVar(&f.Random, "random", 0, "try only `N` random schedules")
	set.StringVar(&f.Replay, "replay", "", "show only this `SCHEDULE`, such as idle")
	set.BoolVar(&f.Outcomes, "outcomes", false, "list all that the program can print, with races allowed")
}

// Validate reports flags that exclude each other, or are out of range.
func (f *Flags) Validate() error {
	const most = 1 << 40
	switch {
	case f.Replay != "" && (f.Random > 0 || f.Outcomes):
		return errors.New("--replay makes one run, so it cannot go with --random or --outcomes")
	case f.MaxTime < 0:
		return errors.New("--max-time must be above 0")
	case uint64(max(f.MaxSteps, f.MaxDepth, f.Random)) > most:
		return errors.New("--max-steps, --max-depth and --random can be at most 2^40")
	}
	return nil
}

func (f *Flags) options() (options []check.Option) {
	if f.AllowLeaks {
		options = append(options, goroutines.AllowLeaks())
	}
	if f.AllowRaces {
		options = append(options, goroutines.AllowRaces())
	}
	if f.TimeWhenIdle {
		options = append(options, goroutines.TimeWhenIdle())
	}
	if f.MaxSteps > 0 {
		options = append(options, check.MaxStates(int(f.MaxSteps)))
	}
	if f.MaxDepth > 0 {
		options = append(options, check.MaxDepth(int(f.MaxDepth)))
	}
	if f.MaxTime > 0 {
		options = append(options, check.MaxTime(f.MaxTime))
	}
	if f.Random > 0 {
		options = append(options, check.Random(int(f.Random)))
	}
	if f.Replay != "" {
		options = append(options, check.Replay(f.Replay))
	}
	return options
}
