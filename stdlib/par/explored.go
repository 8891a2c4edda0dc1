package par

import "github.com/gophernb/gophernb/internal/hosting"

// A barrier is one meeting of a team's threads.
type barrier struct {
	team  *team
	phase int64
}

// widest returns the plan of a machine with a core for each chunk, and with the smallest chunks that a schedule allows.
// A search of schedules uses it, because any two iterations that can overlap at all can overlap there.
func widest(s schedule, n int) plan {
	chunk := max(1, s.chunk)
	if s.policy == guided { // Where its chunks begin depends on the machine.
		chunk = 1
	}
	return plan{schedule{static, chunk}, n, ceilDiv(n, chunk)}
}

// explore is deal in a search of schedules, which decides who gets a chunk that is given out on demand.
func (l *loop) explore(search hosting.Scheduler, thread int, run func(lo, hi int)) {
	if first := thread * l.chunk * l.grain; l.chunk*l.grain == 1 {
		search.Name("iteration", first)
	} else if l.grain > 0 {
		search.Name("iterations from", first)
	}
	if l.cursors == nil || l.threads == 1 {
		l.deal(thread, run)
		return
	}
	took := search.Compete(&l.dealer)
	l.deal(thread, func(lo, hi int) {
		took(true)
		run(lo, hi)
		took = search.Compete(&l.dealer)
	})
	took(false)
}
