package plot

import (
	"encoding/csv"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/plot/internal/frame"
	"github.com/gophernb/gophernb/stdlib/plot/internal/table"
	"github.com/gophernb/gophernb/stdlib/plot/internal/words"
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
		frame.Fail("row %d of the table has %s, but there are %s",
			i, phrase.Count(len(row), "cell"), phrase.Count(len(t.Columns), "column"))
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
	_ = csv.NewWriter(&b).WriteAll(records) // Writing to a Builder cannot fail.
	return measuredText(t.Measured, b.String())
}

func csvCell(cell any) string {
	if cell == nil {
		return ""
	}
	if v := reflect.ValueOf(cell); table.IsNumber(cell) && v.CanFloat() {
		if size := math.Abs(v.Float()); size >= 1 && size < 1e21 {
			return strconv.FormatFloat(v.Float(), 'f', -1, v.Type().Bits())
		}
	}
	s := fmt.Sprint(cell)
	trimmed := strings.TrimSpace(s)
	startsFormula := trimmed != "" && strings.Contains("=+-@", trimmed[:1])
	if startsFormula && !table.IsNumber(cell) {
		return "'" + s
	}
	return s
}

func (t Table) sheet() table.Sheet {
	width := min(len(t.Columns), maxTableColumns)
	s := table.Sheet{Title: t.Title, Cells: [][]string{t.Columns[:width]}, FlushRight: make([]bool, width)}
	hidden := max(0, len(t.Rows)-maxTableRows)
	for i, row := range t.Rows {
		t.checkRow(i, row)
		if past := i - maxTableRows/2; past >= 0 && past < hidden {
			if past == 0 {
				s.Cells = append(s.Cells, slices.Repeat([]string{"⋮"}, width))
			}
			continue
		}
		texts := make([]string, width)
		for j, cell := range row[:width] {
			texts[j] = table.CellText(cell)
			s.FlushRight[j] = s.FlushRight[j] || table.IsNumber(cell)
		}
		s.Cells = append(s.Cells, texts)
	}
	s.Note = t.Note
	if hidden > 0 || width < len(t.Columns) {
		s.Note = words.Sentences(s.Note, fmt.Sprintf("Showing part of %s and %s; CSV has them all.",
			phrase.Count(len(t.Rows), "row"), phrase.Count(len(t.Columns), "column")))
	}
	return s
}

// String returns the table as aligned text.
func (t Table) String() string { return measuredText(t.Measured, t.sheet().Text()) }

// Display returns the table as HTML and text.
func (t Table) Display() display.Bundle { return measuredIf(t.Measured, t.sheet().Bundle()) }
