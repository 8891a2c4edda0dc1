package mutex

import (
	"fmt"

	"github.com/gophernb/gophernb/stdlib/clock"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// Request asks for the lock, in the algorithms that order requests by Lamport stamps.
type Request struct{ Stamp clock.Lamport }

// Reply answers a [Request]. It too has a stamp, so that all that a request causes is stamped later.
type Reply struct{ Stamp clock.Lamport }

// NeedComplete fails the run unless the calling node has a link to each other node.
func NeedComplete(c *sim.Ctx) {
	if links := len(c.Neighbors()); links < c.N()-1 {
		panic(fmt.Errorf("the algorithm needs a complete graph, but the node has links to %d of the %d others",
			links, c.N()-1))
	}
}
