package graph

import (
	"testing"

	"github.com/gophernb/gophernb/stdlib/plot/internal/geom"
)

func TestGridIsLaidOutAsAGrid(t *testing.T) {
	for rows := 1; rows <= 8; rows++ {
		for columns := 3; columns <= 8; columns++ {
			var edges []Edge
			for i := range rows * columns {
				if i%columns > 0 {
					edges = append(edges, Edge{i - 1, i})
				}
				if i >= columns {
					edges = append(edges, Edge{i - columns, i})
				}
			}
			places := arrange(rows*columns, edges).places
			for _, e := range edges {
				if d := places[e.To].Minus(places[e.From]); d != geom.Pt(1, 0) && d != geom.Pt(0, 1) {
					t.Fatalf("%d by %d: the edge %v runs along %v", rows, columns, e, d)
				}
			}
		}
	}
}
