package export

import (
	"runtime"

	"golang.org/x/sync/errgroup"
)

// Pieces are a document's text, in order. They are copied once, at the end, and the costly ones are made on all cores.
type pieces struct {
	list   []*string
	makers *errgroup.Group
}

func newPieces() *pieces {
	p := &pieces{makers: new(errgroup.Group)}
	p.makers.SetLimit(runtime.GOMAXPROCS(0))
	return p
}

func (p *pieces) add(texts ...string) {
	for i := range texts {
		p.list = append(p.list, &texts[i])
	}
}

// reserve adds a piece for the caller to fill in.
func (p *pieces) reserve() *string {
	p.add("")
	return p.list[len(p.list)-1]
}

// later adds the text that f makes in another goroutine.
func (p *pieces) later(f func() string) {
	piece := p.reserve()
	p.makers.Go(func() error {
		*piece = f()
		return nil
	})
}

func (p *pieces) bytes() []byte {
	_ = p.makers.Wait() // None fails.
	size := 0
	for _, piece := range p.list {
		size += len(*piece)
	}
	all := make([]byte, 0, size)
	for _, piece := range p.list {
		all = append(all, *piece...)
	}
	return all
}
