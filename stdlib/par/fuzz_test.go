package par_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gophernb/gophernb/stdlib/par"
)

// A schedule is refused by name, or runs each iteration once.
func FuzzRuntimeSchedule(f *testing.F) {
	for _, seed := range []string{
		"Dynamic, 4", "nonmonotonic:guided", "auto,1", "static,-1",
		"static,999999999999999999", "dynamic,999999999999999999",
	} {
		f.Add(seed, uint8(15))
	}
	f.Fuzz(func(t *testing.T, text string, threads uint8) {
		if strings.Contains(text, "\x00") {
			return
		}
		t.Setenv("OMP_SCHEDULE", text)
		var visits [50]atomic.Int32
		if refusal := panicOf(func() {
			par.For(len(visits), func(i int) { visits[i].Add(1) }, par.Runtime(), par.Threads(int(threads%32)))
		}); refusal != nil {
			if !strings.HasPrefix(fmt.Sprint(refusal), "par: OMP_SCHEDULE is") {
				t.Errorf("%q: %v", text, refusal)
			}
			return
		}
		for i := range visits {
			if n := visits[i].Load(); n != 1 {
				t.Fatalf("with %q, iteration %d ran %d times", text, i, n)
			}
		}
	})
}
