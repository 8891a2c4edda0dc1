package pipeline_test

import (
	"fmt"

	"github.com/gophernb/gophernb/stdlib/pipeline"
)

// The second instruction needs the result of the first. Without forwarding, it stalls for two cycles.
func Example() {
	pair := pipeline.MustAssemble(`
		add t0, a0, a1
		sub t1, t0, a2
	`)
	fmt.Println(pair.Run(pipeline.CPU{}).Cycles, pair.Run(pipeline.CPU{NoForwarding: true}).Cycles)
	// Output: 6 8
}
