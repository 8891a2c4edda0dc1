package confine

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/control"
	"github.com/gophernb/gophernb/dsl/prelude"
	"github.com/gophernb/gophernb/dsl/prelude/score"
	"github.com/gophernb/gophernb/dsl/rt"
	"github.com/gophernb/gophernb/dsl/shared"
	"github.com/gophernb/gophernb/internal/hosting"
	"github.com/gophernb/gophernb/internal/story"
	"github.com/gophernb/gophernb/stdlib/display"
)

// CannotFollow begins the reason of a test that has failed for a limit of the grader.
const CannotFollow = "the grader cannot follow this run: "

// A test is one call of Test in a trusted cell.
type test struct {
	*Session
	control.Grading
	// broken is the first write that the rule "no globals" forbids.
	broken *rt.Panic
}

// runTest stands for the prelude's Test. It leaves all variables as it found them.
func (s *Session) runTest(name string, points float64, body func()) {
	score.Validate(name, points, body)
	s.listed = append(s.listed, score.Outcome{Name: name, Points: points})
	if name != s.wanted {
		return
	}
	var own shared.Set
	s.AddMemory(&own)
	own.AddValues(body)
	restoreSubmission, restoreOwn := s.submission.Save(), own.Save()
	t, steps := &test{Session: s}, s.steps.Load()
	t.Begin = func() {
		score.DropCredit()
		restoreOwn()
		restoreSubmission()
		s.mostSteps = max(s.mostSteps, s.steps.Swap(steps))
	}
	t.Steps = func() int { return int(s.steps.Load() - steps) }
	if s.rules.NoGlobals && !s.submission.IsEmpty() {
		t.Guard = t.guard
	}
	defer t.Begin()
	score.Run(name, points, func() {
		s.checkGlobals()  // The cell's statements may have called the submission.
		if s.rules.Open { // Its goroutines may wait for files or sockets, which only real goroutines can do.
			body()
		} else {
			t.runControlled(body)
		}
		s.checkGlobals()
	})
}

// checkGlobals finds the writes that no guard has seen: those of a library, and of code outside the controlled runtime.
func (s *Session) checkGlobals() {
	if !s.rules.NoGlobals {
		return
	}
	if variable, hasChanged := s.restore(); hasChanged {
		score.Fail(globalChanges(variable))
	}
}

func globalChanges(variable string) error {
	const advice = "keep state in fields and arguments"
	return fmt.Errorf("this lab allows no global variable that changes, and %s does: %s", variable, advice)
}

func (t *test) guard(p unsafe.Pointer, size uintptr) string {
	variable, ok := t.submission.Find(p, size)
	if !ok {
		return ""
	}
	if t.broken == nil {
		t.broken = rt.Current().NewPanic(score.Verdict{Reason: globalChanges(variable)})
	}
	return "changes the global variable " + variable
}

// runControlled runs a test's body under the controlled runtime, and fails the test if a run goes wrong.
func (t *test) runControlled(body func()) {
	found, err := t.Grade(body, &t.Grading)
	t.isStuck = t.Failure == nil && t.Panic == nil && found.Problem != story.NoProblem
	switch {
	case err != nil:
		score.Fail(err)
	case t.broken != nil:
		rt.Current().Rethrow(t.broken)
	case t.Panic != nil:
		rt.Current().Rethrow(t.Panic)
	case t.Failure != nil && (found.Story == nil || hasFigure(t.Failure)):
		score.Fail(t.Failure)
	case t.Failure != nil:
		score.Fail(drawn{t.Failure, t.report(found)})
	case found.Problem != story.NoProblem:
		score.Fail(t.report(found))
	case found.Reason != "":
		score.Fail(errors.New(CannotFollow + found.Reason))
	case !t.HasReturned:
		score.Fail(errors.New("the test ended before its last line, by os.Exit or runtime.Goexit"))
	}
}

// A drawnError is an error with a picture.
type drawnError interface {
	error
	display.Displayer
}

func hasFigure(err error) bool {
	_, ok := errors.AsType[drawnError](err)
	return ok
}

type drawn struct {
	error
	display.Displayer
}

// report has Explore describe and draw a run that has failed.
func (s *Session) report(found story.Findings) drawnError {
	s.findings = &found
	defer func() { s.findings = nil }()
	err, _ := errors.AsType[drawnError](prelude.Explore(func() {}).Err())
	return err
}

type host struct {
	hosting.Host
	session *Session
}

// Explore keeps the source of the tests out of a run's story, because a test may be hidden.
func (h host) Explore(f func(), request story.Request) (found story.Findings, err error) {
	if h.session.findings != nil {
		found = *h.session.findings
	} else {
		found, err = h.Host.Explore(f, request)
	}
	if found.Story != nil {
		h.session.hideTests(&found)
	}
	return found, err
}

var unnamedGoroutine = regexp.MustCompile(`func at line \d+`)

func (s *Session) hideTests(found *story.Findings) {
	// The student does not know the lines by these numbers. The grader rewrites those that name their cell.
	names := map[string]string{}
	rename := func(text *string) {
		*text = unnamedGoroutine.ReplaceAllStringFunc(*text, func(old string) string { return cmp.Or(names[old], old) })
	}
	for i, lane := range found.Story.Lanes {
		old := unnamedGoroutine.FindString(lane.Name)
		names[old] = fmt.Sprint("test func ", lane.Start.Line)
		if slices.Contains(s.untrusted, lane.Start.Cell) {
			names[old] = "func" + lane.Start.Suffix()
		}
		rename(&found.Story.Lanes[i].Name)
	}
	rename(&found.Reason)
	for i := range found.Story.Steps {
		step := &found.Story.Steps[i]
		rename(&step.Text)
		if !slices.Contains(s.untrusted, step.Place.Cell) {
			step.Place = story.Place{}
		}
	}
}
