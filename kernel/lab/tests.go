package lab

import (
	"context"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/gophernb/gophernb/dsl/confine"
	"github.com/gophernb/gophernb/dsl/prelude/score"
)

// findTests adds the tests of one cell. A statement that computes the names or the points of its tests is added
// as one test with no name, for [Master.unrollLoops].
func (m *Master) findTests(parts []*part) error {
	for _, p := range parts {
		if !slices.Contains(p.Mentions, "Test") {
			continue
		}
		if !p.isTest() {
			return fmt.Errorf("line %d: a test must be a statement at the top level, or be in a loop there, "+
				`as in Test("its name", 2, func() { … })`, p.Line+1)
		}
		t := Test{call: p}
		t.Name, t.Points = writtenOut(p.call())
		overlaps := func(b block) bool { return b.start < p.Offset+len(p.Text) && p.Offset < b.end }
		t.Hidden = slices.ContainsFunc(m.pages[p.cell].blocks, overlaps)
		m.Tests = append(m.Tests, t)
	}
	return nil
}

// writtenOut returns the name and the points of a call of Test, or "" unless both are literals.
func writtenOut(call *ast.CallExpr) (name string, points float64) {
	if call == nil || types.ExprString(call.Fun) != "Test" || len(call.Args) != 3 {
		return "", 0
	}
	literal, isLiteral := call.Args[0].(*ast.BasicLit)
	points, err := strconv.ParseFloat(types.ExprString(call.Args[1]), 64)
	_, isNumber := call.Args[1].(*ast.BasicLit)
	if !isLiteral || literal.Kind != token.STRING || !isNumber || err != nil {
		return "", 0
	}
	name, _ = strconv.Unquote(literal.Value) // The parser has checked it.
	return name, points
}

// unrollLoops runs each statement that makes tests, to learn their names and points. It runs none of those tests.
// The tests must be known before any submission is graded, because a submission can stop any run.
func (m *Master) unrollLoops() (err error) {
	g := &grader{Master: m, process: process{rules: m.rules}}
	defer g.stop()
	var tests []Test
	for _, t := range m.Tests {
		made := score.Card{{Name: t.Name, Points: t.Points}}
		if t.Name == "" {
			made, err = g.list(t)
		}
		if err != nil {
			return fmt.Errorf("cell %d: line %d: cannot list the tests: %w", t.call.cell+1, t.call.Line+1, err)
		}
		for _, o := range made {
			if slices.ContainsFunc(tests, func(other Test) bool { return other.Name == o.Name }) {
				return fmt.Errorf("cell %d: line %d: there is another test named %q",
					t.call.cell+1, t.call.Line+1, o.Name)
			}
			t.Name, t.Points = o.Name, o.Points
			tests = append(tests, t)
		}
	}
	m.Tests = tests
	return nil
}

func (g *grader) list(loop Test) (made score.Card, err error) {
	ctx := context.Background()
	if g.program == nil {
		g.program, err = g.programIn(filepath.Base(g.notebook.Path), g.Data)
	}
	if err == nil {
		err = g.load(ctx)
	}
	if err != nil {
		return nil, err
	}
	answer, failure := g.run(ctx, loop.cell())
	if failure != nil {
		return nil, failure
	}
	err = json.Unmarshal([]byte(answer[confine.ListKey]), &made)
	return made, err
}

// hasTest reports whether a test of a submission is one of the lab's, and not one that the student has added.
func (m *Master) hasTest(p *part) bool {
	name, _ := writtenOut(p.call())
	return name == "" || slices.ContainsFunc(m.Tests, func(t Test) bool { return t.Name == name })
}
