package simt

import (
	"github.com/gophernb/gophernb/internal/hosting"
	"github.com/gophernb/gophernb/stdlib/simt/internal/callers"
)

// A site is a chain of calls that leads to an instruction: the model's program counter. It tells the two sides of Go's own if apart.
type site uint32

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
	stack := callers.Hash() ^ hosting.Current().InterpretedCalls()
	recent := &s.recent[stack%uint64(len(s.recent))]
	if recent.stack != stack {
		recent.stack, recent.site = stack, s.find(stack)
	}
	return recent.site
}

func (s *sites) find(stack uint64) site {
	number, ok := s.byStack[stack]
	if ok {
		return number
	}
	place := hosting.Current().SourcePlace(stack)
	number, ok = s.byPlace[place]
	if !ok {
		number = site(len(s.visits))
		s.byPlace[place], s.visits = number, append(s.visits, 0)
	}
	s.byStack[stack] = number
	return number
}
