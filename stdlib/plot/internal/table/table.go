// Package table lays out rows of cells as aligned text and as HTML.
package table

import (
	"fmt"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/plot/internal/words"
)

// A Sheet is the part of a table that is shown. The first row of Cells is the heading.
type Sheet struct {
	Title, Note string
	Cells       [][]string
	FlushRight  []bool // for each column
}

// IsNumber reports whether cell is a number that prints as one.
func IsNumber(cell any) bool {
	switch cell.(type) {
	case fmt.Stringer, fmt.Formatter, error:
		return false
	}
	v := reflect.ValueOf(cell)
	return v.CanInt() || v.CanUint() || v.CanFloat()
}

// CellText writes a value as a table shows it.
func CellText(cell any) string {
	if cell == nil {
		return ""
	}
	if v := reflect.ValueOf(cell); IsNumber(cell) && v.CanFloat() {
		return words.Number(v.Float())
	}
	return fmt.Sprint(cell)
}

// Bundle returns the sheet as text and as HTML.
func (s Sheet) Bundle() display.Bundle {
	return display.Bundle{display.Text: s.Text(), display.HTML: s.html()}
}

// Text returns the sheet with its columns aligned.
func (s Sheet) Text() string {
	widths := make([]int, len(s.FlushRight))
	for _, row := range s.Cells {
		for j, cell := range row {
			widths[j] = max(widths[j], utf8.RuneCountInString(cell))
		}
	}
	lines := []string{words.OneLine(s.Title)}
	for _, row := range s.Cells {
		var b strings.Builder
		for j, cell := range row {
			if s.FlushRight[j] {
				fmt.Fprintf(&b, "%*s  ", widths[j], words.OneLine(cell))
			} else {
				fmt.Fprintf(&b, "%-*s  ", widths[j], words.OneLine(cell))
			}
		}
		lines = append(lines, strings.TrimRight(b.String(), " "))
	}
	lines = append(lines, words.OneLine(s.Note))
	return strings.Trim(strings.Join(lines, "\n"), "\n")
}

// html leaves colours and borders to the page, so that the table follows its theme.
func (s Sheet) html() string {
	var b strings.Builder
	b.WriteString(`<div class="` + words.NoMath + `"><table>`)
	if s.Title != "" {
		b.WriteString(`<caption style="caption-side:top;text-align:left;font-weight:bold">`)
		b.WriteString(words.HTML(s.Title) + "</caption>")
	}
	for i, row := range s.Cells {
		tag, before, after := "td", "", ""
		if i == 0 {
			tag, before, after = "th", "<thead>", "</thead><tbody>"
		}
		b.WriteString(before + "<tr>")
		for j, cell := range row {
			side := "left"
			if s.FlushRight[j] {
				side = "right"
			}
			fmt.Fprintf(&b, `<%s style="text-align:%s">%s</%[1]s>`, tag, side, words.HTML(cell))
		}
		b.WriteString("</tr>" + after)
	}
	b.WriteString("</tbody></table>")
	if s.Note != "" {
		b.WriteString("<p><small>" + words.HTML(s.Note) + "</small></p>")
	}
	return b.String() + "</div>"
}
