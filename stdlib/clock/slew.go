package clock

import (
	"cmp"
	"fmt"
	"math"

	"github.com/gophernb/gophernb/stdlib/sim"
)

// DefaultSlew is the Slew of a [Clock] that sets none. It is far more than a real clock's, so that charts show it.
const DefaultSlew = 0.1

// A Clock is a node's hardware clock, [sim.Ctx.Clock], plus a correction. Its zero value is not corrected yet.
// It records each correction in the run, which is how [Measure] follows it, so a node should have only one.
type Clock struct {
	// Slew is the share by which the clock runs fast or slow while it is being corrected: above 0 and below 1.
	Slew float64

	since      int     // the hardware's reading at the last Set or Step
	from, goal float64 // the correction then, and the one that it moves to
}

// Read returns the time. Unless [Clock.Step] is used, it never goes back.
func (k *Clock) Read(c *sim.Ctx) float64 {
	now := c.Clock()
	return float64(now) + k.correction(now)
}

// Target returns what the clock would read if it had finished slewing: the node's best idea of the time.
func (k *Clock) Target(c *sim.Ctx) float64 { return float64(c.Clock()) + k.goal }

func (k *Clock) correction(hardware int) float64 {
	// The conversion keeps the product from being fused into the sum, which would vary by machine.
	moved := float64(cmp.Or(k.Slew, DefaultSlew) * float64(max(0, hardware-k.since)))
	switch {
	case k.goal > k.from+moved:
		return k.from + moved
	case k.goal < k.from-moved:
		return k.from - moved
	}
	return k.goal
}

// Set says that it is now the given time, give or take bound. The clock gets there by slewing: it runs a little fast or
// slow until it has made up the difference. Pass [Unbounded] if the error is unknown.
func (k *Clock) Set(c *sim.Ctx, time, bound float64) { k.correct(c, time, bound, false) }

// Step is like [Clock.Set], but the clock jumps at once, even backwards.
func (k *Clock) Step(c *sim.Ctx, time, bound float64) { k.correct(c, time, bound, true) }

// Unbounded is the bound of a correction that claims nothing about the true time.
const Unbounded = math.MaxFloat64

func (k *Clock) correct(c *sim.Ctx, time, bound float64, jump bool) {
	if math.IsNaN(time-time) || math.IsNaN(bound) {
		fail("a Clock cannot be set to %v, give or take %v", time, bound)
	}
	checkSlew(k.Slew)
	now := c.Clock()
	k.since, k.from, k.goal = now, k.correction(now), time-float64(now)
	by := k.goal - k.from
	if jump {
		k.from = k.goal
	}
	c.Record(setting{*k, by, bound})
}

func checkSlew(slew float64) {
	if !(slew >= 0 && slew < 1) {
		fail("Slew is %v, and must be above 0 and below 1", slew)
	}
}

// A setting records a Clock as a correction left it.
type setting struct {
	clock     Clock
	by, bound float64
}

func (s setting) String() string { return fmt.Sprintf("clock %+.1f", s.by) }
