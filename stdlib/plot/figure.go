package plot

import (
	"embed"
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/plot/echarts"
	"github.com/gophernb/gophernb/stdlib/plot/internal/frame"
	"github.com/gophernb/gophernb/stdlib/plot/internal/table"
	"github.com/gophernb/gophernb/stdlib/plot/internal/words"
)

//go:embed js
var scripts embed.FS

// A figure is a drawing, with what it takes to make its bundle.
type figure struct {
	svg
	width, height float64 // of the drawing, without title and note
	title, note   string
	// summary says in one line what the figure is. In the plain-text form, details follow it.
	summary, details string
	// script names the file in js whose upgrade function makes the figure interactive, given data.
	script  string
	data    any
	echarts bool // whether the script needs ECharts
}

const (
	margin    = 16.0
	titleSize = 17.0
	labelSize = 13.0
	smallSize = 12.0
)

func (f *figure) bundle() display.Bundle {
	picture, height := f.picture()
	headline := oneLine(f.summary)
	if f.title != "" {
		headline = oneLine(f.title) + ": " + headline
	}
	marker := ""
	if f.echarts {
		marker = " " + echarts.Attribute
	}
	page := fmt.Sprintf(`<div class="gophernb-figure %s"%s>%s%s</div>`, words.NoMath, marker, imgElement(picture, f.width, height, headline), f.upgrade())
	return display.Bundle{display.SVG: picture, display.HTML: page, display.Text: lines(headline, f.details, oneLine(f.note))}
}

// picture returns the whole SVG document and its height. It has its own paper, so it is readable on any page.
func (f *figure) picture() (string, float64) {
	var s svg
	y := 8.0
	for _, line := range wrap(f.title, titleSize*boldWidth, f.width-2*margin, 3) {
		s.text(point{margin, y + 13}, titleSize, line, bold)
		y += 24
	}
	s.add(`<g class="drawing" transform="translate(0 %v)">%s</g>`, y, f.String())
	y += f.height
	for _, line := range wrap(f.note, smallSize, f.width-2*margin, 12) {
		s.text(point{margin, y + 10}, smallSize, line, quiet)
		y += 17
	}
	height := wholePixels(y + 8)

	var doc svg
	doc.add(`<svg xmlns="http://www.w3.org/2000/svg" class="gnb" width="%v" height="%v" viewBox="0 0 %[1]v %[2]v" `+
		`font-family="Helvetica,Arial,'Liberation Sans',sans-serif" stroke-linejoin="round">`, f.width, height)
	body := s.String()
	doc.add("<style>@media (prefers-color-scheme:dark){")
	for _, pair := range darkColours {
		if pair[0] == paper || pair[0] == ink || strings.Contains(body, pair[0]) {
			doc.add(`.gnb [fill="%s"]{fill:%s}.gnb [stroke="%[1]s"]{stroke:%[2]s}`, pair[0], pair[1])
		}
	}
	doc.add("}</style>")
	doc.rect(box{0, 0, f.width, height}, paper, ` rx="6"`)
	doc.add(`<g fill="%s">%s</g></svg>`, ink, body)
	return doc.String(), height
}

// upgrade returns the script element. Data enter it only as JSON, in which "<" is escaped.
func (f *figure) upgrade() string {
	if f.script == "" {
		return ""
	}
	source, _ := scripts.ReadFile("js/" + f.script + ".js") // embedded
	return (&frame.Figure{Script: string(source), Data: f.data}).ScriptElement()
}

// imgElement holds an SVG document in the one way that survives in a notebook that is not trusted.
func imgElement(picture string, width, height float64, alt string) string {
	return fmt.Sprintf(`<img src="%s" width="%v" height="%v" alt="%s" style="max-width:100%%;height:auto">`,
		dataURI(display.SVG, []byte(picture)), width, height, words.HTML(alt))
}

func dataURI(mime string, content []byte) string {
	return "data:" + mime + ";base64," + base64.StdEncoding.EncodeToString(content)
}

// A key is an entry of a legend. Its sample is drawn around a point, and is width wide.
type key struct {
	label  string
	width  float64
	sample func(s *svg, p point)
}

const keyWidth = 26.0

// legend draws keys in rows from the top of f, and returns the height that they take.
func (f *figure) legend(keys []key) float64 {
	const rowHeight, most = 21.0, 30
	if len(keys) == 0 {
		return 0
	}
	if len(keys) > most {
		keys = append(keys[:most:most], key{fmt.Sprintf("and %d more", len(keys)-most), 0, func(*svg, point) {}})
	}
	p := point{margin, 12}
	for _, k := range keys {
		label := clip(k.label, labelSize, 220)
		width := k.width + 5 + textWidth(label, labelSize)
		if p.x+width > f.width-margin {
			p = point{margin, p.y + rowHeight}
		}
		k.sample(&f.svg, p.plus(point{k.width / 2, 0}))
		f.text(p.plus(point{k.width + 5, 0}), labelSize, label, "")
		p.x += width + 16
	}
	return p.y + 12
}

// sampleLine returns the line of a key.
func sampleLine(p point) arc {
	return bent(p.minus(point{keyWidth / 2, 0}), p.plus(point{keyWidth / 2, 0}), 0)
}

// A placer finds room for labels, so that none covers another.
type placer struct {
	bounds box
	taken  []box
}

// place takes and returns the first of the centres where a label of this size is free and within bounds.
func (p *placer) place(w, h float64, centres ...point) (point, bool) {
next:
	for _, centre := range centres {
		b := around(centre, w, h)
		if b.x < p.bounds.x || b.x+b.w > p.bounds.x+p.bounds.w {
			continue
		}
		for _, other := range p.taken {
			if b.overlaps(other) {
				continue next
			}
		}
		p.taken = append(p.taken, b)
		return centre, true
	}
	return point{}, false
}

type sheet struct {
	cells      [][]string
	flushRight []bool
	note       string
}

func (s sheet) text() string {
	return table.Sheet{Cells: s.cells, FlushRight: s.flushRight, Note: s.note}.Text()
}
