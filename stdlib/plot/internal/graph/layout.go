package graph

import (
	"math"
	"slices"

	"github.com/gophernb/gophernb/stdlib/plot/internal/geom"
	"github.com/gophernb/gophernb/stdlib/plot/internal/scale"
)

// A layout is where the nodes of a graph lie, with neighbours about 1 apart.
type layout struct {
	places []geom.Point
	round  bool // the nodes lie on a circle around the origin, in their order
}

// arrange lays out n nodes: a ring, a long line or a dense graph as a circle, a tree in levels,
// a grid in rows, and any other so that distances in the picture follow those in the graph.
func arrange(n int, edges []Edge) layout {
	s := newShape(n, edges)
	isTree := s.links == n-1
	isLine := isTree && s.inOrder && (n <= 2 || !slices.Contains(s.neighbours[0], n-1))
	switch {
	case n < 2 || isLine && n <= 8:
		places := make([]geom.Point, n)
		for i := range places {
			places[i].X = float64(i)
		}
		return layout{places: places}
	case isLine: // The circle has a gap, so that it does not pass for a ring.
		return layout{circle(n + 1 + n/10)[:n], true}
	case s.suitsCircle():
		return layout{circle(n), true}
	case isTree && s.busiest == n-1 && n > 3:
		hub := slices.IndexFunc(s.neighbours, func(others []int) bool { return len(others) == s.busiest })
		return layout{places: slices.Insert(circle(n-1), hub, geom.Point{})}
	case isTree && s.busiest > 2:
		return layout{places: levels(s.neighbours)}
	}
	if places := grid(s.hops); places != nil {
		return layout{places: places}
	}
	return layout{places: relax(s.hops)}
}

// A shape describes a graph without its directions, its loops and its repeated edges.
type shape struct {
	neighbours [][]int
	hops       [][]int // from each node to each
	links      int
	busiest    int  // the most neighbours of any node
	inOrder    bool // every link joins a node to the next one, or the last to the first
}

func newShape(n int, edges []Edge) shape {
	s := shape{neighbours: make([][]int, n), inOrder: true}
	for _, e := range edges {
		if e.From == e.To || slices.Contains(s.neighbours[e.From], e.To) {
			continue
		}
		s.neighbours[e.From] = append(s.neighbours[e.From], e.To)
		s.neighbours[e.To] = append(s.neighbours[e.To], e.From)
		s.links++
		s.busiest = max(s.busiest, len(s.neighbours[e.From]), len(s.neighbours[e.To]))
		s.inOrder = s.inOrder && ((e.From+1)%n == e.To || (e.To+1)%n == e.From)
	}
	for i := range n {
		s.hops = append(s.hops, distances(s.neighbours, i))
	}
	return s
}

func (s shape) suitsCircle() bool {
	n := len(s.neighbours)
	isSplit := slices.Contains(s.hops[0], -1)
	isRing := s.inOrder && s.links == n
	isDense := s.links > n && 3*s.links > n*(n-1)
	return isSplit || isRing || isDense
}

// distances returns the number of hops from one node to each, or -1 where there is no path.
func distances(neighbours [][]int, from int) []int {
	hops := slices.Repeat([]int{-1}, len(neighbours))
	hops[from] = 0
	for queue := []int{from}; len(queue) > 0; queue = queue[1:] {
		for _, next := range neighbours[queue[0]] {
			if hops[next] < 0 {
				hops[next] = hops[queue[0]] + 1
				queue = append(queue, next)
			}
		}
	}
	return hops
}

// circle runs clockwise from the top.
func circle(n int) []geom.Point {
	places := make([]geom.Point, n)
	for i := range places {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / float64(n))
		places[i] = geom.Pt(sin, -cos).Times(0.5 / math.Sin(math.Pi/float64(n)))
	}
	return places
}

// levels hangs a tree from node 0, with each node above the middle of its children.
func levels(neighbours [][]int) []geom.Point {
	places := make([]geom.Point, len(neighbours))
	leaves := 0.0
	var hang func(node, parent int, depth float64)
	hang = func(node, parent int, depth float64) {
		first := leaves
		for _, child := range neighbours[node] {
			if child != parent {
				hang(child, node, depth+1)
			}
		}
		if leaves == first {
			leaves++
		}
		places[node] = geom.Pt((first+leaves-1)/2, depth*max(1.2, float64(len(neighbours))/12))
	}
	hang(0, -1, 0)
	return places
}

// relax is stress majorization: each node in turn moves to where its distances to the others fit their hops best.
func relax(hops [][]int) []geom.Point {
	// Distances from far-apart nodes make a start with few twists. The circle separates nodes that are alike.
	farthest := func(from []int) int { return slices.Index(from, slices.Max(from)) }
	a := farthest(hops[0])
	b := farthest(hops[a])
	score := make([]int, len(hops))
	for i := range score {
		score[i] = min(hops[a][i], hops[b][i])*len(hops) + hops[len(hops)/2][i]
	}
	c := farthest(score)
	places := circle(len(hops))
	for i, p := range places {
		start := geom.Pt(float64(hops[a][i]-hops[b][i]), 2*float64(hops[c][i]))
		places[i] = start.Plus(p.Unit().Times(0.9))
	}
	for range 300 {
		for i := range places {
			var sum geom.Point
			var weights float64
			for j, other := range places {
				if j != i {
					d := float64(hops[i][j])
					wanted := other.Plus(places[i].Minus(other).Unit().Times(d))
					sum = sum.Plus(wanted.Times(1 / (d * d)))
					weights += 1 / (d * d)
				}
			}
			places[i] = sum.Times(1 / weights)
		}
	}
	return places
}

// grid returns rows and columns, filled in the order of the nodes, if the graph is a grid. Otherwise it returns nil.
func grid(hops [][]int) []geom.Point {
next:
	for columns := 2; columns < len(hops); columns++ {
		places := make([]geom.Point, len(hops))
		for i := range places {
			places[i] = geom.Pt(float64(i%columns), float64(i/columns))
			for j, other := range places[:i] {
				if d := places[i].Minus(other); math.Abs(d.X)+math.Abs(d.Y) != float64(hops[i][j]) {
					continue next
				}
			}
		}
		return places
	}
	return nil
}

func enclosing(points []geom.Point) geom.Box {
	xs, ys := scale.EmptyRange(), scale.EmptyRange()
	for _, p := range points {
		xs.Add(p.X)
		ys.Add(p.Y)
	}
	if xs.Empty() {
		return geom.Box{}
	}
	return geom.Rect(xs.Lo, ys.Lo, xs.Hi-xs.Lo, ys.Hi-ys.Lo)
}
