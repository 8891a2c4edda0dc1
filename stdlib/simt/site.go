package simt

import (
	"github.com/gophernb/gophernb/internal/hosting"
	"github.com/gophernb/gophernb/stdlib/simt/internal/callers"
)

// A site is a chain of calls that leads to an instruction. It is the model's program counter,
// and tells the two sides of a Go if statement apart.
type site uint32

// sites numbers the sites of a launch.
type sites struct {
	// Several stacks may stand for one place in the source, as when a cell's function is compiled during the launch.
	byStack, byPlace map[uint64]site
	recent           [64]struct { // a cache of byStack
		stack uint64
		site  site
	}
	// visits has, for each site, the number of the last stretch in which it was met.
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
