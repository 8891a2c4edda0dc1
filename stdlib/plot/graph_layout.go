package plot

import (
	"math"
	"slices"
)

// A layout is where the nodes of a graph lie, with neighbours about 1 apart.
type layout struct {
	places []point
	round  bool // the nodes lie on a circle around the origin, in their order
}

// arrange lays out n nodes: a ring, a long line or a dense graph as a circle, a tree in levels,
// a grid in rows, and any other so that distances in the picture follow those in the graph.
func arrange(n int, edges []Edge) layout {
	neighbours := make([][]int, n)
	links, busiest, inOrder := 0, 0, true
	for _, e := range edges {
		if e.From != e.To && !slices.Contains(neighbours[e.From], e.To) {
			neighbours[e.From], neighbours[e.To] = append(neighbours[e.From], e.To), append(neighbours[e.To], e.From)
			links, busiest = links+1, max(busiest, len(neighbours[e.From]), len(neighbours[e.To]))
			inOrder = inOrder && ((e.From+1)%n == e.To || (e.To+1)%n == e.From)
		}
	}
	hops := make([][]int, n)
	for i := range hops {
		hops[i] = distances(neighbours, i)
	}
	line := inOrder && links == n-1 && (n <= 2 || !slices.Contains(neighbours[0], n-1))
	switch {
	case n < 2 || line && n <= 8:
		places := make([]point, n)
		for i := range places {
			places[i].x = float64(i)
		}
		return layout{places: places}
	case line: // with a gap, so that it does not pass for a ring
		return layout{circle(n + 1 + n/10)[:n], true}
	case slices.Contains(hops[0], -1), inOrder && links == n, links > n && 3*links > n*(n-1):
		return layout{circle(n), true}
	case links == n-1 && busiest == n-1 && n > 3:
		hub := slices.IndexFunc(neighbours, func(others []int) bool { return len(others) == busiest })
		return layout{places: slices.Insert(circle(n-1), hub, point{})}
	case links == n-1 && busiest > 2:
		return layout{places: levels(neighbours)}
	}
	if places := grid(hops); places != nil {
		return layout{places: places}
	}
	return layout{places: relax(hops)}
}

// distances returns the number of hops from one node to each, or -1 where there is no path.
func distances(neighbours [][]int, from int) []int {
	hops := slices.Repeat([]int{-1}, len(neighbours))
	hops[from] = 0
	for queue := []int{from}; len(queue) > 0; queue = queue[1:] {
		for _, next := range neighbours[queue[0]] {
			if hops[next] < 0 {
				hops[next], queue = hops[queue[0]]+1, append(queue, next)
			}
		}
	}
	return hops
}

// circle runs clockwise from the top.
func circle(n int) []point {
	places := make([]point, n)
	for i := range places {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / float64(n))
		places[i] = point{sin, -cos}.times(0.5 / math.Sin(math.Pi/float64(n)))
	}
	return places
}

// levels hangs a tree from node 0, with each node above the middle of its children.
func levels(neighbours [][]int) []point {
	places := make([]point, len(neighbours))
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
		places[node] = point{(first + leaves - 1) / 2, depth * max(1.2, float64(len(neighbours))/12)}
	}
	hang(0, -1, 0)
	return places
}

// relax is stress majorization: each node in turn moves to where its distances to the others fit their hops best.
func relax(hops [][]int) []point {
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
		places[i] = point{float64(hops[a][i] - hops[b][i]), 2 * float64(hops[c][i])}.plus(p.unit().times(0.9))
	}
	for range 300 {
		for i := range places {
			var sum point
			var weights float64
			for j, other := range places {
				if j != i {
					d := float64(hops[i][j])
					sum = sum.plus(other.plus(places[i].minus(other).unit().times(d)).times(1 / (d * d)))
					weights += 1 / (d * d)
				}
			}
			places[i] = sum.times(1 / weights)
		}
	}
	return places
}

// grid returns rows and columns, filled in the order of the nodes, if the graph is a grid. Otherwise it returns nil.
func grid(hops [][]int) []point {
next:
	for columns := 2; columns < len(hops); columns++ {
		places := make([]point, len(hops))
		for i := range places {
			places[i] = point{float64(i % columns), float64(i / columns)}
			for j, other := range places[:i] {
				if d := places[i].minus(other); math.Abs(d.x)+math.Abs(d.y) != float64(hops[i][j]) {
					continue next
				}
			}
		}
		return places
	}
	return nil
}

func enclosing(points []point) box {
	xs, ys := emptyRange(), emptyRange()
	for _, p := range points {
		xs.add(p.x)
		ys.add(p.y)
	}
	if xs.empty() {
		return box{}
	}
	return box{xs.lo, ys.lo, xs.hi - xs.lo, ys.hi - ys.lo}
}
