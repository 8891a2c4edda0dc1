package explorer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/stdlib/check"
	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/goroutines"
	"github.com/gophernb/gophernb/stdlib/plot"
)

// A Result is the outcome of one search.
type Result struct {
	// Test is the name of the test, if one was explored. IsSkipped says that it has called Skip.
	Test      string
	IsSkipped bool
	// Shown is the report, or the list of outcomes.
	Shown display.Displayer

	verdict check.Verdict
	text    string // begins with the verdict
}

// Search explores f as the flags say.
func (f *Flags) Search(main func()) Result {
	if !f.Outcomes {
		report := goroutines.Explore(main, f.options()...)
		report.NamesFlags = true
		return Result{Shown: report, verdict: report.Verdict, text: report.String()}
	}
	endings := goroutines.Outcomes(main, f.options()...)
	table := endings.Table()
	table.Columns = append(table.Columns, "--replay")
	r := Result{Shown: table}
	if endings.Complete {
		r.verdict = check.Holds
	}
	for i, outcome := range endings.List {
		table.Rows[i] = append(table.Rows[i], "'"+outcome.Schedule+"'")
		if outcome.Problem != check.NoProblem {
			r.verdict = check.Violated
		}
	}
	r.text = fmt.Sprintf("%v with races allowed\n%v", r.verdict, table)
	return r
}

// Results are those of a program, or of each of its tests.
type Results []Result

// worst returns the first result that is violated, or else the first that is unknown, or else the first.
func (all Results) worst() Result {
	for _, verdict := range []check.Verdict{check.Violated, check.Unknown} {
		if i := slices.IndexFunc(all, func(r Result) bool { return r.verdict == verdict }); i >= 0 {
			return all[i]
		}
	}
	return all[0]
}

// Status is the exit status of the command.
func (all Results) Status() int {
	return map[check.Verdict]int{check.Holds: 0, check.Violated: 1, check.Unknown: 3}[all.worst().verdict]
}

// String has the verdict on the whole as its first word.
func (all Results) String() string {
	worst := all.worst()
	if worst.Test == "" {
		return worst.text
	}
	var reports strings.Builder
	alike := 0
	for _, r := range all {
		text := r.text
		if r.IsSkipped && r.verdict == check.Holds {
			text = "skipped"
		} else if r.verdict == worst.verdict {
			alike++
		}
		fmt.Fprintf(&reports, "\n\n%s: %s", r.Test, text)
	}
	return fmt.Sprintf("%v in %d of %s%s", worst.verdict, alike, phrase.Count(len(all), "test"), &reports)
}

// Picture returns the figure of the worst result in a format of plot.Encode, or nil if there is no run to draw.
func (all Results) Picture(format string) ([]byte, error) {
	report, ok := all.worst().Shown.(*goroutines.Report)
	if !ok || report.Schedule == "" {
		return nil, nil
	}
	return plot.Encode(report.Interleaving(), format)
}
