package scale

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

// A plain product gives 0.30000000000000004 for 3 × 0.1, which would be printed on the axis.
func TestAMultipleIsTheDecimalThatItStandsFor(t *testing.T) {
	for exponent := -6; exponent <= 6; exponent++ {
		for k := -2000; k <= 2000; k++ {
			want, _ := strconv.ParseFloat(fmt.Sprintf("%de%d", k, exponent), 64)
			if got := Multiple(float64(k), math.Pow10(exponent)); got != want {
				t.Fatalf("%d times 1e%d is %v, want %v", k, exponent, got, want)
			}
		}
	}
	if got := Multiple(20, 1e308); got != math.MaxFloat64 {
		t.Errorf("a multiple that overflows is %v", got)
	}
}

func TestTicksLieWhereTheirLabelsSay(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 500 {
		values := EmptyRange()
		values.Add(math.Exp(r.Float64()*16 - 6))
		values.Add(values.Lo * (1 + math.Exp(r.Float64()*12-8)))
		for _, s := range []Scale{Linear(values, 8), Logarithmic(values, 8)} {
			labels := 0
			for _, tick := range s.Ticks {
				x, err := strconv.ParseFloat(strings.ReplaceAll(tick.Label, ",", ""), 64)
				if err == nil && math.Abs(s.Share(x)-tick.Value) > 1e-6 {
					t.Fatalf("%v: the tick %q is at %v, not %v", values, tick.Label, tick.Value, s.Share(x))
				}
				if tick.Label != "" {
					labels++
				}
			}
			if labels < 2 || labels > 12 || s.Share(values.Lo) < 0 || s.Share(values.Hi) > 1 {
				t.Fatalf("%v: %+v", values, s)
			}
		}
	}
}

func TestCounting(t *testing.T) {
	for names, want := range map[string]bool{"0 5 10 15": true, "3 2 1": true, "1 2 4": false, "1 2 x": false} {
		if Counting(strings.Fields(names)) != want {
			t.Errorf("Counting(%s) is not %v", names, want)
		}
	}
}
