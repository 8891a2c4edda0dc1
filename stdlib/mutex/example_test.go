package mutex_test

import (
	"fmt"

	"github.com/gophernb/gophernb/stdlib/mutex"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// Each of five nodes enters ten times, for 2(N-1) messages each time.
func Example() {
	run := mutex.Busy(10).Run(sim.Complete(5), mutex.RicartAgrawala)
	cost := mutex.Measure(run)
	fmt.Println(cost.Entries, cost.PerEntry(), mutex.Check(run))
	// Output: 50 8 <nil>
}
