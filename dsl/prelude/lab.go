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
	outcome := score.RunUnderRules(name, points, body)
	display.Show(outcome)
	if outcome.Figure[display.SVG] != "" || outcome.Figure[display.HTML] != "" {
		display.Show(outcome.Figure)
	}
	if !outcome.Passed && score.InNbgrader() {
		// Nbgrader gives no points to a cell that writes here. For a cell that ends in its points, see [ScoreCard.Of].
		fmt.Fprintln(os.Stderr, "Failed:", name)
	}
}

// Credit adds to the points that the running test keeps if it fails later. A test that passes earns all its points.
//
//	Test("sorts, and is stable", 3, func() {
//		Expect(isSorted)
//		Credit(2)
//		Expect(isStable)
//	})
func Credit(points float64) { score.Credit(points) }

// UseRules has the grader run the tests that follow. "gophernb lab assign" writes the calls, and their argument.
func UseRules(rules string) {
	if err := score.UseRules(rules); err != nil {
		panic(err)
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
// In a hand-out, the card also says what the hidden tests are worth.
func Score() ScoreCard { return score.CurrentSheet() }

// A ScoreCard shows the outcomes of a lab's tests.
type ScoreCard interface {
	display.Displayer
	// Of returns the points that the named tests have earned. Under nbgrader, a cell that ends in this call earns its
	// value, and the kernel turns what the cell writes to standard error into ordinary output.
	Of(tests ...string) float64
}
