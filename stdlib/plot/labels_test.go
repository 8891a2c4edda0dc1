package plot

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// wordy returns n different names of about 50 characters.
func wordy(n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprintf("name %d, which is a good deal longer than most are", i)
	}
	return names
}

func TestAFigureGrowsForItsLabels(t *testing.T) {
	names := wordy(60)
	wantTexts(t, Bar(names, make([]int, len(names))), names...)
	wantTexts(t, HeatMap(slices.Repeat([][]int{make([]int, 30)}, 30)).Names(names[:30], names[30:]), names...)

	boxes := Grid{Rows: names[:2], Columns: names[2:4], Remarks: names[4:6], ColumnLabel: names[6]}
	boxes.Cells = []Cell{{Kind: names[7], Label: names[8]}}
	wantTexts(t, boxes, names[:9]...)

	var wide, deep DAG
	for i := range 40 {
		deep.Nodes = append(deep.Nodes, DAGNode{Label: names[i], Detail: strconv.Itoa(i), Kind: names[i] + "!"})
		deep.Edges = append(deep.Edges, Link{From: i, To: i + 1})
	}
	wide.Nodes, deep.Edges = deep.Nodes[:12], deep.Edges[:39]
	wantTexts(t, wide, names[:12]...)
	wantTexts(t, deep, slices.Concat(names[:40], []string{"0", "39", names[39] + "!"})...)
}

func TestAFigureGrowsForItsValues(t *testing.T) {
	var values []int
	for i := range 18 {
		values = append(values, 10_001+i)
	}
	wantTexts(t, Bar(values, values), "10,001", "10,018")
	wantTexts(t, Bar(make([]int, len(values)), values), "10,002", "10,017")
	wantTexts(t, HeatMap([][]int{values}), "10,001", "10,003", "10,017")
}

func TestLongTextsAreWrappedAndNotCut(t *testing.T) {
	long := strings.Join(wordy(8), " ")
	c := Sequence([]int{1, 2}).Titled(long).Labels(long, long).Named(long)
	c.Note = long
	if got := strings.Count(strings.Join(texts(t, c.Display()), " "), long); got != 5 {
		t.Errorf("the text is whole in %d of its 5 places", got)
	}
}

func TestLabelsBeyondAnySizeAreCounted(t *testing.T) {
	wantTexts(t, Bar(wordy(1000), make([]int, 1000)), "An axis shows 20 of its 1,000 names.")
	var d DAG
	for _, name := range wordy(300) {
		d.Nodes = append(d.Nodes, DAGNode{Label: name})
	}
	wantTexts(t, d, "There is no room for the whole text of 300 nodes.")
}
