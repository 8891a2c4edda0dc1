package lab

import (
	"strings"
	"testing"

	"github.com/gophernb/gophernb/kernel/notebook"
)

// handoutWith makes the hand-out of a cell that has a line before and a line after its secret.
func handoutWith(cellType, pair string) error {
	before, after, _ := strings.Cut(pair, "|")
	source := "x := 1\n" + before + "\nx = 2\n" + after
	pages, err := pagesOf(&notebook.Notebook{Cells: []*notebook.Cell{{Type: cellType, Source: source}}})
	if err != nil {
		return err
	}
	return checkMarkers(pages)
}

func TestUnknownMarkersAreRefused(t *testing.T) {
	for _, pair := range []string{
		"// BEGIN ANSWER|// END ANSWER", "// begin answer|// end answer", "// BEGIN SOLUTON|// END SOLUTON",
		"// BEGN SOLUTION|// EDN SOLUTION", "// Solution start|// Solution end", "// START SOLUTION|// STOP SOLUTION",
		"// BEGIN HIDEN TESTS|// END HIDEN TESTS", "/* begin private tests */|", "//BeginAnswer|//EndAnswer",
		"### START CODE HERE ###|### END CODE HERE ###", "// BEGIN REMOVE|", "// BEGIN|// END", "y := 2 // SOLUTION|",
		"// begin solution of part a|// end solution of part a", "// BEGIN helper|// END helper", "// </solution>|",
		"// BEGIN_ANSWER|// END_ANSWER", "<!-- BEGIN ANSWER --> // BEGIN ANSWER|",
		"// begin instructor only|// end instructor only", "// begin hide|// end hide",
		"// >>> solution|// <<< solution", "// ANSWER|// /ANSWER", "// OPEN ANSWER|// CLOSE ANSWER",
		"// begin answer here|// end", "/* BEGIN ANSWER */ // part 1|", "// {{{ solution|// }}}",
		"// Solution begins here|// Solution ends here", "// hidden tests start here|",
		"// BEGIN MY ANSWER TO THE THIRD QUESTION OF THE LAB|// END MY ANSWER",
		"// begin solution: use a loop over all of the nodes|// end solution: that was all that there is to it",
	} {
		if err := handoutWith(notebook.Code, pair); err == nil || !strings.Contains(err.Error(), "cell 1: line 2: ") {
			t.Errorf("%s: got %v", pair, err)
		}
	}
	for _, pair := range []string{"=== BEGIN ANSWER ===|=== END ANSWER ===", "<!-- begin marking scheme -->|"} {
		if err := handoutWith(notebook.Markdown, pair); err == nil {
			t.Errorf("%s was let through", pair)
		}
	}
}

func TestProseIsNoMarker(t *testing.T) {
	for _, pair := range []string{
		"// begin critical section|// end critical section", "// Begin the election.|// End of the round.",
		"// Start with the solution of lab 1.|// The answer is at the end", "// START HERE|// END OF FILE",
		"// Begin your answer here.|// YOUR SOLUTION HERE", "// and answer|// send answer", "// ANSWER:|",
		"// BEGIN by sending your id to the next node.|// end", "begin, end := answer, solution|",
		"// BEGIN SOLUTION\n// BEGIN FAST PATH|// END FAST PATH\n// END SOLUTION", "// state answer|// smart solution",
		"// ANSWER:|// ANSWER:", "// start remote|// stop remote", "// open the file|// close the file",
		"// Hidden tests start when the deadline for this part has passed|",
		"// Your solution starts here|// Your solution ends here", "// answer goes here|",
	} {
		if err := handoutWith(notebook.Code, pair); err != nil {
			t.Errorf("%s: %v", pair, err)
		}
	}
	for _, pair := range []string{
		"## Solution|YOUR ANSWER HERE", "-----BEGIN PUBLIC KEY-----|-----END PUBLIC KEY-----",
	} {
		if err := handoutWith(notebook.Markdown, pair); err != nil {
			t.Errorf("%s: %v", pair, err)
		}
	}
}

func TestProseThatCouldBeMarkersGetsAWarning(t *testing.T) {
	for pair, warns := range map[string]bool{
		"// begin impl|// end impl": true, "// begin lösung|// end lösung": true, "// begin|// end": true,
		"// start timer|// stop timer": false, "// Begin the election.|// End of the round.": false,
	} {
		m := must(load(t, small(t, "\tsum := 0\n", strings.Replace(pair, "|", "\nsum := 0\n", 1)+"\n")))
		if got := m.DoubtfulMarkers(); strings.Contains(got, "is no marker") != warns {
			t.Errorf("%s: got %q", pair, got)
		}
	}
}

func TestAMasterWithAnUnknownMarkerStillGrades(t *testing.T) {
	m := must(load(t, small(t, "\tsum := 0\n", "// BEGIN ANSWER\nsum := 0\n// END ANSWER\n")))
	_, assigned := m.Assign(t.Context())
	_, written := m.WriteCourse(t.TempDir())
	if graded := m.Verify(t.Context()); graded != nil || assigned == nil || written == nil {
		t.Errorf("grading gave %v, assigning %v, and writing a course %v", graded, assigned, written)
	}
}
