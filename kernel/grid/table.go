package grid

import (
	"encoding/csv"
	"slices"
	"strconv"
	"strings"

	"github.com/gophernb/gophernb/dsl/notice"
	"github.com/gophernb/gophernb/dsl/worker"
	"github.com/gophernb/gophernb/kernel/notebook"
	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/param"
	"github.com/gophernb/gophernb/stdlib/plot"
)

// lastOutput returns the text that the last cell printed and showed.
func lastOutput(nb *notebook.Notebook) string {
	var text strings.Builder
	for _, c := range slices.Backward(nb.Cells) {
		if c.Count == 0 {
			continue
		}
		for _, o := range c.Outputs {
			if o.Type == notebook.Stream && o.Name == worker.Stdout {
				text.WriteString(o.Text)
			} else if shown := o.Data[display.Text]; shown != "" && !notice.Is(o.Data) {
				text.WriteString(strings.TrimSuffix(shown, "\n") + "\n")
			}
		}
		break
	}
	return strings.TrimSpace(text.String())
}

// mergedTable returns CSV with the parameters of each point and its output.
// If all outputs are CSV with the same heading, their rows and columns become the table's.
func mergedTable(points []point, outputs []string) string {
	heading, rows := tables(outputs)
	if heading == nil {
		heading, rows = []string{"output"}, nil
		for _, output := range outputs {
			rows = append(rows, [][]string{{output}})
		}
	}
	var names []string
	for _, s := range points[0] {
		names = append(names, s.Name)
	}
	table := plot.NewTable(append(names, heading...)...)
	for i, p := range points {
		for _, row := range rows[i] {
			var cells []any
			for _, s := range p {
				cells = append(cells, typed(param.Unquote(s.Value)))
			}
			for _, cell := range row {
				cells = append(cells, typed(cell))
			}
			table.Add(cells...)
		}
	}
	return table.CSV()
}

// typed turns a negative number into a number. As text it would get an apostrophe, like a spreadsheet's formula.
func typed(text string) any {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && n < 0 {
		return n
	}
	if x, err := strconv.ParseFloat(text, 64); err == nil && text[0] == '-' {
		return x
	}
	return text
}

// tables reads texts as CSV with one heading of several columns. It returns nil if they are not.
func tables(texts []string) (heading []string, rows [][][]string) {
	for _, text := range texts {
		records, err := csv.NewReader(strings.NewReader(text)).ReadAll()
		isTable := err == nil && len(records) >= 2 && len(records[0]) >= 2
		if !isTable || heading != nil && !slices.Equal(heading, records[0]) {
			return nil, nil
		}
		heading, rows = records[0], append(rows, records[1:])
	}
	return heading, rows
}
