package rt

import (
	"slices"

	"github.com/gophernb/gophernb/stdlib/interrupt"
)

// maxCarries is how many stacks a traceback joins.
const maxCarries = 64

// Carry serves interrupt.Try. It takes a value that the calling deferred function has recovered, and returns a
// function that panics with it on any goroutine. The traceback has the calls inside Try, and then that goroutine's.
func Carry(value any) (raise func()) {
	catcher := Current()
	if _, stops := value.(interrupt.Signal); stops {
		if catcher.Stopped() {
			catcher.noteStop("")
		}
		return func() {
			Poll()
			panic(value)
		}
	}
	p, group := catcher.Caught(value), catcher.group
	group.carried.CompareAndSwap(nil, p)
	return func() {
		group.carried.Store(nil)
		g, trace := Current(), *p.Trace
		if len(trace.earlier) < maxCarries {
			trace = *g.trace()
			trace.earlier = append(slices.Clip(p.Trace.earlier), p.Trace)
		} else {
			trace.Cut = true
		}
		g.Rethrow(&Panic{Value: value, Trace: &trace})
	}
}
