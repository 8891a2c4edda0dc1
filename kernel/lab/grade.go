package lab

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gophernb/gophernb/dsl"
	"github.com/gophernb/gophernb/dsl/cellerr"
	"github.com/gophernb/gophernb/dsl/confine"
	"github.com/gophernb/gophernb/dsl/prelude/score"
	"github.com/gophernb/gophernb/stdlib/display"
)

// A Result is the grade of one submission. It is plain data.
type Result struct {
	Name string
	// Card has an outcome for each of the master's tests, in order. A figure has only its SVG form.
	score.Card
	// Notes say what of the submission could not be used.
	Notes []string
	// Timed says that the clock, and not the budget of steps, has ended something.
	// A faster machine might grade otherwise.
	Timed bool
}

// How much of a failure is kept.
const (
	maxText   = 4000
	maxFigure = 1 << 20
)

// A program that fails is tried again without the parts to blame. After so many attempts,
// or the time of so many slow ones, its parts are dropped wholesale.
const (
	maxAttempts  = 50
	slowAttempts = 3
)

// GradeAll grades submissions, as many at a time as jobs says, or as there are cores if that is 0.
// It calls progress, one call at a time, with the number that are done.
func (m *Master) GradeAll(
	ctx context.Context, submissions []Submission, jobs int, progress func(done int),
) ([]Result, error) {
	group, ctx := errgroup.WithContext(ctx)
	if jobs <= 0 {
		jobs = runtime.GOMAXPROCS(0)
	}
	group.SetLimit(jobs)
	results := make([]Result, len(submissions))
	var mu sync.Mutex
	done := 0
	for i, s := range submissions {
		group.Go(func() (err error) {
			results[i], err = m.Grade(ctx, s)
			if err == nil {
				mu.Lock()
				defer mu.Unlock()
				done++
				progress(done)
			}
			return err
		})
	}
	return results, group.Wait()
}

// Grade grades one submission. Whatever that does or lacks is told in the result;
// an error says that the context has ended, or that this machine cannot grade.
func (m *Master) Grade(ctx context.Context, s Submission) (Result, error) {
	g := &grader{Master: m, process: process{rules: m.rules}}
	return g.grade(ctx, s)
}

// unanswered returns the result of a submission that no test has passed.
func (m *Master) unanswered(name, reason string) Result {
	r := Result{Name: name}
	for _, t := range m.Tests {
		r.Card = append(r.Card, score.Outcome{Name: t.Name, Points: t.Points, Reason: reason})
	}
	return r
}

func (m *Master) unreadable(name string, why error) Result {
	r := m.unanswered(name, "The file cannot be read.")
	r.Notes = []string{clip(why.Error())}
	return r
}

// A grader grades one submission.
type grader struct {
	*Master
	process
	program *program
	// frank tells all about a failure, the tests' source too, as their author needs.
	frank bool
	steps []int // of each test that has run to its end
}

func (g *grader) grade(ctx context.Context, s Submission) (Result, error) {
	data, err := s.Read()
	if err == nil {
		g.program, err = g.programIn(s.File, data)
	}
	if err != nil {
		return g.unreadable(s.Name, err), ctx.Err()
	}
	defer g.stop()
	r := g.unanswered(s.Name, "")
	for i, t := range g.Tests {
		if err := g.load(ctx); err != nil {
			return r, err
		}
		r.Card[i].Reason = g.program.lack(t.answers)
		if r.Card[i].Reason == "" {
			g.test(ctx, t, &r.Card[i])
		}
		r.Card[i].Reason = clip(r.Card[i].Reason)
	}
	r.Notes, r.Timed = notes(g.program.problems), g.timed
	return r, ctx.Err()
}

// load has a process run the program, if none has.
func (g *grader) load(ctx context.Context) error {
	var spent time.Duration
	for attempt := 0; !g.loaded; attempt++ {
		if err := g.start(ctx); err != nil {
			return err
		}
		began := time.Now()
		_, failure := g.run(ctx, g.program.cell())
		spent += time.Since(began)
		switch {
		case failure == nil:
			g.loaded = true
		case len(g.program.running.parts) == 0:
			return fmt.Errorf("cannot run even an empty submission: %w", failure)
		case spent > slowAttempts*g.limit():
			g.timed = true
			g.program.drop(cellerr.New(cellerr.Compile, "The notebook's own code takes too long."))
		case attempt < maxAttempts:
			g.program.drop(failure)
		default:
			g.program.drop(cellerr.New(cellerr.Compile, "There are too many errors."))
		}
	}
	return nil
}

// test runs one test, and fills in its outcome.
// The outcome is the process's answer to the trusted cell, so a submission cannot forge it by printing.
func (g *grader) test(ctx context.Context, t Test, o *score.Outcome) {
	answer, failure := g.run(ctx, t.cell())
	var card score.Card
	switch {
	case failure != nil && g.frank:
		o.Reason = failure.Error()
	case failure != nil && failure.Kind == cellerr.Compile:
		o.Reason = fmt.Sprintf("The test does not compile with this submission. "+
			"Keep the types and signatures that the hand-out gives %s.\n%s",
			strings.Join(t.answers, ", "), g.program.causes(t.answers))
	case failure != nil:
		o.Reason, o.Where = headline(failure), g.program.where(failure.Places)
	case json.Unmarshal([]byte(answer[confine.CardKey]), &card) != nil || len(card) != 1 || card[0].Name != t.Name:
		o.Reason = "The test did not run."
	default:
		steps, _ := strconv.Atoi(answer[confine.StepsKey])
		g.steps = append(g.steps, steps)
		var calls []cellerr.Place
		for _, c := range card[0].Calls {
			calls = append(calls, cellerr.Place{Cell: c.Cell, Line: c.Line, Detail: c.Detail})
		}
		o.Passed, o.Reason, o.Where = card[0].Passed, g.program.relocate(card[0].Reason), g.program.where(calls)
		if picture := card[0].Figure[display.SVG]; picture != "" && len(picture) <= maxFigure {
			o.Figure = display.Bundle{display.SVG: g.program.relocate(picture)}
		}
	}
}

// headline returns the cause of a failure, without its traceback.
func headline(failure *dsl.Error) string {
	if failure.Kind == cellerr.Panic {
		return "panic: " + failure.Message
	}
	return failure.Message
}

func clip(text string) string {
	text = strings.TrimSpace(text)
	if len(text) > maxText {
		text = text[:maxText] + "…"
	}
	return strings.ToValidUTF8(text, "")
}
