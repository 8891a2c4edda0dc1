package that

import "github.com/gophernb/gophernb/stdlib/threads"

// HasNoRace checks that on no schedule the program has a data race, a deadlock, a failed assertion or a panic.
func HasNoRace(program func(*threads.Program), options ...threads.Option) error {
	result := threads.Explore(program, searchOptions(options)...)
	switch result.Verdict {
	case threads.Holds:
		return nil
	case threads.Violated:
		return failf(result, "on some schedule: %s", result.Reason)
	}
	return failf(result, "not every schedule could be checked: %s", result.Reason)
}

// AlwaysPrints checks that the program ends well on every schedule, and that judge finds no fault with the lines
// of its Print calls. It goes on past data races.
func AlwaysPrints(program func(*threads.Program), judge func(lines []string) error, options ...threads.Option) error {
	endings := threads.Outcomes(program, searchOptions(options)...)
	for _, outcome := range endings.List {
		if outcome.Problem != threads.NoProblem {
			return failf(outcome, "some schedule ends in a %v", outcome.Problem)
		}
		if err := judge(outcome.Output); err != nil {
			return failf(outcome, "on some schedule: %v", err)
		}
	}
	if !endings.Complete {
		return failf(endings, "not every schedule could be checked: %s", endings.Reason)
	}
	return nil
}

func searchOptions(given []threads.Option) []threads.Option {
	return append([]threads.Option{threads.MaxStates(MaxStates), threads.Cores(1)}, given...)
}
