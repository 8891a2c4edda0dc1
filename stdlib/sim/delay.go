package sim

import (
	"errors"
	"fmt"
	"math"
)

// A Delay is a distribution of lengths of time, all at least 1.
// A mistake in its parameters is reported by the scenario that uses it.
type Delay struct {
	draw    func(*stream) int
	typical int // most draws are at most this
	err     error
}

func (d Delay) check() error {
	if d.draw == nil && d.err == nil {
		return errors.New("the Delay is empty; make one with sim.Fixed, sim.Uniform or the like")
	}
	return d.err
}

// Fixed is always d.
func Fixed(d int) Delay {
	if d < 1 {
		return Delay{err: fmt.Errorf("sim.Fixed(%d): the delay must be at least 1", d)}
	}
	return Delay{draw: func(*stream) int { return d }, typical: d}
}

// Uniform is any number from min to max, both included, with equal chance.
func Uniform(min, max int) Delay {
	if min < 1 || max < min {
		return Delay{err: fmt.Errorf("sim.Uniform(%d, %d): delays need 1 ≤ min ≤ max", min, max)}
	}
	return Delay{draw: func(r *stream) int { return min + r.below(max-min+1) }, typical: max}
}

// Exponential is min plus a wait with no memory, such that the whole has the given mean.
func Exponential(min int, mean float64) Delay {
	if min < 1 || !(mean > float64(min) && mean < Never) {
		return Delay{err: fmt.Errorf("sim.Exponential(%d, %v): delays need 1 ≤ min < mean", min, mean)}
	}
	// With this rate the mean is exact although the wait is rounded down.
	rate := math.Log1p(1 / (mean - float64(min)))
	draw := func(r *stream) int { return later(min, ticks(-math.Log(r.fraction())/rate)) }
	return Delay{draw: draw, typical: ticks(8 * mean)}
}

// Normal is a bell curve, rounded. What falls below 1 counts as 1.
func Normal(mean, deviation float64) Delay {
	if !(mean >= 1 && mean < Never && deviation >= 0 && deviation < Never) {
		const format = "sim.Normal(%v, %v): the mean must be at least 1, and the deviation at least 0"
		return Delay{err: fmt.Errorf(format, mean, deviation)}
	}
	draw := func(r *stream) int {
		z := math.Sqrt(-2*math.Log(r.fraction())) * math.Cos(2*math.Pi*r.fraction())
		return max(1, ticks(math.Round(mean+float64(deviation*z))))
	}
	return Delay{draw: draw, typical: ticks(mean + 4*deviation)}
}

// Pareto has a heavy tail: a delay is at least k·min with chance k^-shape. With a shape of 1 or less it has no mean.
func Pareto(min int, shape float64) Delay {
	if min < 1 || !(shape > 0) {
		return Delay{err: fmt.Errorf("sim.Pareto(%d, %v): min must be at least 1, and the shape above 0", min, shape)}
	}
	draw := func(r *stream) int { return max(min, ticks(float64(min)*math.Pow(r.fraction(), -1/shape))) }
	return Delay{draw: draw, typical: ticks(32 * float64(min))}
}

// ticks rounds down to a length of time, from 0 to Never.
func ticks(x float64) int {
	if x >= Never {
		return Never
	}
	return int(max(0, x))
}
