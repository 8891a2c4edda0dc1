package bench_test

import (
	"fmt"

	"github.com/gophernb/gophernb/stdlib/bench"
)

func Example() {
	sum := func(n int) (total int) {
		for i := range n {
			total += i
		}
		return total
	}
	results := bench.Of("sum", sum).Sizes(1000, 100_000).Repeats(1).Run()
	for _, p := range results.Points() {
		fmt.Println(p.Name, p.N, p.Seconds > 0)
	}
	// Output:
	// sum 1000 true
	// sum 100000 true
}
