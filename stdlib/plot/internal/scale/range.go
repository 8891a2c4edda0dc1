// Package scale maps the values of a figure to places on its axes, and chooses the ticks.
package scale

import (
	"math"
	"strconv"
)

// Finite reports whether x is neither NaN nor infinite.
func Finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// A Range summarises the values on an axis.
type Range struct {
	Lo, Hi float64
	// Whole and PowersOfTwo say whether every value is one.
	Whole, PowersOfTwo bool
}

// EmptyRange returns the range of no values.
func EmptyRange() Range { return Range{math.Inf(1), math.Inf(-1), true, true} }

func (r Range) Empty() bool { return r.Lo > r.Hi }

// Magnitude returns the greatest distance of a value from zero.
func (r Range) Magnitude() float64 { return max(-r.Lo, r.Hi) }

// Add extends r to x.
func (r *Range) Add(x float64) {
	if x < r.Lo {
		r.Lo = x
	}
	if x > r.Hi {
		r.Hi = x
	}
	r.Whole = r.Whole && x == math.Trunc(x)
	r.PowersOfTwo = r.PowersOfTwo && x >= 1 && math.Float64bits(x)<<12 == 0 // The shift leaves the mantissa.
}

// Cover extends r to all of another range.
func (r *Range) Cover(other Range) {
	r.Lo, r.Hi = min(r.Lo, other.Lo), max(r.Hi, other.Hi)
	r.Whole, r.PowersOfTwo = r.Whole && other.Whole, r.PowersOfTwo && other.PowersOfTwo
}

// tiny is the size below which a range is not divided evenly.
const tiny = 1e-290

// Widened returns r, made wide enough to be divided into steps.
func (r Range) Widened() Range {
	switch size := r.Magnitude(); {
	case r.Empty():
		r.Lo, r.Hi = 0, 1
	case size < tiny:
		r.Lo, r.Hi = -1, 1
	case r.Hi-r.Lo < size*1e-13:
		by := size / 10
		if r.Whole {
			by = math.Ceil(by)
		}
		r.Lo, r.Hi = Bounded(r.Lo-by), Bounded(r.Hi+by)
	}
	return r
}

// Bounded replaces an infinity with the nearest finite number.
func Bounded(x float64) float64 { return min(max(x, -math.MaxFloat64), math.MaxFloat64) }

// Step returns the least of 1, 2 or 5 times a power of ten that divides r into at most so many parts.
func (r Range) Step(parts float64) float64 {
	least := r.Hi/parts - r.Lo/parts
	if r.Whole {
		least = max(least, 1)
	}
	power := math.Pow10(int(math.Floor(math.Log10(least))))
	for _, m := range []float64{1, 2, 5} {
		if m*power >= least {
			return Bounded(m * power)
		}
	}
	return Bounded(10 * power)
}

// Multiple returns k times step, without the error that makes 3 times 0.1 more than 0.3. It never returns -0.
func Multiple(k, step float64) float64 {
	x, _ := strconv.ParseFloat(strconv.FormatFloat(k*step, 'g', 15, 64), 64)
	return Bounded(x) + 0
}
