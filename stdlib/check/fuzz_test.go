package check_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gophernb/gophernb/stdlib/check"
	"github.com/gophernb/gophernb/stdlib/election"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// A schedule is refused, or leads to a verdict that the report's own schedule repeats. One schedule proves nothing.
func FuzzReplay(f *testing.F) {
	replay := func(options ...check.Option) *check.Report {
		options = append(options, check.Termination(), check.Losses(1), check.Crashes(1))
		return check.Explore(sim.Ring(2, 1, 3), election.LCR, options...)
	}
	f.Add(replay().Schedule)
	f.Add("start 2>1 1>3 3>2")
	f.Fuzz(func(t *testing.T, schedule string) {
		defer func() {
			if refusal := recover(); refusal != nil && !strings.HasPrefix(fmt.Sprint(refusal), "check: ") {
				t.Errorf("%q: %v", schedule, refusal)
			}
		}()
		r := replay(check.Replay(schedule))
		doesNotRepeat := r.Verdict == check.Violated && replay(check.Replay(r.Schedule)).Reason != r.Reason
		if r.Verdict == check.Holds || doesNotRepeat {
			t.Errorf("%q gives %v", schedule, r)
		}
	})
}
