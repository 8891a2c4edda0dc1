package par_test

import (
	"fmt"

	"github.com/gophernb/gophernb/stdlib/par"
)

func Example() {
	squares := make([]int, 8)
	par.For(len(squares), func(i int) { squares[i] = i * i }, par.Dynamic(2))
	fmt.Println(squares)
	// Output: [0 1 4 9 16 25 36 49]
}

// A serial step and then eight equal ones, replayed on four workers.
func ExampleRecord() {
	w := par.Record(func() {
		par.Cost(20)
		par.For(8, func(int) { par.Cost(10) })
	})
	fmt.Println(w.Work(), w.Span(), w.Replay(4).Speedup())
	// Output: 100 30 2.5
}
