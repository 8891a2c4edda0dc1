package mutex_test

import (
	"strings"
	"testing"

	"github.com/gophernb/gophernb/stdlib/mutex"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// A darter asks nobody, and is out again before any other handler can run.
type darter struct{}

func (darter) Start(c *sim.Ctx) {
	c.SetState(mutex.Wanted)
	c.SetState(mutex.Held)
	c.SetState(mutex.Released)
}

func (darter) Receive(*sim.Ctx, int, any) {}

func TestStaysThatCannotOverlapShowNoSafety(t *testing.T) {
	run := sim.Complete(4).Run(func() sim.Node { return darter{} })
	for _, err := range []error{mutex.Check(run), mutex.CheckSafety(run)} {
		if err == nil || !strings.Contains(err.Error(), "no safety to check") {
			t.Errorf("got %v", err)
		}
	}
}
