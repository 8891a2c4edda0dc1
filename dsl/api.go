package dsl

import (
	"github.com/gophernb/gophernb/dsl/assist"
	"github.com/gophernb/gophernb/dsl/cell"
	"github.com/gophernb/gophernb/dsl/cellerr"
)

// A Cell is one piece of source text to evaluate.
type Cell struct {
	// Name is what errors call the cell: "In[3]", or the name of the file that it comes from.
	Name   string
	Source string
	// Line is the number of lines that come before Source in its file.
	Line int
	// Script marks a cell whose process ends after the run: a failure in any of its goroutines ends the script.
	Script bool
	// Trusted marks a cell that tests the others, in a session that grades.
	Trusted bool
	// Test names the one test that a trusted cell runs. Its other tests are only listed.
	Test string
	// Explore, if set, is carried out in place of Source.
	Explore *Exploration

	files *cell.Package // if set, they stand for Source
}

// An Error says why a cell failed.
type Error = cellerr.Error

// Options configure a [Session].
type Options struct {
	// Committed is called with each cell that has changed the declarations, before its statements run.
	// These are the cells to give to [Session.Restore].
	Committed func(Cell)
	// Restrictions, if set, make this a session for code that is not trusted.
	Restrictions *Restrictions
}

// A Completion offers replacements for the bytes from Start to End of a cell.
type Completion struct {
	Start, End int
	Matches    []Match
}

// A Match is one candidate of a [Completion].
type Match = assist.Match
