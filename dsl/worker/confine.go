package worker

import (
	"io"
	"log"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/gophernb/gophernb/dsl"
	"github.com/gophernb/gophernb/stdlib/display"
)

// confine turns the session into one that grades. What cells print and show goes nowhere, so that it can
// neither fill anything up nor pass for a result.
func (s *server) confine(rules dsl.Confinement, memory uint64) error {
	s.session = s.session.(*dsl.Session).Confine(rules)
	runtime.GOMAXPROCS(1)
	debug.SetGCPercent(400)
	display.SetSink(func(display.Output) {})
	log.SetOutput(io.Discard)
	os.Stdin, os.Stdout, os.Stderr = nil, nil, nil // every method of a nil file fails
	if rules.Open {
		return nil
	}
	os.Clearenv()
	return lockDown(memory)
}
