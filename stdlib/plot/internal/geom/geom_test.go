package geom

import (
	"math"
	"testing"
)

// The last bits of a coordinate depend on whether the processor fuses a multiplication with an addition.
func TestTheLastBitsDecideNothing(t *testing.T) {
	for n := -20_000.0; n < 20_000; n++ {
		x := n / 20
		if Tenth(x-1e-12) != Tenth(x+1e-12) || WholePixels(x-1e-12) != WholePixels(x+1e-12) {
			t.Fatalf("%v is rounded both ways", x)
		}
		if want := math.Round(n/2) / 10; Tenth(x) != want {
			t.Fatalf("Tenth(%v) = %v, want %v", x, Tenth(x), want)
		}
	}
	if math.Signbit(Tenth(-0.01)) {
		t.Error("Tenth gives -0")
	}
}

func TestCloseReturnsToTheLastMove(t *testing.T) {
	path := append(Polygon(Pt(0, 0), Pt(5, 0), Pt(0, 5)), Polygon(Pt(7, 8), Pt(9, 9), Pt(7, 9))...)
	if got := path.LineBy(1, 1).Close().End(); got != Pt(7, 8) {
		t.Errorf("the pen is at %v", got)
	}
}
