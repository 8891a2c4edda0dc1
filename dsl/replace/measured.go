package replace

import (
	cryptorand "crypto/rand"
	"hash/maphash"
	"io"
	"math/big"
	oldrand "math/rand"
	"math/rand/v2"
	"os"
	"runtime"
	"time"

	"github.com/gophernb/gophernb/stdlib/display"
)

// addMeasuring adds the replacements for the functions whose results depend on the machine or the moment, which say so,
// and for those that take a seed, which report it.
func addMeasuring(replacements map[string]any) {
	for name, f := range map[string]any{
		// The first report takes a moment, which must stay out of what is being timed.
		"time.Now":   measured(time.Now),
		"time.Since": func(t time.Time) time.Duration { defer display.Measured(); return time.Since(t) },
		"time.Until": func(t time.Time) time.Duration { defer display.Measured(); return time.Until(t) },

		"runtime.NumCPU":        measured(runtime.NumCPU),
		"runtime.GOMAXPROCS":    measured1(runtime.GOMAXPROCS),
		"runtime.Version":       measured(runtime.Version),
		"runtime.ReadMemStats":  func(m *runtime.MemStats) { display.Measured(); runtime.ReadMemStats(m) },
		"os.Getpid":             measured(os.Getpid),
		"os.Hostname":           func() (string, error) { display.Measured(); return os.Hostname() },
		"os.Getwd":              func() (string, error) { display.Measured(); return os.Getwd() },
		"hash/maphash.MakeSeed": measured(maphash.MakeSeed),

		"crypto/rand.Text": measured(cryptorand.Text),
		"crypto/rand.Read": func(b []byte) (int, error) { display.Measured(); return cryptorand.Read(b) },
		"crypto/rand.Int":  func(r io.Reader, n *big.Int) (*big.Int, error) { display.Measured(); return cryptorand.Int(r, n) },

		"math/rand.Int":         measured(oldrand.Int),
		"math/rand.Intn":        measured1(oldrand.Intn),
		"math/rand.Int31":       measured(oldrand.Int31),
		"math/rand.Int31n":      measured1(oldrand.Int31n),
		"math/rand.Int63":       measured(oldrand.Int63),
		"math/rand.Int63n":      measured1(oldrand.Int63n),
		"math/rand.Uint32":      measured(oldrand.Uint32),
		"math/rand.Uint64":      measured(oldrand.Uint64),
		"math/rand.Float32":     measured(oldrand.Float32),
		"math/rand.Float64":     measured(oldrand.Float64),
		"math/rand.NormFloat64": measured(oldrand.NormFloat64),
		"math/rand.ExpFloat64":  measured(oldrand.ExpFloat64),
		"math/rand.Perm":        measured1(oldrand.Perm),
		"math/rand.Shuffle":     func(n int, swap func(i, j int)) { display.Measured(); oldrand.Shuffle(n, swap) },

		"math/rand/v2.Int":         measured(rand.Int),
		"math/rand/v2.IntN":        measured1(rand.IntN),
		"math/rand/v2.Int32":       measured(rand.Int32),
		"math/rand/v2.Int32N":      measured1(rand.Int32N),
		"math/rand/v2.Int64":       measured(rand.Int64),
		"math/rand/v2.Int64N":      measured1(rand.Int64N),
		"math/rand/v2.Uint":        measured(rand.Uint),
		"math/rand/v2.UintN":       measured1(rand.UintN),
		"math/rand/v2.Uint32":      measured(rand.Uint32),
		"math/rand/v2.Uint32N":     measured1(rand.Uint32N),
		"math/rand/v2.Uint64":      measured(rand.Uint64),
		"math/rand/v2.Uint64N":     measured1(rand.Uint64N),
		"math/rand/v2.Float32":     measured(rand.Float32),
		"math/rand/v2.Float64":     measured(rand.Float64),
		"math/rand/v2.NormFloat64": measured(rand.NormFloat64),
		"math/rand/v2.ExpFloat64":  measured(rand.ExpFloat64),
		"math/rand/v2.Perm":        measured1(rand.Perm),
		"math/rand/v2.Shuffle":     func(n int, swap func(i, j int)) { display.Measured(); rand.Shuffle(n, swap) },

		"math/rand.NewSource": func(seed int64) oldrand.Source {
			display.Seeded(int(seed))
			return oldrand.NewSource(seed)
		},
		"math/rand/v2.NewPCG": func(seed1, seed2 uint64) *rand.PCG {
			display.Seeded(int(seed1))
			display.Seeded(int(seed2))
			return rand.NewPCG(seed1, seed2)
		},
	} {
		replacements[name] = f
	}
}

func measured[R any](f func() R) func() R {
	return func() R {
		display.Measured()
		return f()
	}
}

func measured1[A, R any](f func(A) R) func(A) R {
	return func(a A) R {
		display.Measured()
		return f(a)
	}
}
