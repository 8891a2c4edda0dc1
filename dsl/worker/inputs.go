package worker

import (
	"sync"

	"github.com/gophernb/gophernb/dsl/notice"
	"github.com/gophernb/gophernb/dsl/rt"
	"github.com/gophernb/gophernb/internal/hosting"
	"github.com/gophernb/gophernb/internal/origin"
	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/param"
)

// Inputs are what the cells' results follow from, besides their source.
type Inputs struct {
	// Params are all that the session has read.
	Params []param.Setting
	// Seeds are those of the last cell.
	Seeds origin.Seeds
	// Sources are all that the session has used.
	Sources origin.Sources
}

// Inputs returns the inputs of the cells so far. It needs [Options.Watch].
func (c *Client) Inputs() Inputs { return c.help(request{Op: opInputs}).Inputs }

// A watcher follows what the cells of a worker depend on, and which of their outputs they mark as measurements.
type watcher struct {
	mu sync.Mutex
	// sent holds the marks that the client has had for the running cell. It is nil if the client wants no marks.
	sent    map[sentMark]bool
	sources origin.Sources
	warned  origin.Sources
}

type sentMark struct {
	mark hosting.Mark
	text string
	late int // Not 0 if the sender is a goroutine of an earlier cell, which gets the mark.
}

// beginCell is called before each cell of a client that has asked for [Options.Watch].
func (w *watcher) beginCell() {
	origin.TakeSeeds()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.sent = map[sentMark]bool{}
}

// mark delivers a mark, unless it says nothing new. Other goroutines that send the same mark wait until it has arrived.
func (w *watcher) mark(o display.Output, deliver func(display.Output)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	key := sentMark{o.Mark, o.Bundle[display.Text], rt.Current().Group().CellRun.Late()}
	if w.sent == nil || w.sent[key] {
		return
	}
	if o.Mark != hosting.MarkText { // Each mark of a text covers one more place.
		w.sent[key] = true
	}
	deliver(o)
}

// endCell warns if the cell had a seed that does not fix its result. It does so once for each source.
// Unseeded random numbers count wherever they were drawn.
// The clock counts only inside a simulation, because cells often time a whole run.
func (w *watcher) endCell() {
	used, inSimulation := origin.TakeSources()
	w.mu.Lock()
	w.sources |= used
	unfixed := (w.sources&origin.Random | inSimulation) &^ w.warned
	if used&origin.Seed == 0 {
		unfixed = 0
	}
	w.warned |= unfixed
	w.mu.Unlock()
	if now := unfixed & used; now != 0 {
		notice.Send("warning: the seed does not fix this run, because the cell also drew from " + now.String())
	}
	if earlier := unfixed &^ used; earlier != 0 {
		notice.Send("warning: the seed may not fix this run, because an earlier cell drew from " + earlier.String())
	}
}

func (w *watcher) inputs() Inputs {
	w.mu.Lock()
	defer w.mu.Unlock()
	return Inputs{param.InUse(), origin.TakeSeeds(), w.sources}
}
