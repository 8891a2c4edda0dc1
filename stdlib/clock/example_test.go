package clock_test

import (
	"fmt"

	"github.com/gophernb/gophernb/stdlib/clock"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// Node 2's clock is 500 ahead. Its request takes 30 and the reply 10, so NTP is wrong by half the difference.
func ExampleNTP() {
	lopsided := sim.Line(2).Clock(2, 500, 0).Delay(sim.Fixed(30), sim.To(1)).Delay(sim.Fixed(10), sim.To(2))
	c := clock.Measure(lopsided.Run(clock.NTP(clock.Options{Rounds: 1}))).Corrections[0]
	fmt.Println("error", c.Error, "of at most", c.Bound)
	// Output: error 10 of at most 20
}

// Node 1 sends a message. Node 2 has an event of its own, and then receives it.
func ExampleVector() {
	var one, two clock.Vector
	sent := one.Tick(1)
	fmt.Println(sent.Compare(two.Tick(2)))
	fmt.Println(sent.Compare(two.Receive(2, sent)))
	// Output:
	// concurrent
	// before
}
