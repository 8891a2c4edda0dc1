package chart

import (
	"fmt"
	"math"
	"strings"

	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/stdlib/plot/internal/scale"
	"github.com/gophernb/gophernb/stdlib/plot/internal/words"
)

// The reasons why values are left out.
const (
	NotFinite   = "NaN or infinite"
	notPositive = "zero or negative, on a log axis"
	unnamed     = "beyond the names on the x axis"
)

// LeftOut returns a sentence for a figure's note, or "" if n is zero.
func LeftOut(n int, noun, reason string) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprintf("Left out: %s (%s).", phrase.Count(n, noun), reason)
}

// text writes a value as a tooltip shows it.
func (a Axis) text(v float64) string {
	if i := int(v); float64(i) == v && i >= 0 && i < len(a.Names) {
		return words.Brief(a.Names[i])
	}
	if a.Label == "" {
		return words.Number(v)
	}
	return words.Brief(a.Label) + " = " + words.Number(v)
}

// heading says where point i lies on the x axis.
func (s Series) heading(i int, x Axis) string {
	if s.Kind != Bins {
		return x.text(s.X[i])
	}
	lo, hi := s.X[i], s.X[i+1]
	if aroundWholeNumber := hi-lo == 1 && lo-math.Floor(lo) == 0.5; aroundWholeNumber {
		return words.Number(lo + 0.5)
	}
	return fmt.Sprintf("%s to %s", words.Number(lo), words.Number(hi))
}

// value writes Y[i] with its spread.
func (s Series) value(i int) string {
	if s.Low == nil || s.Low[i] == s.High[i] {
		return words.Number(s.Y[i])
	}
	return fmt.Sprintf("%s (%s to %s)", words.Number(s.Y[i]), words.Number(s.Low[i]), words.Number(s.High[i]))
}

// describe returns the chart in words: what it is, and a line for each series.
func (c *Chart) describe() (summary, details string) {
	summary = "chart"
	if c.Y.Label != "" {
		summary += " of " + words.Brief(c.Y.Label)
	}
	if c.X.Label != "" {
		summary += " by " + words.Brief(c.X.Label)
	}
	var lines []string
	for _, s := range c.Series {
		line := s.describe(Axis{Names: c.X.Names})
		if s.Name != "" {
			line = words.Brief(s.Name) + " — " + line
		}
		lines = append(lines, "  "+line)
	}
	return summary, words.Lines(lines...)
}

// describe lists the values of a short series, and gives the range of a long one.
func (s Series) describe(x Axis) string {
	const mostValues = 16
	if n := len(s.Y); n > 0 && n <= mostValues {
		values := make([]string, n)
		for i := range values {
			values[i] = s.heading(i, x) + ": " + s.value(i)
		}
		return strings.Join(values, ", ")
	}
	r := scale.EmptyRange()
	for _, y := range s.Y {
		if scale.Finite(y) {
			r.Add(y)
		}
	}
	line := phrase.Count(len(s.Y), "value")
	if !r.Empty() {
		line += fmt.Sprintf(" from %s to %s", words.Number(r.Lo), words.Number(r.Hi))
	}
	return line
}
