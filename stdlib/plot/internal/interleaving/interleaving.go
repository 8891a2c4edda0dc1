// Package interleaving draws the steps of goroutines.
// Its types mirror those of package plot, where they are documented.
package interleaving

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/stdlib/plot/internal/frame"
	"github.com/gophernb/gophernb/stdlib/plot/internal/words"
)

type Chart struct {
	Title, Lead, Note string
	Lanes             []Lane
	Steps             []Step
}

type Lane struct {
	Name                 string
	StartedBy, EndsAfter int
}

type Step struct {
	Number, Lane         int
	Label, Place, Source string
	Follows              []int
	IsMessage            bool
	Held                 []string
	Waits, Marked        bool
}

// Figure draws the chart.
func (c Chart) Figure() *frame.Figure {
	l := newLayout(c)
	f := &frame.Figure{Title: c.Title, Note: c.Note, Width: l.width, Details: c.text()}
	f.Summary = phrase.Count(len(c.Steps), "step") + " of " + phrase.Count(len(c.Lanes), "goroutine")
	l.draw(f)
	return f
}

// rowOf returns the index of the step with a number and whether there is one, or else the index of the next.
func (c Chart) rowOf(number int) (int, bool) {
	return slices.BinarySearchFunc(c.Steps, number, func(s Step, number int) int { return s.Number - number })
}

// gapBefore describes the steps that are left out before a row, or returns "".
func (c Chart) gapBefore(row int) string {
	missing := c.Steps[row].Number - 1
	if row > 0 {
		missing -= c.Steps[row-1].Number
	}
	if missing == 0 {
		return ""
	}
	return phrase.Count(missing, "step") + " left out"
}

// text has a line for each step. A marked one begins with "!".
func (c Chart) text() string {
	const sourceWidth = 30 // in ems
	var table strings.Builder
	w := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	for row, s := range c.Steps {
		if gap := c.gapBefore(row); gap != "" {
			_, _ = fmt.Fprintf(w, "  …\t\t(%s)\t\t\n", gap)
		}
		mark, digits := " ", 1+len(fmt.Sprint(c.Steps[len(c.Steps)-1].Number))
		if s.Marked {
			mark = "!"
		}
		_, _ = fmt.Fprintf(w, "%s%*d\t%s\t%s\t%s\t%s\n", mark, digits, s.Number, words.OneLine(c.Lanes[s.Lane].Name),
			words.OneLine(s.Label+s.remarks()), words.OneLine(s.Place), words.Clip(s.Source, 1, sourceWidth))
	}
	_ = w.Flush()
	var lines []string
	for line := range strings.SplitSeq(c.Lead, "\n") {
		lines = append(lines, words.OneLine(line))
	}
	for line := range strings.Lines(table.String()) {
		lines = append(lines, strings.TrimRight(line, " \n"))
	}
	return words.Lines(lines...)
}

// remarks says in words what the picture shows with arrows and bars.
func (s Step) remarks() (text string) {
	if len(s.Follows) > 0 {
		text = " (after " + strings.ReplaceAll(strings.Trim(fmt.Sprint(s.Follows), "[]"), " ", ", ") + ")"
	}
	if len(s.Held) > 0 {
		text += " [holds " + strings.Join(s.Held, ", ") + "]"
	}
	return text
}
