package psort

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/gophernb/gophernb/stdlib/par"
	"github.com/gophernb/gophernb/stdlib/psort/internal/vector"
)

type sorter[E any] struct {
	name string
	sort func([]E)
}

func rungs[E cmp.Ordered]() []sorter[E] {
	return []sorter[E]{
		{"Sort", Sort[[]E]},
		{"SerialQuick", SerialQuick[E]},
		{"TaskQuick", func(x []E) { TaskQuick(x, 100) }},
		{"Quick", Quick[[]E]},
		{"QuickFunc", func(x []E) { QuickFunc(x, cmp.Compare[E]) }},
		{"SerialMerge", SerialMerge[E]},
		{"TaskMerge", func(x []E) { TaskMerge(x, 100) }},
		{"Merge", Merge[[]E]},
		{"MergeFunc", func(x []E) { MergeFunc(x, cmp.Compare[E]) }},
	}
}

func withWorkers(t *testing.T, n int) {
	old := runtime.GOMAXPROCS(n)
	t.Cleanup(func() { runtime.GOMAXPROCS(old) })
}

// agree checks that the sorters give what slices.Sort does, and touch nothing outside the slice.
func agree[E cmp.Ordered](t *testing.T, what string, input []E, sorters []sorter[E]) {
	t.Helper()
	want := slices.Clone(input)
	slices.Sort(want)
	margin := input[:min(len(input), 9)]
	want = slices.Concat(margin, want, margin)
	for _, s := range sorters {
		got := slices.Concat(margin, input, margin)
		s.sort(got[len(margin) : len(margin)+len(input)])
		if slices.Compare(got, want) != 0 {
			t.Fatalf("%s is wrong on %d elements of %T, %s", s.name, len(input), input, what)
		}
	}
}

func everyShape[E cmp.Ordered](t *testing.T, sizes []int, convert func(int64) E, sorters []sorter[E]) {
	t.Helper()
	r := rand.New(rand.NewPCG(1, 2))
	for _, s := range shapes {
		for _, n := range sizes {
			agree(t, s.name, generate(r, s, n, convert), sorters)
		}
	}
}

func sortEveryShape[E cmp.Ordered](t *testing.T, sizes []int, convert func(int64) E) {
	t.Helper()
	everyShape(t, sizes, convert, rungs[E]()[:1])
}

var smallSizes = []int{0, 1, 2, 3, 7, 12, 13, 23, 25, 41, 63, 65, 129, 257, 1021}

func TestEveryRung(t *testing.T) {
	everyShape(t, append(smallSizes, 9001), asInteger[int], rungs[int]())
	everyShape(t, smallSizes, asFloat[float64], rungs[float64]())
	everyShape(t, smallSizes, asString, rungs[string]())
	agree(t, "random", generate(rand.New(rand.NewPCG(3, 4)), shapes[0], 70_001, asInteger[int]), rungs[int]())
}

type (
	id      uint32
	celsius float32
	name    string
)

func TestSortEveryType(t *testing.T) {
	withWorkers(t, 3)
	sizes := append(smallSizes, 5003)
	sortEveryShape(t, sizes, asInteger[int])
	sortEveryShape(t, sizes, asInteger[int8])
	sortEveryShape(t, sizes, asInteger[int16])
	sortEveryShape(t, sizes, asInteger[int32])
	sortEveryShape(t, sizes, asInteger[uint])
	sortEveryShape(t, sizes, asInteger[uint8])
	sortEveryShape(t, sizes, asInteger[uint16])
	sortEveryShape(t, sizes, asInteger[uint64])
	sortEveryShape(t, sizes, asInteger[uintptr])
	sortEveryShape(t, sizes, asInteger[id])
	sortEveryShape(t, sizes, asFloat[celsius])
	sortEveryShape(t, sizes, asPath)
	sortEveryShape(t, sizes, func(v int64) name { return name(fmt.Sprint(v)) })
}

func TestSortLarge(t *testing.T) {
	withWorkers(t, 3)
	sizes := []int{radixLimit + 4099}
	sortEveryShape(t, sizes, asInteger[int64])
	sortEveryShape(t, sizes, asInteger[uint32])
	sortEveryShape(t, sizes, asInteger[int8])
	sortEveryShape(t, sizes, asFloat[float64])
	sortEveryShape(t, []int{stringLimit + 1021}, asString)
	r := rand.New(rand.NewPCG(3, 4))
	agree(t, "random", generate(r, shapes[0], 500_009, asInteger[uint64]), rungs[uint64]()[:1])
	for _, name := range []string{"sorted", "reversed", "one-swap", "neighbours", "tail"} {
		agree(t, name, generate(r, shapeNamed(name), 2*serialScan+4099, asInteger[int]), rungs[int]()[:1])
	}
	outlier := generate(r, shapes[0], sizes[0], func(v int64) int32 { return int32(v % 50) })
	outlier[len(outlier)-1] = math.MinInt32
	agree(t, "narrow but for the last", outlier, rungs[int32]()[:1])
}

// onEachPath runs a test with each kind of assembly that this processor has, and then with the portable code.
func onEachPath(t *testing.T, test func(t *testing.T)) {
	for i, inUse := range []*bool{&vector.AVX512, &vector.AVX2} {
		if *inUse {
			t.Run([]string{"AVX-512", "AVX2"}[i], test)
			*inUse = false
			defer func() { *inUse = true }()
		}
	}
	t.Run("portable", test)
}

func TestSortOnEachPath(t *testing.T) {
	onEachPath(t, func(t *testing.T) {
		sizes := []int{1021, 5003}
		for n := range 270 { // every length that a sorting network takes
			if n%16 == 1 || !testing.Short() {
				sizes = append(sizes, n)
			}
		}
		sortEveryShape(t, append(sizes, radixLimit+4099), asInteger[int64])
		sortEveryShape(t, sizes, asInteger[uint64])
		sortEveryShape(t, sizes, asInteger[int32])
		sortEveryShape(t, sizes, asInteger[uint32])
	})
}

func TestSortByNetworksOutOfDepth(t *testing.T) {
	input := generate(rand.New(rand.NewPCG(3, 4)), shapes[0], 5003, asInteger[int64])
	agree(t, "random", input, []sorter[int64]{{"sortByNetworks", func(x []int64) { sortByNetworks(x, 2) }}})
}

func TestPartition(t *testing.T) {
	onEachPath(t, func(t *testing.T) {
		checkPartition[int64](t)
		checkPartition[uint64](t)
		checkPartition[int32](t)
		checkPartition[uint32](t)
	})
}

func checkPartition[K vector.Integer](t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for n := 1; n < 1000; n += 1 + r.IntN(9) {
		x := generate(r, shapes[r.IntN(len(shapes))], n, asInteger[K])
		want, pivot, orEqual := slices.Sorted(slices.Values(x)), x[r.IntN(n)], r.IntN(2) == 0
		k := integerSteps[K]{}.partition(x, pivot, orEqual)
		for i, key := range x {
			if small := key < pivot || orEqual && key == pivot; small != (i < k) {
				t.Fatalf("%T, %d keys: %v is at %d, with pivot %v and %d small keys", x, n, key, i, pivot, k)
			}
		}
		slices.Sort(x)
		if !slices.Equal(x, want) {
			t.Fatalf("%T, %d keys: some were lost", x, n)
		}
	}
}

func floatBits(x []float64) (all []uint64) {
	for _, v := range x {
		all = append(all, math.Float64bits(v))
	}
	return all
}

func TestOddFloats(t *testing.T) {
	odd := []float64{
		math.NaN(), -math.NaN(), math.Float64frombits(1<<63 - 1),
		math.Copysign(0, -1), 0, math.Inf(1), math.Inf(-1), 5e-324, -5e-324,
	}
	for _, rarity := range []uint64{1, 3, 200} {
		convert := func(v int64) float64 {
			if u := uint64(v); u%rarity == 0 {
				return odd[u/rarity%uint64(len(odd))]
			}
			return float64(v)
		}
		everyShape(t, []int{5, 14, 301}, convert, rungs[float64]())
		sortEveryShape(t, []int{14, 301}, func(v int64) float32 { return float32(convert(v)) })

		input := generate(rand.New(rand.NewPCG(7, rarity)), shapes[0], radixLimit+999, convert)
		stable := slices.Clone(input)
		slices.SortStableFunc(stable, cmp.Compare)
		for _, s := range rungs[float64]() {
			x := slices.Clone(input)
			s.sort(x)
			got, want := floatBits(x), floatBits(stable)
			if !strings.Contains(s.name, "Merge") { // equal elements may come in any order, but each keeps its bits
				slices.Sort(got)
				slices.Sort(want)
			}
			if slices.Compare(x, stable) != 0 || !slices.Equal(got, want) {
				t.Errorf("%s is wrong when one value in %d is odd", s.name, rarity)
			}
		}
	}
}

func TestOddStrings(t *testing.T) {
	r := rand.New(rand.NewPCG(8, 9))
	for range 300 {
		pieces := []string{"\x00", "\x00\x00\x00\x00\x00\x00\x00", "\xff", "a", "aaaaaaaaaaa", "é"}[:1+r.IntN(6)]
		x, most := make([]string, r.IntN(900)), 1+r.IntN(8)
		for i := range x {
			for range r.IntN(most + 1) {
				x[i] += pieces[r.IntN(len(pieces))]
			}
		}
		agree(t, "with zeros and shared prefixes", x, rungs[string]()[:1])
	}
}

func TestMergeIsStable(t *testing.T) {
	type record struct {
		key   int8
		place int
	}
	byKey := func(a, b record) int { return cmp.Compare(a.key, b.key) }
	r := rand.New(rand.NewPCG(10, 11))
	for _, s := range shapes {
		for _, n := range []int{11, 301, 9001} {
			var got []record
			for i, key := range generate(r, s, n, asInteger[int8]) {
				got = append(got, record{key, i})
			}
			want := slices.Clone(got)
			slices.SortStableFunc(want, byKey)
			MergeFunc(got, byKey)
			if !slices.Equal(got, want) {
				t.Errorf("%d records, %s: not the stable order", n, s.name)
			}
		}
	}
}

// The notebook's figures: tasks alone leave a span of at least n, and a parallel partition or merge shortens it.
func TestSpan(t *testing.T) {
	const n = 100_003
	input := rand.New(rand.NewPCG(12, 13)).Perm(n)
	span := map[string]float64{}
	for _, s := range rungs[int]() {
		x := slices.Clone(input)
		work := par.Record(func() { s.sort(x) })
		span[s.name] = work.Span()
		if !slices.IsSorted(x) || strings.HasPrefix(s.name, "Serial") && work.Span() != work.Work() {
			t.Errorf("%s: not sorted, or serial with a span of %v and work of %v", s.name, work.Span(), work.Work())
		}
	}
	for _, family := range []string{"Quick", "Merge"} {
		if tasks, full := span["Task"+family], span[family]; tasks < n || full > tasks/2 {
			t.Errorf("the span of Task%s is %v, and that of %[1]s is %[3]v", family, tasks, full)
		}
	}
}

func TestSortAnyRefuses(t *testing.T) {
	for want, v := range map[string]any{"<nil>": nil, "[]bool": []bool{}, "[2]int": [2]int{}, "*[]int": new([]int)} {
		if got := fmt.Sprint(panicOf(func() { SortAny(v) })); !strings.Contains(got, "and got "+want+";") {
			t.Errorf("SortAny of %s: %s", want, got)
		}
	}
	SortAny([]float64(nil))
}

func panicOf(f func()) (v any) {
	defer func() { v = recover() }()
	f()
	return nil
}
