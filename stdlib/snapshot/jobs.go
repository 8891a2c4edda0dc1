package snapshot

import (
	"fmt"

	"github.com/gophernb/gophernb/stdlib/sim"
)

// Jobs is a protocol whose end no node can see. Node 1 starts with a job of the given size. A node works on a job for
// 1 to 4 time units, which makes the job one smaller. It then splits the rest in two at random, and sends each part
// to a random neighbour.
func Jobs(size int) sim.Protocol {
	if size < 1 {
		panic(fmt.Errorf("snapshot: Jobs(%d): the size must be at least 1", size))
	}
	return func() sim.Node { return &JobsNode{first: size} }
}

// A Job is work. As a timer's value, it is being worked on.
type Job struct{ Size int }

// A JobsNode runs [Jobs].
type JobsNode struct {
	// Done counts the jobs that the node has finished.
	Done  int
	first int
}

func (n *JobsNode) String() string { return fmt.Sprintf("%d done", n.Done) }

// Start gives node 1 the first job.
func (n *JobsNode) Start(c *sim.Ctx) {
	if c.ID() == 1 {
		c.After(1+c.Rand(4), Job{n.first})
	}
}

// Receive begins a job, or ends one.
func (n *JobsNode) Receive(c *sim.Ctx, from int, msg any) {
	if from != c.ID() {
		c.After(1+c.Rand(4), msg)
		return
	}
	n.Done++
	rest := msg.(Job).Size - 1
	part := c.Rand(rest + 1)
	for _, size := range []int{part, rest - part} {
		if size > 0 {
			c.Send(c.RandomNeighbor(), Job{size})
		}
	}
}
