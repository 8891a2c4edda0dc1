package plot

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gophernb/gophernb/stdlib/display"
)

func TestGrid(t *testing.T) {
	g := Grid{
		Rows: []string{"<a>", "b"}, Columns: []string{"1", "2"}, ColumnLabel: "cycle",
		Remarks: []string{"", "x & y"},
		Cells: []Cell{
			{Kind: "work", Label: "IF"}, {Column: 1, Kind: "work"}, {Row: 1, Column: 1, Kind: "stall", Hollow: true},
		},
		Links: []Link{{From: 0, To: 2}},
	}
	wantTexts(t, g, "<a>", "x & y", "IF", "work", "stall", "cycle")
	if got, want := g.String(), "2 rows, 2 columns\ncycle  1   2\n<a>    IF  #\nb          .  x & y"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	texts(t, Grid{}.Display())
}

func TestLargeGridStaysSmallAndSaysSo(t *testing.T) {
	g := Grid{Rows: make([]string, 300), Columns: make([]string, 300), Links: []Link{{From: 0, To: 299}}}
	for i := range 300 * 300 {
		g.Cells = append(g.Cells, Cell{Row: i / 300, Column: i % 300, Kind: fmt.Sprint(i % 3)})
	}
	b := g.Display()
	const note = "Showing 64 × 64 of 300 rows, 300 columns."
	if size := len(b[display.SVG]); size > 150_000 || !strings.Contains(b[display.Text], note) {
		t.Errorf("%d bytes, and the text %s", size, b[display.Text])
	}
}

func TestGridRefuses(t *testing.T) {
	for want, g := range map[string]Grid{
		"cell 0 is in row 0":     {Cells: []Cell{{}}},
		"1 row but 2 remarks":    {Rows: []string{"a"}, Remarks: []string{"a", "b"}},
		"link 0 joins cells 0 a": {Links: []Link{{}}},
	} {
		wantPanic(t, want, func() { g.Display() })
	}
}
