package lab

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/gophernb/gophernb/kernel/notebook"
)

func TestHandout(t *testing.T) {
	m := must(Load("testdata/small.gnb"))
	handout := must(m.Assign(t.Context()))
	data := string(must(handout.JSON()))
	for _, trace := range []string{
		"SECRET", "secret", "SOLUTION", "HIDDEN", "doubles any number", "election.Announce",
	} {
		if strings.Contains(data, trace) {
			t.Errorf("the hand-out has %q", trace)
		}
	}
	for i, want := range map[int]string{
		0: "# A small lab\n\nWhy does doubling never give an odd number?\n\nYOUR ANSWER HERE",
		3: "func double(n int) int {\n\t// YOUR CODE HERE\n\tpanic(\"not written yet\")\n}",
		4: "func total(jobs []Job) int {\n\tsum := 0\n\t// YOUR CODE HERE\n\treturn sum\n}",
	} {
		if got := handout.Cells[i].Source; got != want {
			t.Errorf("cell %d is\n%s\nwant\n%s", i+1, got, want)
		}
	}
	expect(t, must(m.Grade(t.Context(), inMemory("", "a.ipynb", []byte(data)))), "----",
		"panic: not written yet\ncell 4, line 3, in double")
}

func TestHandoutKeepsNoTraceOutsideTheSource(t *testing.T) {
	master := must(notebook.Parse("m.ipynb", []byte(`{"nbformat": 4, "nbformat_minor": 5,
	"metadata": {"widgets": {"state": "SECRET"}}, "cells": [
	{"cell_type": "markdown", "id": "SECRET", "metadata": {"note": "SECRET"},
	 "source": ["![](attachment:task.png)\r\n=== BEGIN MARK SCHEME ===\r\n",
		"![](attachment:SECRET.png)\r\n=== END MARK SCHEME ==="],
	 "attachments": {"task.png": {"image/png": "AAAA"}, "SECRET.png": {"image/png": "SECRET"}}},
	{"cell_type": "code", "source": "x := 1\n\t//begin  solution\nSECRET\n### End Solution ###",
	 "execution_count": 3, "metadata": {"tags": ["kept"]},
	 "outputs": [{"output_type": "stream", "name": "stdout", "text": "SECRET"}]},
	{"cell_type": "code", "source": "SECRET",
	 "metadata": {"nbgrader": {"solution": true, "grade_id": "SECRET"}}, "outputs": []},
	{"cell_type": "code", "source": "// BEGIN HIDDEN TESTS\nSECRET\n// END HIDDEN TESTS\n",
	 "metadata": {}, "outputs": []}]}`)))
	handout := must(bind("m.ipynb", handoutOf(must(pagesOf(master)))))
	if data := string(must(handout.JSON())); strings.Contains(data, "SECRET") || len(handout.Cells) != 3 ||
		handout.Cells[0].Attachment("task.png") == nil || !handout.Cells[1].HasTag("kept") {
		t.Errorf("got %s", data)
	}
}

func TestFaultyMastersAreRefused(t *testing.T) {
	for _, c := range []struct{ old, new, words string }{
		{doubling, "return n", "earns 6 of 7.5"},
		{doubling, "return len(os.Args)", "may not use os.Args"},
		{doubling, "for range 40000 {}; return 2 * n", "leaves students too few"},
		{"\tsum := 0\n\t// BEGIN SOLUTION", "\t// BEGIN SOLUTION\n\tsum := 0", "would not compile"},
		{"type oracle struct{}", "type oracle struct{}\nvar _, x = Ring{}.secret, 0\nTest(\"more\", 1, " +
			"func() { Expect(x == 0) })", `the test "more"`},
		{"func ring() sim.Node { return &Ring{} }", "// BEGIN SOLUTION\nfunc ring() sim.Node { return &Ring{} }\n" +
			"// END SOLUTION", "outside the solution blocks"},
		{"\t// END SOLUTION\n}", "}", "cell 3: BEGIN SOLUTION has no END SOLUTION"},
		{"\t// BEGIN SOLUTION\n", "", "cell 3: line 3: END SOLUTION has no BEGIN"},
		{"// END HIDDEN TESTS", "// END SOLUTION", "END HIDDEN TESTS must come first"},
		{"\t// BEGIN SOLUTION\n\treturn", "\treturn /* BEGIN SOLUTION */", "must have a line to itself"},
		{`Test("elects", 4,`, `Test("elects", -4,`, "points that are not negative"},
		{`Test("elects", 4, func() { Expect(that.ElectsOneLeader(sim.Ring(2, 3, 1), ring)) })`,
			`for range 2 { Test("a", 1, func() {}) }`, "another test named"},
		{`Test("elects", 4,`, `f := Test; f("elects", 4,`, "at the top level"},
		{"// END SOLUTION\n\n// %%",
			"// END SOLUTION\n// BEGIN MARK SCHEME\n// points: two\n// END MARK SCHEME\n\n// %%",
			"in place of a number"},
		{`Test("elects"`, `Test("doubles"`, "another test named"},
		{"func ring() sim", "Test(\"a\", 1, func() {})\nfunc ring() sim", "both a solution and tests"},
		{"lab: forbid slices.Max", "lab: forbid heap", "there is no package heap"},
		{"lab: steps 400000", "lab: steps many", "not a whole number"},
		{"lab: steps", "lab: stesp", "the rules are"},
	} {
		m, err := load(t, small(t, c.old, c.new))
		if err == nil {
			err = m.Verify(t.Context())
		}
		if err == nil {
			_, err = m.Assign(t.Context())
		}
		if err == nil || !strings.Contains(err.Error(), c.words) {
			t.Errorf("with %q got %v, want %q", c.new, err, c.words)
		}
	}
}

func TestCourseForNbgrader(t *testing.T) {
	m, dir := must(Load("testdata/small.gnb")), t.TempDir()
	if missing := must(m.WriteCourse(dir)); missing != "" {
		t.Errorf("a new course lacks %s", missing)
	}
	// What nbgrader gets is still the same master, but with a cell for each test.
	again := must(Load(filepath.Join(dir, "source", "small", "small.ipynb")))
	if err := again.Verify(t.Context()); err != nil || len(again.pages) != len(m.pages)+2 || !again.Tests[2].Hidden ||
		again.Tests[1].Hidden {
		t.Errorf("got %v, %d cells, %+v", err, len(again.pages), again.Tests)
	}
	write(t, filepath.Join(dir, "nbgrader_config.py"), "c.CourseDirectory.course_id = 'ours'")
	if missing := must(m.WriteCourse(dir)); !strings.Contains(missing, "code_stub") {
		t.Errorf("an older course is told to add %q", missing)
	}
}
