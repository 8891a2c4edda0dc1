package plot

import (
	"cmp"
	"math"
	"slices"
)

// A dagLayout is a [DAG] laid out after Sugiyama, Tagawa and Toda (1981): each node lies one row below its lowest predecessor,
// a long edge has a spot of its own in each row that it crosses, and a spot is drawn towards the mean of its neighbours.
type dagLayout struct {
	spots                []dagSpot // the nodes, and then the crossings
	rows                 [][]int
	routes               [][]int // the spots of each edge
	width, height, pitch float64
}

type dagSpot struct {
	box
	row          int
	above, below []int
}

const (
	dagGap      = 10.0
	maxDAGWidth = 1000.0
)

func newDAGLayout(d DAG) *dagLayout {
	l := &dagLayout{spots: make([]dagSpot, len(d.Nodes))}
	l.rank(d)
	l.pitch = max(14, min(66, math.Floor(1000/float64(max(1, len(l.rows))))))
	boxHeight := min(36, math.Round(l.pitch*0.55))
	for i, n := range d.Nodes {
		l.spots[i].w = max(28, min(130, 14+max(textWidth(n.Label, smallSize)*boldWidth, textWidth(n.Detail, smallSize))))
		if l.spots[i].h = boxHeight; n.isDot() {
			l.spots[i].w, l.spots[i].h = 7, 7
		}
	}
	for _, e := range d.Edges {
		route := []int{e.From}
		for row := l.spots[e.From].row + 1; row < l.spots[e.To].row; row++ {
			route = append(route, len(l.spots))
			l.spots = append(l.spots, dagSpot{box: box{h: boxHeight}, row: row})
		}
		route = append(route, e.To)
		for i, next := range route[1:] {
			l.spots[route[i]].below = append(l.spots[route[i]].below, next)
			l.spots[next].above = append(l.spots[next].above, route[i])
		}
		l.routes = append(l.routes, route)
	}
	for i, s := range l.spots {
		l.rows[s.row] = append(l.rows[s.row], i)
	}
	l.arrange()
	l.fit(len(d.Nodes), boxHeight)
	return l
}

// rank gives each node its row.
func (l *dagLayout) rank(d DAG) {
	rows := min(1, len(d.Nodes))
	for changed := true; changed; {
		changed = false
		for _, e := range d.Edges {
			if below := l.spots[e.From].row + 1; l.spots[e.To].row < below {
				l.spots[e.To].row, rows, changed = below, max(rows, below+1), true
			}
		}
		if rows > len(d.Nodes) {
			fail("the edges of the DAG form a cycle")
		}
	}
	l.rows = make([][]int, rows)
}

// arrange sweeps down and up. Until fit, a spot's x is that of its centre.
func (l *dagLayout) arrange() {
	const sweeps = 3
	down, up := func(s dagSpot) []int { return s.above }, func(s dagSpot) []int { return s.below }
	for range sweeps {
		for _, row := range l.rows {
			l.pull(row, down)
		}
		for _, row := range slices.Backward(l.rows) {
			l.pull(row, up)
		}
	}
	for _, row := range l.rows {
		l.pull(row, down)
	}
}

// pull moves each spot of a row as near to the mean of its neighbours as the others allow. Spots that collide move as one run.
func (l *dagLayout) pull(row []int, neighbours func(dagSpot) []int) {
	for _, i := range row {
		if others := neighbours(l.spots[i]); len(others) > 0 {
			sum := 0.0
			for _, other := range others {
				sum += l.spots[other].x
			}
			l.spots[i].x = tenth(sum / float64(len(others)))
		}
	}
	slices.SortStableFunc(row, func(a, b int) int { return cmp.Compare(l.spots[a].x, l.spots[b].x) })
	type run struct{ sum, count float64 } // of how far its spots want to be from where they would be if the row were packed
	var runs []run
	packed, edge := make([]float64, len(row)), 0.0
	for k, i := range row {
		packed[k] = edge + l.spots[i].w/2
		edge += l.spots[i].w + dagGap
		r := run{l.spots[i].x - packed[k], 1}
		for ; len(runs) > 0 && runs[len(runs)-1].sum/runs[len(runs)-1].count > r.sum/r.count; runs = runs[:len(runs)-1] {
			r = run{r.sum + runs[len(runs)-1].sum, r.count + runs[len(runs)-1].count}
		}
		runs = append(runs, r)
	}
	k := 0
	for _, r := range runs {
		for end := k + int(r.count); k < end; k++ {
			l.spots[row[k]].x = packed[k] + r.sum/r.count
		}
	}
}

// fit squeezes or stretches the layout to the figure's width.
func (l *dagLayout) fit(nodes int, boxHeight float64) {
	left, right := math.Inf(1), math.Inf(-1)
	for _, s := range l.spots {
		left, right = min(left, s.x-s.w/2), max(right, s.x+s.w/2)
	}
	natural := max(1, right-left)
	l.width = wholePixels(max(620, min(maxDAGWidth, natural+2*margin)))
	stretch := min(1.6, (l.width-2*margin)/natural)
	for i := range l.spots {
		s := &l.spots[i]
		if i < nodes && s.h == boxHeight {
			s.w = max(1.5, s.w*min(1, stretch))
		}
		s.x = l.width/2 + (s.x-(left+right)/2)*stretch - s.w/2
		s.y = float64(s.row)*l.pitch + (boxHeight-s.h)/2
	}
	l.height = max(0, float64(len(l.rows)-1)*l.pitch) + boxHeight + 8
}

func (l *dagLayout) shift(down float64) {
	for i := range l.spots {
		l.spots[i].y += down
	}
}
