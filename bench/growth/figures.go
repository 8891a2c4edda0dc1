//go:build unix

package main

import (
	"image"
	"strconv"

	"github.com/gophernb/gophernb/stdlib/plot"
)

func noise(n int) []float64 {
	return each(n, func(i int) float64 { return float64(scramble(i*i) % 1000) })
}
func names(n int) []string { return each(n, strconv.Itoa) }

func links(n int) []plot.Link {
	return each(n-1, func(i int) plot.Link { return plot.Link{From: scramble(i) % (i + 1), To: i + 1} })
}

func table(n int) *plot.Table {
	t := plot.NewTable("name", "value")
	for i := range n {
		t.Add(strconv.Itoa(i), float64(i)/3)
	}
	return t
}

var figures = []feature{
	{"plot: Line", 100_000, of(noise, func(y []float64) any { return plot.Line(ids(len(y)), y).LogX() })},
	{"plot: a line that wanders", 10_000, of(noise, func(y []float64) any { return plot.Line(y[1:], y[:len(y)-1]) })},
	{"plot: Scatter", 100_000, of(noise, func(y []float64) any { return plot.Scatter(ids(len(y)), y) })},
	{"plot: Histogram", 100_000, of(noise, func(y []float64) any { return plot.Histogram(y) })},
	{"plot: Bar", 200, whole(func(n int) any { return plot.Bar(names(n), noise(n)) })},
	{"plot: n series", 19, whole(func(n int) any {
		series := func(i int) plot.Chart { return plot.Sequence(noise(20 + i%5)).Named(strconv.Itoa(i)) }
		return plot.NewChart().With(each(n, series)...)
	})},
	{"plot: n charts of bars", 19, whole(func(n int) any {
		bars := func(i int) plot.Chart { return plot.Bar(names(1+i%5), noise(1+i%5)) }
		return bars(0).With(each(n, bars)...)
	})},
	{"plot: a line as PNG", 200, of(noise, func(y []float64) any {
		return must(plot.Encode(plot.Sequence(y), "png"))
	})},
	{"plot: a band as PNG", 100, of(noise, func(y []float64) any {
		return must(plot.Encode(plot.NewChart(plot.Series{Y: y, Low: make([]float64, len(y)), High: y}), "png"))
	})},
	{"plot: dots as PNG", 100, of(noise, func(y []float64) any {
		return must(plot.Encode(plot.Scatter(ids(len(y)), y), "png"))
	})},
	{"plot: PDF", 10_000, of(noise, func(y []float64) any { return must(plot.Encode(plot.Sequence(y), "pdf")) })},
	{"plot: HeatMap", 300, whole(func(n int) any {
		return plot.HeatMap(each(n, func(int) []float64 { return noise(300) }))
	})},
	{"plot: Matrix, sparse", 10_000, whole(func(n int) any { return plot.Matrix(band(n)) })},
	{"plot: Image", 200, whole(func(n int) any { return plot.Image(image.NewGray(image.Rect(0, 0, 500, n))) })},
	{"plot: Table", 10_000, of(table, func(t *plot.Table) any { return t })},
	{"plot: CSV", 10_000, of(table, func(t *plot.Table) any { return t.CSV() })},
	{"plot: Table, n columns", 500, whole(func(n int) any {
		return plot.NewTable(names(n)...).Add(each(n, func(i int) any { return i })...)
	})},
	{"plot: Lanes", 10_000, whole(func(n int) any {
		return plot.Lanes{Names: names(8), Links: links(n), Spans: each(n, func(i int) plot.Span {
			return plot.Span{Lane: i % 8, From: float64(i), To: float64(i + 5), Kind: strconv.Itoa(i), Label: "job"}
		})}
	})},
	{"plot: DAG", 30, whole(func(n int) any {
		node := func(i int) plot.DAGNode { return plot.DAGNode{Kind: strconv.Itoa(i)} }
		return plot.DAG{Edges: links(n), Nodes: each(n, node)}
	})},
	{"plot: Graph", 6, whole(func(n int) any {
		edge := func(i int) plot.Edge { return plot.Edge{From: i / 2, To: i + 1} }
		return plot.Graph{Nodes: names(n), Edges: each(n-1, edge)}
	})},
	{"plot: Grid", 6, whole(func(n int) any {
		return plot.Grid{Rows: names(n), Columns: names(8), Links: links(n), Cells: each(n, func(i int) plot.Cell {
			return plot.Cell{Row: i, Column: i % 8, Kind: strconv.Itoa(i)}
		})}
	})},
	{"plot: Timeline", 1000, whole(func(n int) any {
		return plot.Timeline{
			Lanes: names(8), End: int64(n + 3),
			Messages: each(n, func(i int) plot.Message {
				from, to := i%8, (i+3)%8
				return plot.Message{From: from, To: to, Sent: int64(i), Arrived: int64(i + 3), Type: strconv.Itoa(i)}
			}),
			States: each(n, func(i int) plot.State {
				return plot.State{Lane: i % 8, Time: int64(i), Label: strconv.Itoa(i)}
			}),
			Marks: each(n, func(i int) plot.Mark { return plot.Mark{Lane: i % 8, Time: int64(i), Label: "x"} }),
		}
	})},
}
