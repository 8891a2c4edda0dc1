package simt

import (
	"sync/atomic"

	"github.com/gophernb/gophernb/stdlib/simt/internal/callers"
)

// A site is a chain of calls that leads to an instruction: the model's program counter. It tells the two sides of Go's own if apart.
type site uint32

type interpreter struct{ state, place func() uint64 }

var host atomic.Pointer[interpreter]

// SetInterpreter is for a host that interprets kernels. State hashes, quickly, what return addresses do not say about the calls
// under way. Place hashes their positions in the source, which stay the same when the host compiles a kernel in mid-launch.
func SetInterpreter(state, place func() uint64) { host.Store(&interpreter{state, place}) }

// sites numbers those of a launch.
type sites struct {
	byStack, byPlace map[uint64]site
	recent           [64]struct { // spares most looks at byStack
		stack uint64
		site  site
	}
	// visits has, for each site, the last stretch between barriers in which it was met.
	visits    []int
	stretches int
}

// here returns the caller's site.
func (s *sites) here() site {
	stack, h := callers.Hash(), host.Load()
	if h != nil {
		stack ^= h.state()
	}
	recent := &s.recent[stack%uint64(len(s.recent))]
	if recent.stack != stack {
		recent.stack, recent.site = stack, s.find(stack, h)
	}
	return recent.site
}

func (s *sites) find(stack uint64, h *interpreter) site {
	number, ok := s.byStack[stack]
	if ok {
		return number
	}
	place := stack
	if h != nil {
		place = h.place()
	}
	if number, ok = s.byPlace[place]; !ok {
		number = site(len(s.visits))
		s.byPlace[place], s.visits = number, append(s.visits, 0)
	}
	s.byStack[stack] = number
	return number
}
