package simt_test

import (
	"fmt"

	"github.com/gophernb/gophernb/stdlib/simt"
)

// A warp reads 32 words. Neighbouring ones come in one transaction.
func Example() {
	x := simt.Global("x", make([]float32, 1024))
	for _, stride := range []int{1, 32} {
		run := simt.Launch(1, 32, func(t *simt.Thread) { t.Load(x, stride*t.ID) })
		fmt.Println("stride", stride, "transactions", run.Transactions())
	}
	// Output:
	// stride 1 transactions 1
	// stride 32 transactions 32
}
