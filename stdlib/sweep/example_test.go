package sweep_test

import (
	"fmt"

	"github.com/gophernb/gophernb/stdlib/election"
	"github.com/gophernb/gophernb/stdlib/sim"
	"github.com/gophernb/gophernb/stdlib/sweep"
)

func Example() {
	results := sweep.Over(sweep.Doubling(8, 256)).On(sim.DescendingRing).Compare(election.LCR, election.TimeSlice)
	for _, name := range results.Names() {
		fmt.Println(name, results.Growth(name))
	}
	// Output:
	// LCR n²
	// TimeSlice n
}
