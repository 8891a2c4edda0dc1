package prelude

import (
	"fmt"
	"os"

	"github.com/gophernb/gophernb/dsl/prelude/score"
	"github.com/gophernb/gophernb/stdlib/display"
)

// Test runs one test of a lab, and shows how it went.
// It earns its points if body returns with no [Expect] having failed.
//
//	Test("elects one leader on every schedule", 3, func() {
//		Expect(that.ElectsOneLeader(sim.Ring(30, 10, 20), mine))
//	})
//
// A failure, or a panic, ends the test and not the cell.
func Test(name string, points float64, body func()) {
	outcome := score.Run(name, points, body)
	display.Show(outcome)
	if outcome.Figure[display.SVG] != "" || outcome.Figure[display.HTML] != "" {
		display.Show(outcome.Figure)
	}
	if !outcome.Passed && os.Getenv("NBGRADER_EXECUTION") != "" {
		fmt.Fprintln(os.Stderr, "Failed:", name) // nbgrader gives no points to a cell that writes here
	}
}

// Expect fails the test unless the condition holds. That is a bool, or the error that a check returns:
// one of package that, election.Check, mutex.Check and the like. It may also be the report of [Explore],
// whose verdict must be holds. A format and its arguments may follow.
//
//	Expect(run.Messages <= 4*n, "%d messages on a ring of %d", run.Messages, n)
//	Expect(mutex.Check(run))
func Expect(condition any, message ...any) {
	if err := score.Judge(condition, message...); err != nil {
		score.Fail(err)
	}
}

// Score returns the score card: the latest outcome of each [Test] that has run.
// If code that a test depends on has changed since, the test earns nothing until it runs again.
func Score() display.Displayer { return score.Current() }
