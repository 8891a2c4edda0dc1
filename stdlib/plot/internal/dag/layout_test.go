package dag

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/plot/internal/frame"
)

func TestLayout(t *testing.T) {
	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 1))
		var d DAG
		order := r.Perm(r.IntN(60))
		for i := range order {
			d.Nodes = append(d.Nodes, []Node{{}, {Kind: "task", Label: strings.Repeat("x", r.IntN(30))}}[r.IntN(2)])
			for range min(i, r.IntN(3)) {
				d.Edges = append(d.Edges, frame.Link{From: order[r.IntN(i)], To: order[i]})
			}
		}
		l := newLayout(d)
		for _, e := range d.Edges {
			if from, to := l.spots[e.From], l.spots[e.To]; from.Bottom() >= to.Y {
				t.Fatalf("seed %d: edge %v does not point down", seed, e)
			}
		}
		for i, s := range l.spots[:len(d.Nodes)] {
			if s.X < 0 || s.Right() > l.width || s.Bottom() > l.height {
				t.Fatalf("seed %d: node %d is outside the figure", seed, i)
			}
			for j, other := range l.spots[:i] {
				if s.Overlaps(other.Box) {
					t.Fatalf("seed %d: nodes %d and %d overlap", seed, i, j)
				}
			}
		}
		f := d.Figure()
		svg := f.Bundle()[display.SVG]
		if f.Note != "" || strings.Contains(svg, "NaN") || strings.Contains(svg, "Inf") {
			t.Fatalf("seed %d: the figure has the note %q, or a number that is not finite", seed, f.Note)
		}
	}
}
