package par

import "github.com/gophernb/gophernb/stdlib/internal/pool"

// A peak is the costliest step of a piece. A long loop is recorded in pieces of several steps, and a replay spreads
// a piece's cost evenly over them. That would hide a single costly step, which may well be the span.
type peak struct {
	step   int
	cost   float64
	before float64 // the cost of the piece's earlier steps
}

// watchCosts returns a body that also keeps the peak up to date.
// If l is nil or needs no peak, it returns the body as it is, and no peak.
func (l *loopTape) watchCosts(local *pool.Local, body loopBody) (loopBody, *peak) {
	if l == nil || l.tape.timed || body.each == nil || l.steps() <= maxPieces {
		return body, nil
	}
	costliest, each := new(peak), body.each
	return loopBody{each: func(step int) {
		r := recordOf(local)
		before := r.declared
		each(step)
		if cost := r.declared - before; cost > costliest.cost {
			*costliest = peak{step, cost, before}
		}
	}}, costliest
}

// appendPiece appends p to pieces. If the peak costs more than twice the mean of p's other steps, it becomes a piece
// of its own. Afterwards k is ready for the next piece. k may be nil.
func (k *peak) appendPiece(pieces []piece, p piece) []piece {
	if k == nil {
		return append(pieces, p)
	}
	found := *k
	*k = peak{}
	others, rest := float64(p.hi-p.lo-1), p.cost-found.cost
	if p.record != nil || found.cost*others <= 2*rest {
		return append(pieces, p)
	}
	for _, part := range []piece{
		{lo: p.lo, hi: found.step, stretch: stretch{cost: found.before}},
		{lo: found.step, hi: found.step + 1, stretch: stretch{cost: found.cost}},
		{lo: found.step + 1, hi: p.hi, stretch: stretch{cost: max(0, rest-found.before)}},
	} {
		if part.lo < part.hi {
			pieces = append(pieces, part)
		}
	}
	return pieces
}
