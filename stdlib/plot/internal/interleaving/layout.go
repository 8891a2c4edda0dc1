package interleaving

import (
	"slices"
	"strconv"

	"github.com/gophernb/gophernb/stdlib/plot/internal/frame"
	"github.com/gophernb/gophernb/stdlib/plot/internal/geom"
	"github.com/gophernb/gophernb/stdlib/plot/internal/words"
)

// Sizes in pixels.
const (
	size       = frame.SmallSize
	lineHeight = 14.0
	padding    = 6.0  // inside a box, on each side
	rowGap     = 9.0  // between two boxes
	laneGap    = 30.0 // between two lanes, where arrows run down
	barPitch   = 5.0  // of the bars for locks
	gapHeight  = 24.0 // of steps that are left out

	leastBox, mostBox       = 96.0, 250.0
	leastSource, mostSource = 200.0, 380.0
	leastWidth              = 560.0
	mostLines               = 4
	mostBars                = 6 // beside one lane
)

// A layout has the places of all parts. Its y counts from the top of the lanes' names.
type layout struct {
	Chart
	columns       []column
	rows          []row
	holds         []hold
	top           float64 // where the names end
	numberX       float64 // where the steps' numbers end
	placeX, textX float64 // of the source
	width, height float64
}

type column struct {
	left, width float64 // of its boxes
	bars        int
	name        []string
}

func (c column) middle() float64 { return c.left + c.width/2 }

type row struct {
	geom.Box
	lines []string
}

// A hold is a lock that a lane holds over some rows. To is len(rows) if the lock is never released.
type hold struct {
	lock           string
	lane, from, to int
	slot           int // counts outwards from the lane's boxes
}

func newLayout(c Chart) *layout {
	l := &layout{Chart: c, columns: make([]column, len(c.Lanes))}
	l.findHolds()
	l.placeColumns()
	l.placeRows()
	return l
}

func (l *layout) findHolds() {
	for lane := range l.Lanes {
		var open [mostBars]*hold
		for i, s := range l.Steps {
			if s.Lane != lane {
				continue
			}
			for slot, h := range open {
				if h != nil && !slices.Contains(s.Held, h.lock) {
					h.to, open[slot] = i, nil
					l.holds = append(l.holds, *h)
				}
			}
			for _, lock := range s.Held {
				isOpen := slices.ContainsFunc(open[:], func(h *hold) bool { return h != nil && h.lock == lock })
				if slot := slices.Index(open[:], nil); !isOpen && slot >= 0 {
					open[slot] = &hold{lock, lane, i, len(l.Steps), slot}
					l.columns[lane].bars = max(l.columns[lane].bars, slot+1)
				}
			}
		}
		for _, h := range open {
			if h != nil {
				l.holds = append(l.holds, *h)
			}
		}
	}
	slices.SortStableFunc(l.holds, func(a, b hold) int { return a.from - b.from })
}

// placeColumns makes each lane as wide as its labels, or narrower if that lets the figure fit a page.
func (l *layout) placeColumns() {
	var place, source float64
	for i, lane := range l.Lanes {
		l.columns[i].width = words.Width(lane.Name, size*words.BoldWidth) + 2*padding + 1
	}
	for _, s := range l.Steps {
		c := &l.columns[s.Lane]
		c.width = max(c.width, words.Width(s.Label, size)+2*padding+1)
		l.numberX = frame.Margin + words.Width(strconv.Itoa(s.Number), size)
		place, source = max(place, words.Width(s.Place, size)), max(source, words.Width(s.Source, size))
	}
	place = min(place, mostBox)
	for widest := mostBox; widest >= leastBox; widest -= 2 {
		x := l.numberX + 12
		for i := range l.columns {
			c := &l.columns[i]
			c.left, c.width = x+barPitch*float64(c.bars), geom.WholePixels(min(c.width, widest))
			x = c.left + c.width + laneGap
		}
		l.placeX, l.textX = x, x+place+10
		if l.textX+min(source, leastSource)+frame.Margin <= frame.PageWidth {
			break
		}
	}
	room := max(leastSource, min(mostSource, frame.PageWidth-frame.Margin-l.textX))
	l.width = max(leastWidth, geom.WholePixels(l.textX+min(source+1, room)+frame.Margin))
}

func (l *layout) placeRows() {
	for i, lane := range l.Lanes {
		c := &l.columns[i]
		c.name = words.Wrap(lane.Name, size*words.BoldWidth, c.width, mostLines)
		l.top = max(l.top, lineHeight*float64(len(c.name))+padding)
	}
	y := l.top + rowGap
	for i, s := range l.Steps {
		if l.gapBefore(i) != "" {
			y += gapHeight
		}
		c := l.columns[s.Lane]
		lines := words.Wrap(s.Label, size, c.width-2*padding, mostLines)
		height := lineHeight*float64(max(1, len(lines))) + padding
		l.rows = append(l.rows, row{geom.Rect(c.left, y, c.width, height), lines})
		y += height + rowGap
	}
	l.height = y + rowGap
}

// isIdle reports whether a lane has no step between two rows.
func (l *layout) isIdle(lane, from, to int) bool {
	return !slices.ContainsFunc(l.Steps[from+1:to], func(s Step) bool { return s.Lane == lane })
}

// life returns where a lane's line begins and ends.
func (l *layout) life(lane int) (top, bottom float64) {
	top, bottom = l.top, l.height
	if i, isShown := l.rowOf(l.Lanes[lane].StartedBy); isShown {
		top = l.rows[i].Centre().Y
	} else if i > 0 {
		top = l.rows[i-1].Bottom() + rowGap
	}
	if last := l.Lanes[lane].EndsAfter; last > 0 {
		bottom = l.top
		if next, _ := l.rowOf(last + 1); next > 0 {
			bottom = l.rows[next-1].Bottom() + rowGap/2
		}
	}
	return top, max(top, bottom)
}
