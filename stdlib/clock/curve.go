package clock

import (
	"math"
	"sort"
)

// A curve is a function of whole times that is straight between its knots. All curves of a run span the same times.
// Where a node is down, its curve is NaN.
type curve []knot

type knot struct {
	time  int
	value float64
}

// with adds a knot, which replaces any that are not earlier.
func (c curve) with(time int, value float64) curve {
	for len(c) > 0 && c[len(c)-1].time >= time {
		c = c[:len(c)-1]
	}
	return append(c, knot{time, value})
}

func (c curve) at(time int) float64 {
	return c.before(sort.Search(len(c), func(i int) bool { return c[i].time >= time }), time)
}

// before returns the value at a time, given the first knot that is not earlier.
func (c curve) before(i, time int) float64 {
	b := c[i]
	if b.time == time {
		return b.value
	}
	a := c[i-1]
	share := float64(time-a.time) / float64(b.time-a.time)
	// The conversion keeps the product from being fused into the sum, which would vary by processor.
	return a.value + float64((b.value-a.value)*share)
}

// zip visits each time at which either curve has a knot, with the values of both.
func zip(a, b curve, visit func(time int, x, y float64, knotA, knotB bool)) {
	for i, j := 0, 0; i < len(a) && j < len(b); {
		time := min(a[i].time, b[j].time)
		knotA, knotB := a[i].time == time, b[j].time == time
		visit(time, a.before(i, time), b.before(j, time), knotA, knotB)
		if knotA {
			i++
		}
		if knotB {
			j++
		}
	}
}

// envelope returns, for each time, the highest value of any curve, or with sign -1 the lowest.
// Halving the list makes that take time k log n for k knots, where comparing all curves at each knot would take k·n.
func envelope(curves []curve, sign float64) curve {
	if len(curves) == 1 {
		return curves[0]
	}
	a, b := envelope(curves[:len(curves)/2], sign), envelope(curves[len(curves)/2:], sign)
	outer := func(x, y float64) float64 {
		if sign*(x-y) > 0 || math.IsNaN(y) {
			return x
		}
		return y
	}
	merged := make(curve, 0, max(len(a), len(b))*3/2)
	last, lastX, lastY := 0, math.NaN(), math.NaN()
	zip(a, b, func(time int, x, y float64, knotA, knotB bool) {
		lead, gap := sign*(lastX-lastY), sign*(x-y)
		if lead*gap < 0 { // they have crossed
			cross := last + int(float64(time-last)*(lead/(lead-gap)))
			for t := cross; t <= min(cross+1, time); t++ {
				share := float64(t-last) / float64(time-last)
				merged = merged.with(t, outer(lastX+float64((x-lastX)*share), lastY+float64((y-lastY)*share)))
			}
		}
		// A knot of the curve that is behind adds nothing.
		if (knotA || !(gap > 0)) && (knotB || !(gap < 0)) {
			merged = merged.with(time, outer(x, y))
		}
		last, lastX, lastY = time, x, y
	})
	return merged
}
