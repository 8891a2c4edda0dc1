package replace

import (
	cryptorand "crypto/rand"
	"io"
	oldrand "math/rand"
	"math/rand/v2"
	"reflect"
	"strings"
	"time"

	"github.com/gophernb/gophernb/dsl/effects"
	"github.com/gophernb/gophernb/dsl/host"
	"github.com/gophernb/gophernb/internal/origin"
)

// The replacements in this file tell package origin what a cell's results follow from.
// They let a run say whether its seeds fix its result. They excuse no output from being compared.

func addOrigins(replacements map[string]any) {
	replacements["crypto/rand.Reader"] = new(io.Reader(cryptoReader{}))
	replacements["math/rand.NewSource"] = func(seed int64) oldrand.Source {
		origin.Seeded(int(seed))
		return oldrand.NewSource(seed)
	}
	replacements["math/rand/v2.NewPCG"] = func(seed1, seed2 uint64) *rand.PCG {
		origin.Seeded(int(seed1))
		origin.Seeded(int(seed2))
		return rand.NewPCG(seed1, seed2)
	}
}

// A globalSource feeds the generic function N of math/rand/v2, which runs from source.
type globalSource struct{}

func (globalSource) Uint64() uint64 {
	origin.Note(origin.MathRand)
	return rand.Uint64()
}

// A cryptoReader is what cells, and the modules that they import, get as crypto/rand.Reader.
type cryptoReader struct{}

func (cryptoReader) Read(b []byte) (int, error) {
	origin.Note(origin.CryptoRand)
	return cryptorand.Read(b)
}

// unseeded returns the replacement for a function whose result differs from run to run, and nil for any other name.
func unseeded(fullName string) any {
	set := effects.Of(fullName)
	if !set.Has(effects.Varies) {
		return nil
	}
	source := origin.Machine
	switch {
	case set.Has(effects.Clock):
		source = origin.Clock
	case strings.HasPrefix(fullName, "math/"):
		source = origin.MathRand
	case strings.HasPrefix(fullName, "crypto/"):
		source = origin.CryptoRand
	}
	return noting(source, host.Lookup(effects.Split(fullName)))
}

// noting returns a function that notes the source and then calls f.
// The signatures that loops call have cases of their own, because a call through reflect takes much longer.
func noting(source origin.Sources, f any) any {
	switch f := f.(type) {
	case func() int:
		return noting0(source, f)
	case func() int32:
		return noting0(source, f)
	case func() int64:
		return noting0(source, f)
	case func() uint:
		return noting0(source, f)
	case func() uint32:
		return noting0(source, f)
	case func() uint64:
		return noting0(source, f)
	case func() float32:
		return noting0(source, f)
	case func() float64:
		return noting0(source, f)
	case func() time.Time:
		return noting0(source, f)
	case func(int) int:
		return noting1(source, f)
	case func(int32) int32:
		return noting1(source, f)
	case func(int64) int64:
		return noting1(source, f)
	case func(uint) uint:
		return noting1(source, f)
	case func(uint32) uint32:
		return noting1(source, f)
	case func(uint64) uint64:
		return noting1(source, f)
	case func(int) []int:
		return noting1(source, f)
	case func(time.Time) time.Duration:
		return noting1(source, f)
	case func(int, func(i, j int)):
		return func(n int, swap func(i, j int)) {
			origin.Note(source)
			f(n, swap)
		}
	case func([]byte) (int, error):
		return func(b []byte) (int, error) {
			origin.Note(source)
			return f(b)
		}
	}
	return reflect.MakeFunc(reflect.TypeOf(f), func(args []reflect.Value) []reflect.Value {
		origin.Note(source)
		return reflect.ValueOf(f).Call(args)
	}).Interface()
}

func noting0[R any](source origin.Sources, f func() R) func() R {
	return func() R {
		origin.Note(source)
		return f()
	}
}

func noting1[A, R any](source origin.Sources, f func(A) R) func(A) R {
	return func(a A) R {
		origin.Note(source)
		return f(a)
	}
}
