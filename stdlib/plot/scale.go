package plot

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	gonum "gonum.org/v1/plot"
)

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// log10 is math.Log10, but right for subnormal numbers on amd64 too.
func log10(x float64) float64 { return math.Log2(x) * (math.Ln2 / math.Ln10) }

// A valueRange summarises the values on an axis.
type valueRange struct {
	lo, hi      float64
	whole       bool // all are integers
	powersOfTwo bool
}

func emptyRange() valueRange { return valueRange{math.Inf(1), math.Inf(-1), true, true} }

func (r valueRange) empty() bool { return r.lo > r.hi }

func (r valueRange) magnitude() float64 { return max(-r.lo, r.hi) }

func (r *valueRange) add(x float64) {
	if x < r.lo {
		r.lo = x
	}
	if x > r.hi {
		r.hi = x
	}
	r.whole = r.whole && x == math.Trunc(x)
	r.powersOfTwo = r.powersOfTwo && x >= 1 && math.Float64bits(x)<<12 == 0
}

// tiny is the size below which a range is not divided evenly.
const tiny = 1e-290

// widened returns r, made wide enough to be divided into steps.
func (r valueRange) widened() valueRange {
	switch size := r.magnitude(); {
	case r.empty():
		r.lo, r.hi = 0, 1
	case size < tiny:
		r.lo, r.hi = -1, 1
	case r.hi-r.lo < size*1e-13:
		by := size / 10
		if r.whole {
			by = math.Ceil(by)
		}
		r.lo, r.hi = bounded(r.lo-by), bounded(r.hi+by)
	}
	return r
}

func bounded(x float64) float64 { return min(max(x, -math.MaxFloat64), math.MaxFloat64) }

// step returns the least of 1, 2 or 5 times a power of ten that divides r into at most so many parts.
func (r valueRange) step(parts float64) float64 {
	least := r.hi/parts - r.lo/parts
	if r.whole {
		least = max(least, 1)
	}
	power := math.Pow10(int(math.Floor(math.Log10(least))))
	for _, m := range []float64{1, 2, 5} {
		if m*power >= least {
			return bounded(m * power)
		}
	}
	return bounded(10 * power)
}

// multiple returns k times step, without the error that makes 3 times 0.1 more than 0.3.
func multiple(k, step float64) float64 {
	x, _ := strconv.ParseFloat(strconv.FormatFloat(k*step, 'g', 15, 64), 64)
	return bounded(x) + 0
}

// A scale maps values to shares of an axis, from 0 to 1. The Value of each tick is such a share.
type scale struct {
	lo, hi float64 // logarithms, if log is set
	log    bool
	label  string
	ticks  []gonum.Tick
	named  bool // the ticks are names, which get no grid lines
}

func (s scale) share(x float64) float64 {
	if s.log {
		x = log10(x)
	}
	return (x/2 - s.lo/2) / (s.hi/2 - s.lo/2) // in halves, which cannot overflow
}

func (s *scale) tick(x float64, label string) {
	if share := s.share(x); share > -1e-9 && share < 1+1e-9 {
		s.ticks = append(s.ticks, gonum.Tick{Value: min(1, max(0, share)), Label: label})
	}
}

// linearScale covers r and a little more, except beyond an end that is zero.
func linearScale(r valueRange, parts float64) scale {
	r = r.widened()
	s, pad := scale{lo: r.lo, hi: r.hi}, r.hi*0.03-r.lo*0.03
	if r.lo != 0 {
		s.lo = bounded(r.lo - pad)
	}
	if r.hi != 0 {
		s.hi = bounded(r.hi + pad)
	}
	s.evenTicks(r, parts)
	return s
}

func (s *scale) evenTicks(r valueRange, parts float64) {
	if r.magnitude() >= 1e5 && parts > 6 {
		parts = 6 // the labels are long
	}
	step := r.step(parts)
	for k := math.Floor(r.lo / step); k <= math.Ceil(r.hi/step); k++ {
		if x := multiple(k, step); finite(k*step) && (x > 0 || !s.log) {
			s.tick(x, tickLabel(x, r.magnitude() >= 1e8 || r.magnitude() < 1e-4))
		}
	}
}

func logScale(r valueRange, parts float64) scale {
	if r.empty() {
		r.lo, r.hi = 1, 10
	} else if r.hi-r.lo <= r.hi*1e-9 {
		r.lo, r.hi = max(r.lo/2, math.SmallestNonzeroFloat64), bounded(r.hi*2)
	}
	lo, hi := log10(r.lo), log10(r.hi)
	decades := hi - lo
	s := scale{lo: lo - 0.04*decades, hi: hi + 0.04*decades, log: true}
	switch {
	case r.powersOfTwo:
		first, last := math.Ilogb(r.lo), math.Ilogb(r.hi)
		for e := first; e <= last; e += 1 + (last-first)/12 {
			if x := math.Ldexp(1, e); last > 16 {
				s.tick(x, "2"+raised(e))
			} else {
				s.tick(x, tickLabel(x, false))
			}
		}
	case decades < 0.9 && r.lo > tiny:
		s.evenTicks(r, parts)
	default:
		stride := 1 + int(decades/parts)
		for e := int(math.Floor(s.lo/float64(stride))) * stride; float64(e) <= s.hi; e += stride {
			for m := 1; m < 10 && finite(float64(m)*math.Pow10(e)); m++ {
				x := multiple(float64(m), math.Pow10(e))
				if m == 1 || decades < 2.5 && (m == 2 || m == 5) {
					s.tick(x, tickLabel(x, hi >= 7 || lo < -4))
				} else if decades < 7 {
					s.tick(x, "")
				}
			}
		}
	}
	return s
}

// nameScale has n slots of equal width, of which at most so many are labelled.
func nameScale(n, most int, name func(i int) string) scale {
	s := scale{lo: -0.5, hi: float64(max(n, 1)) - 0.5, named: true}
	stride := 1
	if n > most {
		stride = int(valueRange{hi: float64(n), whole: true}.step(float64(most)))
	}
	for i := 0; i < n; i += stride {
		s.tick(float64(i), clip(name(i), labelSize, 150))
	}
	return s
}

// tickLabel writes a round number in full, or as a multiple of a power of ten.
func tickLabel(x float64, scientific bool) string {
	sign := ""
	if x < 0 {
		sign, x = "−", -x
	}
	if !scientific || x == 0 {
		whole, fraction, _ := strings.Cut(strconv.FormatFloat(x, 'f', -1, 64), ".")
		if x >= 1000 {
			whole = grouped(int64(x))
		}
		return sign + strings.TrimSuffix(whole+"."+fraction, ".")
	}
	digits, exponent, _ := strings.Cut(strconv.FormatFloat(x, 'e', -1, 64), "e")
	e, _ := strconv.Atoi(exponent)
	if digits == "1" {
		return sign + "10" + raised(e)
	}
	return fmt.Sprintf("%s%s×10%s", sign, digits, raised(e))
}
