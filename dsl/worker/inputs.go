package worker

import (
	"sync"

	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/param"
)

// Inputs are what the cells' results follow from, besides their source.
type Inputs struct {
	// Params are all that the session has read.
	Params []param.Setting
	// Seeds are those of the last cell.
	Seeds display.Seeds
}

// Inputs returns the inputs of the cells so far. It needs [Options.Watch].
func (c *Client) Inputs() Inputs { return c.help(request{Op: opInputs}).Inputs }

// watchCell has the cell that is about to run keep its seeds, and mark the first time that it measures.
func (s *server) watchCell() {
	display.TakeSeeds()
	// Once also holds back other goroutines until the mark has arrived.
	s.markMeasured.Store(new(sync.OnceFunc(func() { s.deliver(display.Output{Mark: display.MeasuredRest}) })))
}

func takeInputs() Inputs { return Inputs{param.InUse(), display.TakeSeeds()} }
