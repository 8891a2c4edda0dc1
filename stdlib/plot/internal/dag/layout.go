package dag

import (
	"cmp"
	"math"
	"slices"

	"github.com/gophernb/gophernb/stdlib/plot/internal/frame"
	"github.com/gophernb/gophernb/stdlib/plot/internal/geom"
	"github.com/gophernb/gophernb/stdlib/plot/internal/words"
)

// A layout is a [DAG] laid out after Sugiyama, Tagawa and Toda (1981). Each node lies one row below its lowest
// predecessor. A long edge has a spot of its own in each row that it crosses. Each spot is pulled towards the mean
// of its neighbours.
type layout struct {
	spots                []spot // the nodes, and then the crossings
	rows                 [][]int
	routes               [][]int // the spots of each edge
	width, height, pitch float64
}

type spot struct {
	geom.Box
	row          int
	above, below []int
}

const (
	gap     = 10.0 // between the spots of a row
	dotSize = 7.0
)

func newLayout(d DAG) *layout {
	l := &layout{spots: make([]spot, len(d.Nodes))}
	l.rank(d)
	// The graph is squeezed into a page, but only as far as its texts allow.
	leastPitch, maxWidth := 14.0, frame.PageWidth
	for _, n := range d.Nodes {
		if n.Label != "" && n.Detail != "" {
			leastPitch = max(leastPitch, 55)
		}
		if n.hasText() {
			leastPitch, maxWidth = max(leastPitch, 30), frame.MaxSide
		}
	}
	l.pitch = max(leastPitch, min(66, math.Floor(1000/float64(max(1, len(l.rows))))))
	boxHeight := min(36, math.Round(l.pitch*0.55))
	for i, n := range d.Nodes {
		text := max(words.Width(n.Label, frame.SmallSize)*words.BoldWidth, words.Width(n.Detail, frame.SmallSize))
		l.spots[i].W, l.spots[i].H = max(28, 14+min(frame.MaxLabel, text)), boxHeight
		if n.isDot() {
			l.spots[i].W, l.spots[i].H = dotSize, dotSize
		}
	}
	for _, e := range d.Edges {
		l.addRoute(e, boxHeight)
	}
	for i, s := range l.spots {
		l.rows[s.row] = append(l.rows[s.row], i)
	}
	l.arrange()
	l.fit(len(d.Nodes), boxHeight, maxWidth)
	return l
}

// rank gives each node its row.
func (l *layout) rank(d DAG) {
	rows := min(1, len(d.Nodes))
	for changed := true; changed; {
		changed = false
		for _, e := range d.Edges {
			if below := l.spots[e.From].row + 1; l.spots[e.To].row < below {
				l.spots[e.To].row = below
				rows = max(rows, below+1)
				changed = true
			}
		}
		if rows > len(d.Nodes) {
			frame.Fail("the edges of the DAG form a cycle")
		}
	}
	l.rows = make([][]int, rows)
}

// addRoute adds a spot for each row that an edge crosses, and links the spots along it.
func (l *layout) addRoute(e frame.Link, boxHeight float64) {
	route := []int{e.From}
	for row := l.spots[e.From].row + 1; row < l.spots[e.To].row; row++ {
		route = append(route, len(l.spots))
		l.spots = append(l.spots, spot{Box: geom.Box{H: boxHeight}, row: row})
	}
	route = append(route, e.To)
	for i, next := range route[1:] {
		l.spots[route[i]].below = append(l.spots[route[i]].below, next)
		l.spots[next].above = append(l.spots[next].above, route[i])
	}
	l.routes = append(l.routes, route)
}

// arrange sweeps down and up. Until fit is called, a spot's X is that of its centre.
func (l *layout) arrange() {
	const sweeps = 3
	above := func(s spot) []int { return s.above }
	below := func(s spot) []int { return s.below }
	for range sweeps {
		for _, row := range l.rows {
			l.pull(row, above)
		}
		for _, row := range slices.Backward(l.rows) {
			l.pull(row, below)
		}
	}
	for _, row := range l.rows {
		l.pull(row, above)
	}
}

// A run is some spots that lie side by side and move as one.
// Its sum adds up how far each wants to be from where it would lie if the whole row were packed to the left.
type run struct{ sum, count float64 }

func (r run) shift() float64 { return r.sum / r.count }

// pull moves each spot of a row as near to the mean of its neighbours as the others allow.
func (l *layout) pull(row []int, neighbours func(spot) []int) {
	for _, i := range row {
		if others := neighbours(l.spots[i]); len(others) > 0 {
			sum := 0.0
			for _, other := range others {
				sum += l.spots[other].X
			}
			l.spots[i].X = geom.Tenth(sum / float64(len(others)))
		}
	}
	slices.SortStableFunc(row, func(a, b int) int { return cmp.Compare(l.spots[a].X, l.spots[b].X) })
	var runs []run
	packed, edge := make([]float64, len(row)), 0.0
	for k, i := range row {
		packed[k] = edge + l.spots[i].W/2
		edge += l.spots[i].W + gap
		r := run{l.spots[i].X - packed[k], 1}
		for len(runs) > 0 && runs[len(runs)-1].shift() > r.shift() { // The two collide, and so they merge.
			last := runs[len(runs)-1]
			r = run{r.sum + last.sum, r.count + last.count}
			runs = runs[:len(runs)-1]
		}
		runs = append(runs, r)
	}
	k := 0
	for _, r := range runs {
		for end := k + int(r.count); k < end; k++ {
			l.spots[row[k]].X = packed[k] + r.shift()
		}
	}
}

// fit chooses the figure's size, and squeezes or stretches the layout to its width.
func (l *layout) fit(nodes int, boxHeight, maxWidth float64) {
	left, right := math.Inf(1), math.Inf(-1)
	for _, s := range l.spots {
		left, right = min(left, s.X-s.W/2), max(right, s.X+s.W/2)
	}
	natural := max(1, right-left)
	l.width = geom.WholePixels(max(620, min(maxWidth, natural+2*frame.Margin)))
	stretch := min(1.6, (l.width-2*frame.Margin)/natural)
	for i := range l.spots {
		s := &l.spots[i]
		if isBox := i < nodes && s.H == boxHeight; isBox {
			s.W = max(1.5, s.W*min(1, stretch))
		}
		s.X = l.width/2 + (s.X-(left+right)/2)*stretch - s.W/2
		s.Y = float64(s.row)*l.pitch + (boxHeight-s.H)/2
	}
	l.height = max(0, float64(len(l.rows)-1)*l.pitch) + boxHeight + 8
}
