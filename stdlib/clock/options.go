package clock

import (
	"cmp"

	"github.com/gophernb/gophernb/stdlib/sim"
)

// Server is the id of the node that has the time in [Cristian] and [NTP], and of the master in [Berkeley].
const Server = 1

// Options are the settings of the three algorithms. Times are by the nodes' hardware clocks.
type Options struct {
	// Rounds is how often the clocks are synchronised, 10 by default, and Period how far apart, 1,000 by default.
	// The first round is at the start.
	Rounds, Period int
	// Slew is that of each [Clock]. With Step, clocks jump instead.
	Slew float64
	Step bool
	// MinRequest and MinReply, for Cristian, are the least latencies to the server and back.
	MinRequest, MinReply int
	// Hold, for NTP, is how long a server takes to reply.
	Hold int
	// Tolerance, for Berkeley, is how far from the median a clock may be and still count in the mean.
	// By default all clocks count.
	Tolerance int
}

// Complete returns the options with the defaults filled in. It panics if one is out of range.
func (o Options) Complete() Options {
	names := [...]string{"Rounds", "Period", "MinRequest", "MinReply", "Hold", "Tolerance"}
	for i, value := range [...]int{o.Rounds, o.Period, o.MinRequest, o.MinReply, o.Hold, o.Tolerance} {
		if value < 0 {
			fail("%s is %d, and must not be negative", names[i], value)
		}
	}
	checkSlew(o.Slew)
	o.Rounds, o.Period = cmp.Or(o.Rounds, 10), cmp.Or(o.Period, 1000)
	return o
}

// Correct sets or steps a clock, as the options say.
func (o *Options) Correct(c *sim.Ctx, k *Clock, time, bound float64) {
	k.Slew = o.Slew
	k.correct(c, time, bound, o.Step)
}

// NextRound counts a round as begun, and sets the timer for the next one, if any.
func (o *Options) NextRound(c *sim.Ctx) {
	o.Rounds--
	if o.Rounds > 0 {
		c.After(o.Period, Round{})
	}
}

// Round is the timer that begins a round.
type Round struct{}

func (Round) String() string { return "" }
