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
// and any other so that distances in the picture follow those in the graph.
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
	return layout{places: upright(relax(hops), edges)}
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
	// Distances from far-apart nodes make a start without twists. The circle separates nodes that are alike.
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

// upright turns places so that edges lie level or upright, as far as they agree, and the long side is level.
// Where all agree, as in a grid, it straightens them.
func upright(places []point, edges []Edge) []point {
	var agreed point
	for _, e := range edges {
		d := places[e.To].minus(places[e.From])
		sin, cos := math.Sincos(4 * math.Atan2(d.y, d.x))
		agreed = agreed.plus(point{cos, sin}.times(1 / float64(len(edges))))
	}
	sin, cos := math.Sincos(-math.Atan2(agreed.unit().y, agreed.unit().x) / 4)
	for i, p := range places {
		places[i] = point{p.x*cos - p.y*sin, p.x*sin + p.y*cos}
	}
	for pass := 0; pass < 200 && agreed.length() > 0.9; pass++ {
		for _, e := range edges {
			p, q := &places[e.From], &places[e.To]
			if middle := p.towards(*q, 0.5); math.Abs(p.x-q.x) < math.Abs(p.y-q.y) {
				p.x, q.x = middle.x, middle.x
			} else {
				p.y, q.y = middle.y, middle.y
			}
		}
	}
	bounds := enclosing(places)
	for i, p := range places {
		if bounds.h > bounds.w+0.01 {
			places[i] = point{p.y, p.x}
		}
	}
	first, centre := places[0], enclosing(places).centre()
	for i, p := range places { // node 0 goes to the top left
		places[i] = point{p.x * math.Copysign(1, centre.x-first.x), p.y * math.Copysign(1, centre.y-first.y)}
	}
	return places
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
