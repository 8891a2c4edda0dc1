package consensus

import (
	"slices"

	"github.com/gophernb/gophernb/stdlib/sim"
)

// TwoFaced returns a lie for servers of [PBFT]. The liar tells the truth to all but the dupes. To them it says,
// properly signed, that each number goes to a no-op. Liars that have the same dupes back each other up.
func TwoFaced(dupes ...int) sim.Lie {
	dupes = slices.Clone(dupes)
	return func(c *sim.Ctx, to int, msg any) any {
		if !slices.Contains(dupes, to) {
			return msg
		}
		switch m := msg.(type) {
		case PrePrepare:
			m.Request = Request{}
			return m
		case Prepare:
			m.Request = Command{}.Digest()
			return Prepare{m.Claim, Sign(c, m.Digest())}
		case Commit:
			m.Request = Command{}.Digest()
			return m
		}
		return msg
	}
}

// WrongResults is the lie that adds 1 to the result in every [Reply].
func WrongResults(_ *sim.Ctx, _ int, msg any) any {
	if m, ok := msg.(Reply); ok {
		m.Result++
		return m
	}
	return msg
}
