package control

import (
	cryptorand "crypto/rand"
	"fmt"
	"io"
	"math"
	"math/big"
	oldrand "math/rand"
	"math/rand/v2"
	"reflect"
	"strings"
)

// fewValues is the most values that a random number may have for all of them to be offered to the chooser.
const fewValues = 16

// Below returns a random number below n, as a choice.
// Of many values it offers the least, the greatest and some between.
func Below(n uint64) uint64 {
	g := active.current
	if g.process != nil {
		g.change()
		return g.process.Surroundings.Choose(n)
	}
	if g.Graded != nil {
		g.change()
		return g.Graded.random.Uint64N(n)
	}
	if g.drawsForSleep {
		g.drawsForSleep = false
		return n / 2
	}
	var value uint64
	if n <= fewValues {
		value = uint64(g.choose(int(n)))
	} else {
		g.result.Sampled = fmt.Sprintf("draws a random number with more than %d values, and only some were tried",
			fewValues)
		i := uint64(g.choose(fewValues))
		g.draws++
		value = rand.NewPCG(i, uint64(g.draws)).Uint64() % n
		switch i {
		case 1:
			value = 0
		case fewValues - 1:
			value = n - 1
		}
	}
	if g.Narrate && n < math.MaxUint32 {
		g.narrate(fmt.Sprint("draws the random number ", value))
	}
	return value
}

// DrawForSleep says that the next random number serves only to work out how long to sleep.
// That does not matter in a run whose sleeps end at once.
func DrawForSleep() { active.current.drawsForSleep = active.Time == Sleepless }

// NoteTimeAsNumber precedes a call such as UnixNano, whose result may become a seed.
func NoteTimeAsNumber() { active.hasTimeAsNumber = true }

// Seed returns the seed to give a generator. The virtual clock is the same in every run, and the real one is not.
// So a seed that may come from the clock is a random number.
func Seed(seed uint64) uint64 {
	if !active.hasTimeAsNumber || active.isLenient() {
		return seed
	}
	seed += Below(math.MaxUint64)
	active.result.Sampled = "may seed a random source from the clock, and only some seeds were tried"
	return seed
}

// chosenBits is a source for both packages rand.
type chosenBits struct{}

func (chosenBits) Seed(int64)     {}
func (chosenBits) Uint64() uint64 { return Below(math.MaxUint64) }
func (chosenBits) Int63() int64   { return int64(Below(math.MaxInt64)) }

func shuffle(n int, swap func(i, j int)) {
	for i := n - 1; i > 0; i-- {
		swap(i, i-int(Below(uint64(i+1))))
	}
}

func permutation(n int) []int {
	order := make([]int, n)
	for i := range order {
		order[i] = i
	}
	shuffle(n, func(i, j int) { order[i], order[j] = order[j], order[i] })
	return order
}

// RandomBelow returns a function of the type of rand.IntN, for any integer type, that calls [Below].
func RandomBelow(t reflect.Type) any {
	return reflect.MakeFunc(t, func(args []reflect.Value) []reflect.Value {
		n := args[0]
		if n.IsZero() || n.CanInt() && n.Int() < 0 {
			panic("invalid argument to a random number's bound")
		}
		value := Below(n.Convert(reflect.TypeFor[uint64]()).Uint())
		return []reflect.Value{reflect.ValueOf(value).Convert(n.Type())}
	}).Interface()
}

func randomModels() map[string]any {
	all := map[string]any{}
	generators := map[string]any{"math/rand": oldrand.New(chosenBits{}), "math/rand/v2": rand.New(chosenBits{})}
	for path, generator := range generators {
		for method, function := range reflect.ValueOf(generator).Methods() {
			all[path+"."+method.Name] = function.Interface()
			if strings.HasSuffix(strings.ToLower(method.Name), "n") {
				all[path+"."+method.Name] = RandomBelow(function.Type())
			}
		}
		all[path+".Perm"] = permutation
		all[path+".Shuffle"] = shuffle
	}
	bytesSite := siteFor[byte]("the random bytes")
	read := func(data []byte) (int, error) {
		active.current.access(reflect.ValueOf(data).UnsafePointer(), bytesSite, len(data), writing)
		return oldrand.New(oldrand.NewSource(chosenBits{}.Int63())).Read(data)
	}
	all["math/rand.Read"] = read
	all["crypto/rand.Read"] = read
	all["crypto/rand.Int"] = func(_ io.Reader, limit *big.Int) (*big.Int, error) {
		if limit.IsUint64() && limit.Sign() > 0 {
			return new(big.Int).SetUint64(Below(limit.Uint64())), nil
		}
		return cryptorand.Int(oldrand.New(chosenBits{}), limit)
	}
	return all
}
