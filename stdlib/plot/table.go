package plot

import (
	"encoding/csv"
	"fmt"
	"html"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/gophernb/gophernb/stdlib/display"
)

// A Table is rows of values under column names. Numbers are set flush right, and nil is an empty cell.
type Table struct {
	Title   string
	Columns []string
	Rows    [][]any
	// Note is printed under the table.
	Note string
	// Measured marks the table as a measurement, as [display.Measurement] does.
	Measured bool
}

// A longer or wider table is shown without its middle rows or its last columns.
const (
	maxTableRows    = 100
	maxTableColumns = 40
)

// NewTable returns a table with these columns and no rows.
func NewTable(columns ...string) *Table { return &Table{Columns: columns} }

// Add appends a row to t and returns t. It panics unless there is one cell for each column.
func (t *Table) Add(cells ...any) *Table {
	t.checkRow(len(t.Rows), cells)
	t.Rows = append(t.Rows, slices.Clone(cells))
	return t
}

func (t Table) checkRow(i int, row []any) {
	if len(row) != len(t.Columns) {
		fail("row %d of the table has %s, but there are %s", i, count(len(row), "cell"), count(len(t.Columns), "column"))
	}
}

// CSV returns the whole table, with numbers in full precision.
// Text that a spreadsheet would run as a formula gets an apostrophe in front.
func (t Table) CSV() string {
	records := [][]string{make([]string, len(t.Columns))}
	for j, name := range t.Columns {
		records[0][j] = csvCell(name)
	}
	for i, row := range t.Rows {
		t.checkRow(i, row)
		record := make([]string, len(row))
		for j, cell := range row {
			record[j] = csvCell(cell)
		}
		records = append(records, record)
	}
	var b strings.Builder
	_ = csv.NewWriter(&b).WriteAll(records) // a Builder takes every write
	return measuredText(t.Measured, b.String())
}

func csvCell(cell any) string {
	if cell == nil {
		return ""
	}
	if v := reflect.ValueOf(cell); isNumber(cell) && v.CanFloat() {
		if size := math.Abs(v.Float()); size >= 1 && size < 1e21 {
			return strconv.FormatFloat(v.Float(), 'f', -1, v.Type().Bits())
		}
	}
	s := fmt.Sprint(cell)
	if trimmed := strings.TrimSpace(s); !isNumber(cell) && trimmed != "" && strings.Contains("=+-@", trimmed[:1]) {
		return "'" + s
	}
	return s
}

// isNumber reports whether cell is a number that prints as one.
func isNumber(cell any) bool {
	switch cell.(type) {
	case fmt.Stringer, fmt.Formatter, error:
		return false
	}
	v := reflect.ValueOf(cell)
	return v.CanInt() || v.CanUint() || v.CanFloat()
}

func cellText(cell any) string {
	if cell == nil {
		return ""
	}
	if v := reflect.ValueOf(cell); isNumber(cell) && v.CanFloat() {
		return number(v.Float())
	}
	return fmt.Sprint(cell)
}

// A sheet is the part of a table that is shown, as text. Its first row is the heading.
type sheet struct {
	title, note string
	cells       [][]string
	flushRight  []bool
}

func (t Table) sheet() sheet {
	width := min(len(t.Columns), maxTableColumns)
	s := sheet{title: t.Title, cells: [][]string{t.Columns[:width]}, flushRight: make([]bool, width)}
	hidden := max(0, len(t.Rows)-maxTableRows)
	for i, row := range t.Rows {
		t.checkRow(i, row)
		if past := i - maxTableRows/2; past >= 0 && past < hidden {
			if past == 0 {
				s.cells = append(s.cells, slices.Repeat([]string{"⋮"}, width))
			}
			continue
		}
		texts := make([]string, width)
		for j, cell := range row[:width] {
			texts[j] = cellText(cell)
			s.flushRight[j] = s.flushRight[j] || isNumber(cell)
		}
		s.cells = append(s.cells, texts)
	}
	s.note = t.Note
	if hidden > 0 || width < len(t.Columns) {
		s.note = sentences(s.note, fmt.Sprintf("Showing part of %s and %s; CSV has them all.",
			count(len(t.Rows), "row"), count(len(t.Columns), "column")))
	}
	return s
}

// String returns the table as aligned text.
func (t Table) String() string { return measuredText(t.Measured, t.sheet().text()) }

// Display returns the table as HTML and text.
func (t Table) Display() display.Bundle { return measuredIf(t.Measured, t.sheet().bundle()) }

func (s sheet) bundle() display.Bundle {
	return display.Bundle{display.Text: s.text(), display.HTML: s.html()}
}

func (s sheet) text() string {
	widths := make([]int, len(s.flushRight))
	for _, row := range s.cells {
		for j, cell := range row {
			widths[j] = max(widths[j], utf8.RuneCountInString(cell))
		}
	}
	all := []string{oneLine(s.title)}
	for _, row := range s.cells {
		var b strings.Builder
		for j, cell := range row {
			if s.flushRight[j] {
				fmt.Fprintf(&b, "%*s  ", widths[j], oneLine(cell))
			} else {
				fmt.Fprintf(&b, "%-*s  ", widths[j], oneLine(cell))
			}
		}
		all = append(all, strings.TrimRight(b.String(), " "))
	}
	return strings.Trim(strings.Join(append(all, oneLine(s.note)), "\n"), "\n")
}

// html leaves colours and borders to the page, so that the table follows its theme.
func (s sheet) html() string {
	var b strings.Builder
	b.WriteString(`<div class="` + noMath + `"><table>`)
	if s.title != "" {
		b.WriteString(`<caption style="caption-side:top;text-align:left;font-weight:bold">` + htmlText(s.title) + "</caption>")
	}
	for i, row := range s.cells {
		tag, before, after := "td", "", ""
		if i == 0 {
			tag, before, after = "th", "<thead>", "</thead><tbody>"
		}
		b.WriteString(before + "<tr>")
		for j, cell := range row {
			side := "left"
			if s.flushRight[j] {
				side = "right"
			}
			fmt.Fprintf(&b, `<%s style="text-align:%s">%s</%[1]s>`, tag, side, htmlText(cell))
		}
		b.WriteString("</tr>" + after)
	}
	b.WriteString("</tbody></table>")
	if s.note != "" {
		b.WriteString("<p><small>" + htmlText(s.note) + "</small></p>")
	}
	return b.String() + "</div>"
}

// noMath holds the classes that keep MathJax 2 and 3 from reading "$" in a user's text as mathematics.
const noMath = "tex2jax_ignore mathjax_ignore"

func htmlText(s string) string { return html.EscapeString(oneLine(s)) }
