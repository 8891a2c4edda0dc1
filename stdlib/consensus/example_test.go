package consensus_test

import (
	"fmt"

	"github.com/gophernb/gophernb/stdlib/consensus"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// Five servers and two clients. Two servers crash, and the others carry on.
func Example() {
	raft := consensus.Raft(consensus.Cluster{Servers: 5, Requests: 10, Think: 20})
	run := sim.Complete(7).Crash(1, 50).Crash(2, 100).Until(2000).Run(raft)
	fmt.Println(run.Faults.Crashes, "crashes; error:", consensus.Check(run))
	// Output: 2 crashes; error: <nil>
}
