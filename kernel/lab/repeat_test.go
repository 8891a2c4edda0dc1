package lab

import (
	"fmt"
	"testing"

	"github.com/gophernb/gophernb/kernel/notebook"
)

// sortTemplate is a student's merge sort. It takes how to fork, and the part of one buffer that a merge uses.
const sortTemplate = `
func mergeSort(xs []int, less func(a, b int) bool) {
	buffer := make([]int, len(xs))
	var sortPart func(lo, hi int)
	sortPart = func(lo, hi int) {
		if hi-lo < 2 {
			return
		}
		mid := (lo + hi) / 2
		left, right := func() { sortPart(lo, mid) }, func() { sortPart(mid, hi) }
		if hi-lo <= 32 {
			left()
			right()
		} else {
			%s
		}
		out, i, j := %s, lo, mid
		for k := range out {
			if i == mid || j < hi && less(xs[j], xs[i]) {
				out[k], j = xs[j], j+1
			} else {
				out[k], i = xs[i], i+1
			}
		}
		copy(xs[lo:], out)
	}
	sortPart(0, len(xs))
}`

const (
	ownPart, samePart = "buffer[lo:hi]", "buffer[:hi-lo]"
	byPar             = "par.Do(left, right)"
	byGo              = "var wg sync.WaitGroup\nwg.Go(left)\nwg.Go(right)\nwg.Wait()"
)

var sortAnswers = []struct{ name, fork, part, marks string }{
	{"tasks", byPar, ownPart, "+++++-+"},
	{"tasks that share a buffer", byPar, samePart, "+--++-+"},
	{"a loop that shares a buffer", "par.For(2, func(i int) { []func(){left, right}[i]() })", samePart, "+--++-+"},
	{"a team that shares a buffer", "par.Team(2, func(t *par.Thread) { []func(){left, right}[t.ID()]() })", samePart,
		"-------"},
	{"goroutines", byGo, ownPart, "-++---+"},
	{"goroutines that share a buffer", byGo, samePart, "-------"},
	{"a goroutine that is not waited for", "go left()\nright()", ownPart, "-------"},
	{"a sleep in place of a wait", "go left()\nright()\ntime.Sleep(time.Millisecond)", ownPart, "-------"},
	{"a spin in place of a wait", "var done atomic.Bool\ngo func() { left(); done.Store(true) }()\nright()\n" +
		"for !done.Load() {\n}", ownPart, "-++---+"},
}

func sortSubmission(fork, part string) Submission {
	nb := notebook.Notebook{
		Script: true, Cells: []*notebook.Cell{{Type: notebook.Code, Source: fmt.Sprintf(sortTemplate, fork, part)}},
	}
	return inMemory("student", "lab.ipynb", must(nb.JSON()))
}

func TestRacyAnswersFail(t *testing.T) {
	m := must(Load("../../notebooks/labs/merge-sort.ipynb"))
	for _, a := range sortAnswers {
		t.Run(a.name, func(t *testing.T) {
			t.Parallel()
			expect(t, must(m.Grade(t.Context(), sortSubmission(a.fork, a.part))), a.marks, "")
		})
	}
}
