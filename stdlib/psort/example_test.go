package psort_test

import (
	"fmt"
	"math"

	"github.com/gophernb/gophernb/stdlib/psort"
)

func ExampleSort() {
	x := []float64{2.5, math.Inf(-1), math.NaN(), -1}
	psort.Sort(x)
	fmt.Println(x)
	// Output: [NaN -Inf -1 2.5]
}

func ExampleMergeFunc() {
	words := []string{"pear", "fig", "plum", "yam", "apple"}
	psort.MergeFunc(words, func(a, b string) int { return len(a) - len(b) })
	fmt.Println(words)
	// Output: [fig yam pear plum apple]
}
