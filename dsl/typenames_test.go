package dsl_test

import "testing"

func TestAMessageTypeThatDoesNotExistIsRefused(t *testing.T) {
	d := newDesk(t, `
type Ping struct{}
type Pong struct{}
type Pinger struct{}
func (Pinger) Start(c *sim.Ctx) {
	type Bye struct{}
	c.Broadcast(Ping{})
}
func (Pinger) Receive(*sim.Ctx, int, any) {}
func pinger() sim.Node { return Pinger{} }
run := sim.Complete(2).Run(pinger)`)
	d.prints(`fmt.Println(run.Count("Ping"), run.Count("Pong"), run.Count("Bye"), `+
		`run.Count("int"), run.Count("[]int"))`,
		"2 0 0 0 0")
	d.prints(`fmt.Println(sim.Ring(1, 2).Until(1).Run(election.LCR).Count("Elected"), "sent")`, "0 sent")
	d.fails(`run.Count("Pang")`, "Panic", `Count("Pang"): no type has that name. Sent: 2 Ping.`)
	d.prints(`fmt.Println(sim.Complete(2).Loss(1, sim.OfType("Pang")).Try(pinger))`,
		`Loss: OfType("Pang"): no type has that name`)
}
