package plot

import (
	"math"
	"os"
	"path/filepath"
	"testing"
)

// The last bits of a coordinate depend on whether the processor fuses a product with a sum.
func TestTheLastBitsDecideNothing(t *testing.T) {
	for n := -20_000.0; n < 20_000; n++ {
		if x := n / 20; tenth(x-1e-12) != tenth(x+1e-12) || wholePixels(x-1e-12) != wholePixels(x+1e-12) {
			t.Fatalf("%v is rounded both ways", x)
		}
		if step := math.Pow10(-1); !finite(n * step) {
			t.Fatalf("%v times %v is not finite", n, step)
		}
	}
}

func TestSaveNeverWritesIntoTheOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.svg")
	Save(path, Line([]int{1, 2}, []int{1, 2}))
	if err := os.Link(path, path+".old"); err != nil {
		t.Skip(err)
	}
	Save(path, Line([]int{1, 2}, []int{2, 1}))
	was, _ := os.ReadFile(path + ".old")
	if now, _ := os.ReadFile(path); string(was) == string(now) {
		t.Error("a full disk would have cost the old figure")
	}
}
