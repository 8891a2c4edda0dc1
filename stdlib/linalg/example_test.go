package linalg_test

import (
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/gophernb/gophernb/stdlib/linalg"
)

func Example() {
	a := mat.NewDense(2, 2, []float64{0, 2, 1, 3})
	fmt.Println(linalg.Mul(a, a.T()).RawMatrix().Data)
	fmt.Println(linalg.Solve(a, []float64{4, 7}))
	// Output:
	// [4 6 6 10]
	// [1 2] <nil>
}

func ExampleCG() {
	plate := linalg.Poisson(2)
	solution, err := linalg.CG(plate, []float64{2, 2, 2, 2})
	fmt.Printf("%.3f %v\n", solution.X, err)
	// Output: [1.000 1.000 1.000 1.000] <nil>
}
