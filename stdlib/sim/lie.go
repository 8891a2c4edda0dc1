package sim

import (
	"fmt"
	"slices"

	"github.com/gophernb/gophernb/stdlib/sim/internal/payload"
)

// A Lie is how a Byzantine node treats a message that the protocol has it send. It gets a copy of the message and
// returns what to send in its place, or nil for nothing. It may send further messages through c, which are not passed
// to it again, and should take any randomness from c. It cannot forge the sender.
type Lie func(c *Ctx, to int, msg any) any

// Silent is the [Lie] that sends nothing.
func Silent(*Ctx, int, any) any { return nil }

// Drops withholds each message with chance p. It panics if p is not from 0 to 1.
func Drops(p float64) Lie { return sometimes("Drops", p, Silent) }

// Garbles changes a message with chance p, separately for each receiver: one of the numbers, truth values or strings
// directly inside it, chosen at random, is made a little different. It panics if p is not from 0 to 1.
func Garbles(p float64) Lie {
	return sometimes("Garbles", p, func(c *Ctx, _ int, msg any) any { return payload.Garble(msg, c.Rand) })
}

func sometimes(name string, p float64, lie Lie) Lie {
	if err := checkChance(p); err != nil {
		panic(fmt.Errorf("sim.%s: %w", name, err))
	}
	return func(c *Ctx, to int, msg any) any {
		const steps = 1 << 30
		if float64(c.Rand(steps)) < p*steps {
			return lie(c, to, msg)
		}
		return msg
	}
}

// Alters tells everyone the same lie: each message is replaced by what change makes of it.
func Alters(change func(msg any) any) Lie {
	if change == nil {
		return nil
	}
	return func(_ *Ctx, _ int, msg any) any { return change(msg) }
}

// Equivocates tells the truth to the first half of the node's neighbours, and what change makes of it to the rest.
func Equivocates(change func(msg any) any) Lie {
	if change == nil {
		return nil
	}
	return func(c *Ctx, to int, msg any) any {
		if all := c.Neighbors(); slices.Contains(all[:len(all)/2], to) {
			return msg
		}
		return change(msg)
	}
}
