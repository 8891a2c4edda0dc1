package rt

import (
	"fmt"
	"io"
	oldrand "math/rand"
	"math/rand/v2"
	"os"
	"reflect"
	"sync"
	"time"
)

// MakeRepeatable gives cells a clock that stands still, one core, and random numbers that follow from a fixed seed.
// It must be called before any cell is lowered. The result starts the random numbers and the turns again.
func MakeRepeatable(rangeInOrder func(*sync.Map, func(key, value any) bool), turns *Turns) (reseed func()) {
	all := replacements()
	all["(*sync.Map).Range"] = rangeInOrder
	now := time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)
	all["time.Now"] = func() time.Time { return now }
	all["time.Since"] = now.Sub
	all["time.Sleep"] = func(time.Duration) { turns.Pass() }
	all["runtime.Gosched"] = turns.Pass
	all["runtime.NumCPU"] = func() int { return 1 }
	all["runtime.GOMAXPROCS"] = func(int) int { return 1 }

	source := new(seededSource)
	generator := rand.New(source)
	all["math/rand/v2.globalRand"] = &generator
	for path, r := range map[string]any{"math/rand/v2": generator, "math/rand": oldrand.New(source)} {
		for method, function := range reflect.ValueOf(r).Methods() {
			all[path+"."+method.Name] = function.Interface()
		}
	}
	all["math/rand.Seed"] = func(int64) {} // as in Go itself
	return func() { source.Seed(1); turns.Restart() }
}

// Silence makes the prints of cells do nothing, not even format their operands, so that they take neither steps nor time.
// It must be called before any cell is lowered, in a process whose standard files are nil.
func Silence() {
	all := replacements()
	for _, name := range []string{"Print", "Println"} {
		all["fmt."+name] = func(...any) (int, error) { return 0, nil }
		all["log."+name] = func(...any) {}
	}
	all["fmt.Printf"] = func(string, ...any) (int, error) { return 0, nil }
	all["log.Printf"] = func(string, ...any) {}
	for name, write := range map[string]func(io.Writer, ...any) (int, error){"fmt.Fprint": fmt.Fprint, "fmt.Fprintln": fmt.Fprintln} {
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
