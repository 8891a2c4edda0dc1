package lab

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime"
	"slices"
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
	Student
	// Card has an outcome for each of the master's tests, in order. A figure has only its SVG form.
	score.Card
	// Notes say what of the submission could not be used.
	Notes []string
	// Flags say why the instructor should look at the grade: something may have gone wrong that is not the student's
	// fault.
	Flags []string
	// IsOutdated says that the student was last graded by another version of the master, and so has no marks.
	IsOutdated bool
	// Answers has the text for each of the master's questions.
	Answers []string
	// Phrases are for finding similar code; see [phrasesOf].
	Phrases []uint32
}

// How much of a failure is kept.
const (
	maxText   = 4000
	maxAnswer = 20_000 // also for a transcript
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
	r := Result{Student: Student{Name: name}}
	for _, t := range m.Tests {
		r.Card = append(r.Card, score.Outcome{Name: t.Name, Points: t.Points, Reason: reason})
	}
	return r
}

func (m *Master) unreadable(s Submission, why error) Result {
	r := m.unanswered(s.Name, "The file cannot be read.")
	r.Student, r.Notes, r.Flags = s.Student, []string{clip(why.Error())}, []string{clip(why.Error())}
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
	flags []string
	// mayHang says that the last test has not come to an orderly end.
	mayHang bool
}

func (g *grader) grade(ctx context.Context, s Submission) (Result, error) {
	data, err := s.Read()
	if err == nil {
		g.program, err = g.programIn(s.File, data)
	}
	if err != nil {
		return g.unreadable(s, err), ctx.Err()
	}
	defer g.stop()
	r := g.unanswered(s.Name, "")
	for i, t := range g.Tests {
		r.Card[i], err = g.outcome(ctx, t)
		if err != nil {
			return r, err
		}
	}
	r.Student, r.Notes = s.Student, notes(g.program.problems)
	r.Answers, r.Phrases = g.answersIn(g.program.texts), g.program.phrases()
	isFailed := func(o score.Outcome) bool { return !o.Passed }
	if name := g.program.answerInText(); name != "" && slices.ContainsFunc(r.Card, isFailed) {
		g.flag("a Markdown cell seems to hold the code of " + name + ", and only code cells are graded")
		r.Notes = append(r.Notes, "A Markdown cell seems to hold the code of "+name+". Only code cells are graded.")
	}
	if g.timed {
		g.flag("stopped by the clock, so a faster machine might grade otherwise")
	}
	r.Flags = g.flags
	return r, ctx.Err()
}

func (g *grader) flag(text string) {
	if !slices.Contains(g.flags, text) {
		g.flags = append(g.flags, text)
	}
}

// mostKills is how often a cell is tried whose process is killed from outside, as by the system when memory is short.
const mostKills = 3

const killedFlag = "its process was killed from outside again and again, perhaps for lack of memory"

// outcome runs one test, and again if its process is killed.
func (g *grader) outcome(ctx context.Context, t Test) (o score.Outcome, err error) {
	for range mostKills {
		if err := g.load(ctx); err != nil {
			return o, err
		}
		o = score.Outcome{Name: t.Name, Points: t.Points, Reason: g.program.lack(t.answers)}
		g.mayHang = true
		wasKilled := o.Reason == "" && g.test(ctx, t, &o)
		o.Reason = clip(o.Reason)
		if !wasKilled {
			return o, nil
		}
	}
	g.flag(killedFlag)
	return o, nil
}

// load has a process run the program, if none has.
func (g *grader) load(ctx context.Context) error {
	var spent time.Duration
	for attempt, kills := 0, 0; !g.loaded; attempt++ {
		if err := g.start(ctx); err != nil {
			return err
		}
		began := time.Now()
		_, failure := g.run(ctx, g.program.cell())
		spent += time.Since(began)
		if failure != nil && failure.WasKilled {
			kills++
			if kills < mostKills {
				continue
			}
		}
		g.flagIfOurs(failure)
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

// flagIfOurs flags a failure that need not be the student's fault.
func (g *grader) flagIfOurs(failure *dsl.Error) {
	switch {
	case failure == nil:
	case failure.WasKilled:
		g.flag(killedFlag)
	case failure.Kind == cellerr.Unsupported:
		g.flag("it has valid Go that gophernb cannot run")
	}
}

// test runs one test, and fills in its outcome.
// The outcome is the process's answer to the trusted cell, so a submission cannot forge it by printing.
func (g *grader) test(ctx context.Context, t Test, o *score.Outcome) (wasKilled bool) {
	answer, failure := g.run(ctx, t.cell())
	var card score.Card
	hasRun := json.Unmarshal([]byte(answer[confine.CardKey]), &card) == nil && len(card) == 1 && card[0].Name == t.Name
	if hasRun {
		o.Credit = min(card[0].Credit, t.Points)
	}
	wasKilled = failure != nil && failure.WasKilled
	if !wasKilled {
		g.flagIfOurs(failure)
	}
	switch {
	case failure != nil && g.frank:
		o.Reason = failure.Error()
	case failure != nil && failure.Kind == cellerr.Compile:
		o.Reason = fmt.Sprintf("The test does not compile with this submission. "+
			"Keep the types and signatures that the hand-out gives %s.\n%s",
			strings.Join(t.answers, ", "), g.program.causes(t.answers))
	case failure != nil:
		o.Reason, o.Where = headline(failure), g.program.where(failure.Places)
	case !hasRun:
		o.Reason = "The test did not run."
		g.flag(fmt.Sprintf("the test %q did not run", t.Name))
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
		o.Transcript = clipTo(g.program.relocate(card[0].Transcript), maxAnswer)
		g.mayHang = answer[confine.StuckKey] != ""
		if strings.HasPrefix(o.Reason, confine.CannotFollow) {
			g.flag(fmt.Sprintf("the grader cannot follow the test %q", t.Name))
		}
	}
	return wasKilled
}

// headline returns the cause of a failure, without its traceback.
func headline(failure *dsl.Error) string {
	if failure.Kind == cellerr.Panic {
		return "panic: " + failure.Message
	}
	return failure.Message
}

func clip(text string) string { return clipTo(strings.TrimSpace(text), maxText) }

// clipTo returns a copy, which keeps no large file in memory.
func clipTo(text string, most int) string {
	if len(text) > most {
		text = text[:most] + "…"
	}
	return strings.Clone(strings.ToValidUTF8(text, ""))
}
