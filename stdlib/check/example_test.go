package check_test

import (
	"fmt"

	"github.com/gophernb/gophernb/stdlib/check"
	"github.com/gophernb/gophernb/stdlib/election"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// LCR elects one leader on every schedule. If one message may be lost, it need not end.
func Example() {
	ring := sim.Ring(3, 1, 2)
	fmt.Println(check.Explore(ring, election.LCR, check.AtMostOne("leader"), check.Termination()).Verdict)
	fmt.Println(check.Explore(ring, election.LCR, check.Termination(), check.Losses(1)).Verdict)
	// Output:
	// holds
	// violated
}
