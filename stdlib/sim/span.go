package sim

import "fmt"

// A Span is the times from From up to, but not including, To. A To of [Never] leaves it open.
type Span struct{ From, To int }

func (s Span) has(t int) bool { return s.From <= t && t < s.To }

func (s Span) check() error {
	if s.From < 0 || s.To <= s.From {
		return fmt.Errorf("the times need 0 ≤ from < to, but from is %d and to is %d", s.From, s.To)
	}
	return nil
}

// pick returns one of the span's times at random.
func (s Span) pick(r *stream) int { return s.From + r.below(s.To-s.From) }
