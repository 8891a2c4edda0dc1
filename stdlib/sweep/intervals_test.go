package sweep

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestStudentTIsThatOfTheTables(t *testing.T) {
	for freedom, want := range map[int]float64{1: 12.706, 2: 4.303, 9: 2.262, 30: 2.042, 120: 1.98, MaxRuns: 1.96} {
		if got := studentT(freedom); got != want {
			t.Errorf("with %d degrees of freedom t is %v, want %v", freedom, got, want)
		}
	}
}

func TestIntervalsHoldTheTrueMean19TimesIn20(t *testing.T) {
	means := make([]float64, 2000)
	for i := range means {
		means[i] = float64(i)
	}
	results := Vary("mean", means...).Seeds(4).Trial("normal", func(mean float64, seed int) map[string]float64 {
		return map[string]float64{"x": mean + rand.New(rand.NewPCG(uint64(mean), uint64(seed))).NormFloat64()}
	}).Run().Intervals()
	held, band := 0.0, results.Chart().Series[0]
	for i, p := range results.Points("normal") {
		if math.Abs(p.Mean-p.X) <= p.Margin {
			held++
		}
		if band.Low[i] != p.Mean-p.Margin || band.High[i] != p.Mean+p.Margin {
			t.Fatalf("the band at %v is from %v to %v", p, band.Low[i], band.High[i])
		}
	}
	if share := held / float64(len(means)); math.Abs(share-0.95) > 0.015 {
		t.Errorf("%v of the intervals hold the mean", share)
	}
	if !strings.Contains(results.CSV(), "mean,± (95%),min") {
		t.Errorf("the table starts %.100s", results.CSV())
	}
}
