package worker

import (
	"slices"
	"sync"

	"github.com/gophernb/gophernb/dsl/cellrun"
)

// A router passes on a worker's text with the cell that each part belongs to. Package cellrun explains the marks.
type router struct {
	mu        sync.Mutex
	splitters [len(streams)]cellrun.Splitter
}

func (r *router) connect(out *output) {
	for i, stream := range streams {
		r.splitters[i].Emit = func(cell int, text []byte) { out.write(source{cell, stream}, text) }
	}
}

func (r *router) write(stream string, text []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.splitters[slices.Index(streams[:], stream)].Split(text)
}

func (r *router) flush() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i := range r.splitters {
		r.splitters[i].Flush()
	}
}
