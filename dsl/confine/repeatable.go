package confine

import (
	"fmt"
	"io"
	"log"
	oldrand "math/rand"
	"math/rand/v2"
	"os"
	"reflect"
	"runtime"
	"sync"
	"time"

	"github.com/gophernb/gophernb/dsl/layout"
)

// repeatable returns the replacements that give cells a clock that stands still, one core,
// and random numbers that follow from a fixed seed. They serve the code that runs outside the controlled runtime:
// the statements of a submission, and the handlers in a sweep or a search of a protocol.
func (s *Session) repeatable() map[string]any {
	all := map[string]any{"(*sync.Map).Range": s.order.Range}
	now := time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)
	all["time.Now"] = func() time.Time { return now }
	all["time.Since"] = now.Sub
	all["time.Until"] = func(t time.Time) time.Duration { return t.Sub(now) }
	all["time.Sleep"] = func(time.Duration) { runtime.Gosched() }
	all["runtime.Gosched"] = runtime.Gosched
	all["runtime.NumCPU"] = func() int { return 1 }
	all["runtime.GOMAXPROCS"] = func(int) int { return 1 }

	source := &s.random
	generator := rand.New(source)
	all[layout.GlobalRand] = &generator
	for path, r := range map[string]any{"math/rand/v2": generator, "math/rand": oldrand.New(source)} {
		for method, function := range reflect.ValueOf(r).Methods() {
			all[path+"."+method.Name] = function.Interface()
		}
	}
	all["math/rand.Seed"] = func(int64) {} // as in Go itself
	return all
}

// silentPrints returns the replacements that make prints do nothing, not even format their operands,
// so that they take neither steps nor time.
func silentPrints() map[string]any {
	all := map[string]any{}
	for _, name := range []string{"Print", "Println"} {
		all["fmt."+name] = func(...any) (int, error) { return 0, nil }
		all["log."+name] = func(...any) {}
	}
	all["fmt.Printf"] = func(string, ...any) (int, error) { return 0, nil }
	all["log.Printf"] = func(string, ...any) {}
	all["log.SetFlags"] = func(int) {}
	all["log.SetPrefix"] = func(string) {}
	all["log.SetOutput"] = func(io.Writer) {}
	for _, name := range []string{"Print", "Println"} {
		all["(*log.Logger)."+name] = func(*log.Logger, ...any) {}
	}
	all["(*log.Logger).Printf"] = func(*log.Logger, string, ...any) {}
	writers := map[string]func(io.Writer, ...any) (int, error){"fmt.Fprint": fmt.Fprint, "fmt.Fprintln": fmt.Fprintln}
	for name, write := range writers {
		all[name] = func(w io.Writer, operands ...any) (int, error) {
			if w == (*os.File)(nil) {
				return 0, nil
			}
			return write(w, operands...)
		}
	}
	all["fmt.Fprintf"] = func(w io.Writer, format string, operands ...any) (int, error) {
		if w == (*os.File)(nil) {
			return 0, nil
		}
		return fmt.Fprintf(w, format, operands...)
	}
	return all
}

// A seededSource serves both packages rand, and any number of goroutines.
type seededSource struct {
	mu  sync.Mutex
	pcg rand.PCG
}

func (s *seededSource) Seed(seed int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pcg.Seed(uint64(seed), 0)
}

func (s *seededSource) Uint64() uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.pcg.Uint64()
}

func (s *seededSource) Int63() int64 { return int64(s.Uint64() >> 1) }
