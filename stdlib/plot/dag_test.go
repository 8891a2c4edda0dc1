package plot

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestDAGLayout(t *testing.T) {
	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 1))
		var d DAG
		order := r.Perm(r.IntN(60))
		for i := range order {
			d.Nodes = append(d.Nodes, []DAGNode{{}, {Kind: "task", Label: strings.Repeat("x", r.IntN(30))}}[r.IntN(2)])
			for range min(i, r.IntN(3)) {
				d.Edges = append(d.Edges, Link{From: order[r.IntN(i)], To: order[i]})
			}
		}
		l := newDAGLayout(d)
		for _, e := range d.Edges {
			if from, to := l.spots[e.From], l.spots[e.To]; from.y+from.h >= to.y {
				t.Fatalf("seed %d: edge %v does not point down", seed, e)
			}
		}
		for i, s := range l.spots[:len(d.Nodes)] {
			if s.x < 0 || s.x+s.w > l.width || s.y+s.h > l.height {
				t.Fatalf("seed %d: node %d is outside the figure", seed, i)
			}
			for j, other := range l.spots[:i] {
				if s.overlaps(other.box) {
					t.Fatalf("seed %d: nodes %d and %d overlap", seed, i, j)
				}
			}
		}
		texts(t, d.Display())
	}
}

func TestDAGText(t *testing.T) {
	const text = `<b a='"&`
	d := DAG{Nodes: []DAGNode{{Kind: text + "k", Label: text, Detail: "4", Marked: true}, {Label: "end", Marked: true}}, Edges: []Link{{0, 1, true}}}
	wantTexts(t, d, text, text+"k", "4", "end", "critical path")
	if want := "2 nodes, 1 edge\ncritical path: " + text + " (4) → end"; d.String() != want {
		t.Errorf("got %q, want %q", d, want)
	}
}

func TestBadDAGs(t *testing.T) {
	for want, d := range map[string]DAG{
		"form a cycle":        {Nodes: make([]DAGNode, 2), Edges: []Link{{From: 0, To: 1}, {From: 1, To: 0}}},
		"joins nodes 0 and 2": {Nodes: make([]DAGNode, 2), Edges: []Link{{From: 0, To: 2}}},
		"may have 300 nodes":  {Nodes: make([]DAGNode, 301)},
	} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, want) {
					t.Errorf("got %q, want %q", got, want)
				}
			}()
			d.Display()
		}()
	}
}
