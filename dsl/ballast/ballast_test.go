package ballast

import (
	"testing"
	"time"

	"github.com/gophernb/gophernb/dsl/rt"
)

// A cell's runtime.NumGoroutine must not depend on whether the timer of [Tend] has just fired.
func TestCellsDoNotSeeOurTimers(t *testing.T) {
	before := rt.CountGoroutines()
	fired := make(chan struct{})
	time.AfterFunc(0, func() {
		close(fired)
		<-t.Context().Done()
	})
	<-fired
	if during := rt.CountGoroutines(); during != before {
		t.Errorf("a cell counts %d goroutines while the timer's function runs, and %d before", during, before)
	}
}
