package sim_test

import (
	"fmt"

	"github.com/gophernb/gophernb/stdlib/sim"
)

type (
	Probe   struct{ id int }
	Elected struct{ id int }
	Mine    struct{}
)

func (*Mine) Start(c *sim.Ctx) { c.Send(c.Next(), Probe{c.ID()}) }

func (*Mine) Receive(c *sim.Ctx, from int, msg any) {
	switch m := msg.(type) {
	case Probe:
		if m.id > c.ID() {
			c.Send(c.Next(), m)
		} else if m.id == c.ID() {
			c.SetState("leader")
			c.Send(c.Next(), Elected(m))
		}
	case Elected:
		c.Decide(m.id)
		if m.id != c.ID() {
			c.Send(c.Next(), m)
		}
	}
}

func Example() {
	run := sim.Ring(5, 4, 3, 2, 1).Run(func() sim.Node { return &Mine{} })
	fmt.Println(run.Count("Probe"), run.Count("Elected"), run.Messages, run.Time, run.Decision(2))
	fmt.Println(run)
	// Output:
	// 15 5 20 10 5
	// Mine on a ring of 5 nodes: 20 messages, done at time 10. Sent: 15 Probe, 5 Elected. All nodes decided 5.
}
