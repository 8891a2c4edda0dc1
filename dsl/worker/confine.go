package worker

import (
	"io"
	"log"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/gophernb/gophernb/dsl"
	"github.com/gophernb/gophernb/dsl/confine"
	"github.com/gophernb/gophernb/internal/hosting"
	"github.com/gophernb/gophernb/stdlib/display"
)

// startConfined starts a session that grades. What cells print and show goes nowhere, so that it can
// neither fill anything up nor pass for a result.
func (s *server) startConfined(rules confine.Rules, options dsl.Options, memory uint64) error {
	session, err := confine.New(rules, options)
	if err != nil {
		return err
	}
	s.session = session
	runtime.GOMAXPROCS(1)
	debug.SetGCPercent(400)
	hosting.Install(&host{session.Host(), func(display.Output) {}})
	log.SetOutput(io.Discard)
	os.Stdin, os.Stdout, os.Stderr = nil, nil, nil // every method of a nil file fails
	if rules.Open {
		return nil
	}
	os.Clearenv()
	return lockDown(memory)
}
