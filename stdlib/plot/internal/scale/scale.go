package scale

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	gonum "gonum.org/v1/plot"

	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/stdlib/plot/internal/words"
)

// A Scale maps values to shares of an axis, from 0 to 1. The Value of each tick is such a share.
type Scale struct {
	Lo, Hi float64 // logarithms, if Log is set
	Log    bool
	Label  string
	Ticks  []gonum.Tick
	Named  bool // the ticks are names, which get no grid lines
}

// log10 is math.Log10, but right for subnormal numbers on amd64 too.
func log10(x float64) float64 { return math.Log2(x) * (math.Ln2 / math.Ln10) }

// Share returns how far along the axis x lies.
func (s Scale) Share(x float64) float64 {
	if s.Log {
		x = log10(x)
	}
	return (x/2 - s.Lo/2) / (s.Hi/2 - s.Lo/2) // Differences of halves cannot overflow.
}

func (s *Scale) tick(x float64, label string) {
	if share := s.Share(x); share > -1e-9 && share < 1+1e-9 {
		s.Ticks = append(s.Ticks, gonum.Tick{Value: min(1, max(0, share)), Label: label})
	}
}

// Exact returns a linear scale from one end of r to the other, with ticks that divide it into at most so many parts.
func Exact(r Range, parts float64) Scale {
	s := Scale{Lo: r.Lo, Hi: r.Hi}
	s.evenTicks(r, parts)
	return s
}

// Linear covers r and a little more, except beyond an end that is zero.
func Linear(r Range, parts float64) Scale {
	r = r.Widened()
	s := Scale{Lo: r.Lo, Hi: r.Hi}
	pad := r.Hi*0.03 - r.Lo*0.03
	if r.Lo != 0 {
		s.Lo = Bounded(r.Lo - pad)
	}
	if r.Hi != 0 {
		s.Hi = Bounded(r.Hi + pad)
	}
	s.evenTicks(r, parts)
	return s
}

func (s *Scale) evenTicks(r Range, parts float64) {
	if r.Magnitude() >= 1e5 {
		parts = min(parts, 6) // The labels are long.
	}
	scientific := r.Magnitude() >= 1e8 || r.Magnitude() < 1e-4
	step := r.Step(parts)
	for k := math.Floor(r.Lo / step); k <= math.Ceil(r.Hi/step); k++ {
		if x := Multiple(k, step); Finite(k*step) && (x > 0 || !s.Log) {
			s.tick(x, TickLabel(x, scientific))
		}
	}
}

// Logarithmic covers r and a little more. All values of r must be positive.
func Logarithmic(r Range, parts float64) Scale {
	if r.Empty() {
		r.Lo, r.Hi = 1, 10
	} else if r.Hi-r.Lo <= r.Hi*1e-9 {
		r.Lo, r.Hi = max(r.Lo/2, math.SmallestNonzeroFloat64), Bounded(r.Hi*2)
	}
	lo, hi := log10(r.Lo), log10(r.Hi)
	decades := hi - lo
	s := Scale{Lo: lo - 0.04*decades, Hi: hi + 0.04*decades, Log: true}
	switch {
	case r.PowersOfTwo:
		s.binaryTicks(math.Ilogb(r.Lo), math.Ilogb(r.Hi))
	case decades < 0.9 && r.Lo > tiny:
		s.evenTicks(r, parts)
	default:
		s.decimalTicks(decades, parts, hi >= 7 || lo < -4)
	}
	return s
}

// binaryTicks marks powers of two, given the first and last exponent.
func (s *Scale) binaryTicks(first, last int) {
	for e := first; e <= last; e += 1 + (last-first)/12 {
		if x := math.Ldexp(1, e); last > 16 {
			s.tick(x, "2"+words.Raised(e))
		} else {
			s.tick(x, TickLabel(x, false))
		}
	}
}

// decimalTicks marks powers of ten. On a short axis it also marks their multiples.
func (s *Scale) decimalTicks(decades, parts float64, scientific bool) {
	stride := 1 + int(decades/parts)
	for e := int(math.Floor(s.Lo/float64(stride))) * stride; float64(e) <= s.Hi; e += stride {
		for m := 1; m < 10 && Finite(float64(m)*math.Pow10(e)); m++ {
			x := Multiple(float64(m), math.Pow10(e))
			labelled := m == 1 || decades < 2.5 && (m == 2 || m == 5)
			if labelled {
				s.tick(x, TickLabel(x, scientific))
			} else if decades < 7 {
				s.tick(x, "")
			}
		}
	}
}

// Names returns a scale with a slot of equal width for each name. At most so many slots are labelled.
func Names(names []string, most int) Scale {
	s := Scale{Lo: -0.5, Hi: float64(max(len(names), 1)) - 0.5, Named: true}
	stride := 1
	if len(names) > most {
		stride = int(Range{Hi: float64(len(names)), Whole: true}.Step(float64(most)))
	}
	for i := 0; i < len(names); i += stride {
		s.tick(float64(i), names[i])
	}
	return s
}

// Counting reports whether names are whole numbers in equal steps, such as 0, 5, 10.
// A reader can then work out those that an axis does not show.
func Counting(names []string) bool {
	numbers := make([]int, len(names))
	for i, name := range names {
		n, err := strconv.Atoi(name)
		if err != nil || i > 1 && n-numbers[i-1] != numbers[1]-numbers[0] {
			return false
		}
		numbers[i] = n
	}
	return true
}

// TickLabel writes a round number in full, or as a multiple of a power of ten.
func TickLabel(x float64, scientific bool) string {
	sign := ""
	if x < 0 {
		sign, x = "−", -x
	}
	if !scientific || x == 0 {
		whole, fraction, _ := strings.Cut(strconv.FormatFloat(x, 'f', -1, 64), ".")
		if x >= 1000 {
			whole = phrase.Commas(int64(x))
		}
		return sign + strings.TrimSuffix(whole+"."+fraction, ".")
	}
	digits, exponent, _ := strings.Cut(strconv.FormatFloat(x, 'e', -1, 64), "e")
	e, _ := strconv.Atoi(exponent)
	if digits == "1" {
		return sign + "10" + words.Raised(e)
	}
	return fmt.Sprintf("%s%s×10%s", sign, digits, words.Raised(e))
}

// Roughly writes x with three significant digits, but keeps all the digits of a whole part.
func Roughly(x float64) string {
	if size := math.Abs(x); size >= 100 && size < 1e9 {
		return TickLabel(math.Round(x), false)
	}
	return strings.Replace(fmt.Sprintf("%.3g", x), "-", "−", 1)
}
