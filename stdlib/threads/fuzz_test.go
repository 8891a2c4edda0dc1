package threads

import (
	"fmt"
	"strings"
	"testing"
)

// A schedule is refused, or leads to a verdict that the result's own schedule repeats.
func FuzzReplay(f *testing.F) {
	for _, seed := range []string{"1 2 1 2", "races spurious=1 1 1 1:1 2", "1 2 3", "0 -1:9"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, schedule string) {
		for _, program := range []func(*Program){philosophers(3, false), handOver(2, once), counter(2, 1, spelledOut)} {
			var r *Result
			if refusal := panicOf(func() { r = Replay(program, schedule) }); refusal != nil {
				if !strings.HasPrefix(fmt.Sprint(refusal), "threads: ") {
					t.Errorf("%q: %v", schedule, refusal)
				}
			} else if r.Verdict == Violated {
				if again := Replay(program, r.Schedule); again.Verdict != Violated || again.Schedule != r.Schedule {
					t.Errorf("%q gives %v, and that %v", schedule, r, again)
				}
			}
		}
	})
}
