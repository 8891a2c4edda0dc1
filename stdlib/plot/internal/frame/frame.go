// Package frame has what all kinds of figure share: the paper, title, note, legend and axes around a drawing,
// and the bundle that shows the whole.
package frame

import (
	"fmt"

	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/plot/echarts"
	"github.com/gophernb/gophernb/stdlib/plot/internal/canvas"
	"github.com/gophernb/gophernb/stdlib/plot/internal/geom"
	"github.com/gophernb/gophernb/stdlib/plot/internal/render"
	"github.com/gophernb/gophernb/stdlib/plot/internal/words"
)

// A Figure is a drawing, with what it takes to make its bundle.
type Figure struct {
	canvas.Canvas
	Width, Height float64 // of the drawing, without title and note
	Title, Note   string
	// Summary says in one line what the figure is. In the plain-text form, Details follow it.
	Summary, Details string
	// Script is JavaScript with a function upgrade(figure, data), which makes the figure interactive.
	// It can call the functions of figure.js and, if Zoom or ECharts is set, those of zoom.js or echarts.js.
	Script        string
	Data          any
	Zoom, ECharts bool
}

// Sizes in pixels.
const (
	Margin    = 16.0
	TitleSize = 17.0
	LabelSize = 13.0
	SmallSize = 12.0

	// PageWidth is the widest figure that a notebook shows whole at about its real size.
	// A figure grows to this width for labels that are a convenience, such as the values on bars.
	PageWidth = 1000.0
	// MaxSide is how far a figure grows for labels that it cannot be read without, such as the names of bars.
	MaxSide = 4800.0
	// MaxLabel is the width beyond which a one-line label is cut short. That is about a hundred characters.
	MaxLabel = 600.0
	// MaxLines is the number of lines beyond which a title, a note or another wrapped text is cut short.
	MaxLines = 40
)

// Fail panics with an error about the data that a figure was given.
func Fail(format string, args ...any) { panic(fmt.Errorf("plot: "+format, args...)) }

// Remark adds a sentence to the note.
func (f *Figure) Remark(format string, args ...any) {
	f.Note = words.Sentences(f.Note, fmt.Sprintf(format, args...))
}

// Bundle returns the figure as SVG, as HTML and as text.
func (f *Figure) Bundle() display.Bundle {
	picture := f.Picture()
	svg, err := render.SVG(picture)
	if err != nil {
		Fail("%w", err)
	}
	record(svg, picture)

	headline := words.OneLine(f.Summary)
	if f.Title != "" {
		headline = words.OneLine(f.Title) + ": " + headline
	}
	marker := ""
	if f.ECharts {
		marker = " " + echarts.Attribute
	}
	img := ImgElement(svg, picture.Width, picture.Height, headline)
	page := fmt.Sprintf(`<div class="gophernb-figure %s"%s>%s%s</div>`, words.NoMath, marker, img, f.scriptElement())
	text := words.Lines(headline, f.Details, words.OneLine(f.Note))
	return display.Bundle{display.SVG: svg, display.HTML: Scrolling(page), display.Text: text}
}

// Picture returns the drawing between its title and its note. It has its own paper, so it is readable on any page.
func (f *Figure) Picture() *canvas.Picture {
	var c canvas.Canvas
	y := 8.0
	for _, line := range words.Wrap(f.Title, TitleSize*words.BoldWidth, f.Width-2*Margin, MaxLines) {
		c.Text(geom.Pt(Margin, y+13), TitleSize, line, canvas.Bold)
		y += 24
	}
	c.Group(canvas.With(canvas.Class("drawing"), canvas.Shifted(geom.Pt(0, y))), func() { c.Append(f.Canvas) })
	y += f.Height
	for _, line := range words.Wrap(f.Note, SmallSize, f.Width-2*Margin, MaxLines) {
		c.Text(geom.Pt(Margin, y+10), SmallSize, line, canvas.Quiet)
		y += 17
	}
	p := &canvas.Picture{Width: geom.Tenth(f.Width), Height: geom.WholePixels(y + 8)}
	p.Rect(geom.Rect(0, 0, p.Width, p.Height), canvas.Paper, canvas.Rounded(6))
	p.Group(canvas.Filled(canvas.Ink), func() { p.Append(c) })
	return p
}

// leastSize is the share of its size to which a picture shrinks to fit a page. Its labels are then 9 pixels high.
const leastSize = 0.75

// Scrolling lets HTML that holds a picture scroll sideways, on a page that is too narrow for it.
func Scrolling(html string) string { return `<div style="overflow-x:auto">` + html + "</div>" }

// ImgElement holds an SVG document in an img element, which is the one form that Jupyter keeps in the HTML
// of a notebook that is not trusted.
func ImgElement(svg string, width, height float64, alt string) string {
	style := fmt.Sprintf("max-width:100%%;height:auto;min-width:%vpx", geom.WholePixels(leastSize*width))
	return fmt.Sprintf(`<img src="%s" width="%v" height="%v" alt="%s" style="%s">`,
		render.DataURI(display.SVG, []byte(svg)), width, height, words.HTML(alt), style)
}
