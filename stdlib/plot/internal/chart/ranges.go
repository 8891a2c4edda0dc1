package chart

import (
	"math"
	"slices"

	"github.com/gophernb/gophernb/stdlib/interrupt"
	"github.com/gophernb/gophernb/stdlib/plot/internal/scale"
	"github.com/gophernb/gophernb/stdlib/plot/internal/words"
)

// holds reports whether the axis has a place for v.
func (a *Axis) holds(v float64) bool { return scale.Finite(v) && (v > 0 || !a.Log) }

// holds reports whether point i of s can be drawn.
func (c *Chart) holds(s *Series, i int) bool {
	x := s.X[i]
	return c.X.holds(x) && c.Y.holds(s.Y[i]) && !c.X.beyondNames(x) && (s.Kind != Bins || c.X.holds(s.X[i+1]))
}

// beyondNames reports whether the axis is a list of names, and v lies outside all their slots.
func (a *Axis) beyondNames(v float64) bool {
	return len(a.Names) > 0 && (v < -0.5 || v > float64(len(a.Names))-0.5)
}

// An extent is what some series cover, and how many of their points cannot be drawn.
type extent struct {
	x, y                            scale.Range
	notFinite, notPositive, unnamed int
}

func emptyExtent() extent { return extent{x: scale.EmptyRange(), y: scale.EmptyRange()} }

func (c *Chart) extend(e *extent, s *Series) {
	for i, v := range s.Y {
		switch {
		case c.holds(s, i):
			e.x.Add(s.X[i])
			e.y.Add(v)
			if s.Kind == Bins {
				e.x.Add(s.X[i+1])
			}
			if s.Low != nil && c.Y.holds(s.Low[i]) {
				e.y.Add(s.Low[i])
			}
			if s.High != nil && c.Y.holds(s.High[i]) {
				e.y.Add(s.High[i])
			}
		case !scale.Finite(v) || !scale.Finite(s.X[i]):
			e.notFinite++
		case c.X.beyondNames(s.X[i]):
			e.unnamed++
		case s.Kind != Bins || v != 0: // An empty bin has no bar on any axis, so nothing is missing.
			e.notPositive++
		}
	}
}

// ranges returns what the axes must cover, and a note on the points that they cannot.
func (c *Chart) ranges() (x, y scale.Range, note string) {
	data, curve := emptyExtent(), emptyExtent()
	var curves []scale.Range
	for _, s := range c.Series {
		interrupt.Check()
		if s.Kind != Dashed {
			c.extend(&data, &s)
			continue
		}
		curve.y = scale.EmptyRange() // Each curve has its own y range. The x range is that of them all.
		c.extend(&curve, &s)
		if !curve.y.Empty() {
			curves = append(curves, curve.y)
		}
	}
	x = data.x
	if x.Empty() {
		x = curve.x
	}
	y = c.withBaseline(c.Y.admit(data.y, curves))
	for _, other := range c.Like {
		other.X.Log, other.Y.Log = c.X.Log && len(other.X.Names) == 0, c.Y.Log
		other = other.checked()
		otherX, otherY, _ := other.ranges()
		if len(other.X.Names) == 0 {
			x.Cover(otherX)
		}
		y.Cover(otherY)
	}
	y.PowersOfTwo = y.PowersOfTwo && y.Lo < y.Hi
	note = words.Sentences(
		LeftOut(data.notFinite, "point", NotFinite),
		LeftOut(data.notPositive, "point", notPositive),
		LeftOut(data.unnamed, "point", unnamed),
	)
	return x, y, note
}

// admit widens the data's range for reference curves: always so far that each curve shows,
// and beyond that only while the data keep about half the height.
func (a *Axis) admit(data scale.Range, curves []scale.Range) scale.Range {
	floor, ceiling := math.Inf(-1), math.Inf(1)
	if span := data.Hi - data.Lo; span > 0 && a.Log {
		ratio := max(math.Sqrt(data.Hi/data.Lo), 10)
		floor, ceiling = data.Lo/ratio, data.Hi*ratio
	} else if span > 0 {
		floor, ceiling = data.Lo-span, data.Hi+span*1.5
	}
	for _, curve := range curves {
		data.Add(min(max(curve.Lo, floor), curve.Hi))
		data.Add(max(min(curve.Hi, ceiling), curve.Lo))
	}
	return data
}

// withBaseline extends the y range to where bars start, or to zero if that is near.
func (c *Chart) withBaseline(y scale.Range) scale.Range {
	hasBars := slices.ContainsFunc(c.Series, Series.hasBars)
	nearZero := y.Lo > 0 && y.Lo < y.Hi/3
	switch {
	case y.Empty():
	case c.Y.Log && hasBars:
		y.Add(max(y.Lo/2.1, math.SmallestNonzeroFloat64)) // so that the lowest bar has a height
	case !c.Y.Log && (hasBars || nearZero):
		y.Add(0)
	}
	if below := y.Lo - (y.Hi*0.04 - y.Lo*0.04); hasBars && y.Lo < 0 && scale.Finite(below) {
		y.Lo = below // The value of a negative bar stands under it.
	}
	return y
}

func (a *Axis) scale(r scale.Range, parts float64) scale.Scale {
	if a.Log {
		return scale.Logarithmic(r, parts)
	}
	return scale.Linear(r, parts)
}
