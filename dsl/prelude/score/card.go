package score

import (
	"fmt"
	"html"
	"math"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/stdlib/display"
)

// A Card has the latest outcome of each test.
type Card []Outcome

// Earned returns the points that the test has earned.
func (o Outcome) Earned() float64 {
	if o.Passed {
		return o.Points
	}
	return o.Credit
}

// Total returns the points earned and the points possible, without the noise of adding fractions.
func (c Card) Total() (earned, possible float64) {
	for _, o := range c {
		earned, possible = earned+o.Earned(), possible+o.Points
	}
	return round(earned), round(possible)
}

func round(points float64) float64 { return math.Round(points*1e6) / 1e6 }

func (o Outcome) mark() (sign, colour string) {
	if o.Passed {
		return "✓", "#1a9850"
	}
	if o.Outdated {
		return "?", "#b8860b"
	}
	return "✗", "#e0452f"
}

func (o Outcome) heading() string {
	sign, _ := o.mark()
	return fmt.Sprintf("%s %s: %v of %v%s", sign, o.Name, o.Earned(), o.Points, o.aside())
}

func (o Outcome) aside() string {
	if o.Note == "" {
		return ""
	}
	return " (" + o.Note + ")"
}

// Details returns the reason for a failure, with its traceback.
func (o Outcome) Details() string {
	return strings.Join(append([]string{o.Reason}, o.Where...), "\n")
}

func (o Outcome) String() string { return strings.TrimSpace(o.heading() + "\n" + o.Details()) }

// Display shows the outcome without its figure.
func (o Outcome) Display() display.Bundle {
	return display.Bundle{display.Text: o.String(), display.HTML: o.row(!o.Passed)}
}

// row uses only styles that Jupyter allows in a notebook that is not trusted, and keeps MathJax from reading "$".
func (o Outcome) row(withDetails bool) string {
	details := ""
	if withDetails {
		details = `<pre style="white-space:pre-wrap;margin:.3em 0 0">` + html.EscapeString(o.Details()) + "</pre>"
	}
	sign, colour := o.mark()
	return fmt.Sprintf(`<div class="tex2jax_ignore mathjax_ignore" `+
		`style="max-width:48em;border-left:4px solid %s;padding:.2em .7em;margin:2px 0">`+
		`<span style="float:right;margin-left:1em">%v of %v</span><b style="color:%[1]s">%[4]s</b> %s%s</div>`,
		colour, o.Earned(), o.Points, sign, html.EscapeString(o.Name+o.aside()), details)
}

// A Sheet is a card as the student sees it.
type Sheet struct {
	Card
	// Remainder says what else the lab's grade depends on.
	Remainder string
}

// Of returns the points that the named tests have earned.
func (s Sheet) Of(tests ...string) float64 {
	isOther := func(o Outcome) bool { return !slices.Contains(tests, o.Name) }
	earned, _ := slices.DeleteFunc(slices.Clone(s.Card), isOther).Total()
	return earned
}

func (s Sheet) summary() string {
	if len(s.Card) == 0 {
		return "No test has run yet."
	}
	earned, possible := s.Total()
	if s.Remainder != "" {
		return fmt.Sprintf("Score: %v of %v in the visible tests", earned, possible)
	}
	return fmt.Sprintf("Score: %v of %v", earned, possible)
}

// Headline returns the total and the remainder.
func (s Sheet) Headline() string { return strings.TrimSpace(s.summary() + "\n" + s.Remainder) }

func (s Sheet) String() string {
	text := s.Headline()
	for _, o := range s.Card {
		text += "\n" + o.heading()
		if o.Outdated {
			text += " (" + o.Reason + ")"
		}
	}
	return text
}

// Display shows the total, and a line for each test.
func (s Sheet) Display() display.Bundle {
	page := `<div><div style="font-size:1.2em;margin:.3em 0"><b>` + s.summary() + "</b></div>"
	if s.Remainder != "" {
		page += `<div style="max-width:48em;margin:0 0 .4em">` + html.EscapeString(s.Remainder) + "</div>"
	}
	for _, o := range s.Card {
		page += o.row(o.Outdated)
	}
	return display.Bundle{display.Text: s.String(), display.HTML: page + "</div>"}
}
