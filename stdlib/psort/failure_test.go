package psort

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/gophernb/gophernb/internal/hosting/hostingtest"
	"github.com/gophernb/gophernb/stdlib/par"
)

// wide is too large for the partition that swaps every element.
type wide [3]int

// withComparator has the sorts that take a comparator, on narrow and on wide elements.
var withComparator = map[string]func(x []int, compare func(a, b int) int){
	"QuickFunc": QuickFunc[[]int],
	"MergeFunc": MergeFunc[[]int],
	"QuickFunc, wide": func(x []int, compare func(a, b int) int) {
		records := make([]wide, len(x))
		for i, v := range x {
			records[i][0] = v
		}
		defer func() {
			for i, record := range records {
				x[i] = record[0]
			}
		}()
		QuickFunc(records, func(a, b wide) int { return compare(a[0], b[0]) })
	},
}

func samePopulation[E cmp.Ordered](a, b []E) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

// comparisons counts the calls of the comparator in a sort of x, and checks the result.
func comparisons(t *testing.T, sort func([]int, func(a, b int) int), x []int) int64 {
	t.Helper()
	var calls atomic.Int64
	sorted := slices.Clone(x)
	sort(sorted, func(a, b int) int { calls.Add(1); return cmp.Compare(a, b) })
	if !slices.Equal(sorted, slices.Sorted(slices.Values(x))) {
		t.Fatal("the result is wrong")
	}
	return calls.Load()
}

func TestPanicLosesNothing(t *testing.T) {
	withWorkers(t, 4)
	r := rand.New(rand.NewPCG(1, 2))
	for name, sort := range withComparator {
		for _, n := range []int{9, 301, 9001} {
			input := r.Perm(n)
			total := comparisons(t, sort, input)
			for at := total; at > 0; at -= 1 + total/23 {
				var calls atomic.Int64
				x := slices.Clone(input)
				v := panicOf(func() {
					sort(x, func(a, b int) int {
						if calls.Add(1) == at {
							panic("no")
						}
						return a - b
					})
				})
				if v == nil || !samePopulation(x, input) {
					t.Fatalf("%s of %d, panic at call %d: recovered %v, or lost elements", name, n, at, v)
				}
			}
		}
	}
}

type signal struct{}

func (signal) Error() string { return "interrupted" }
func (signal) Interrupt()    {}

// interruptEach stops a sort at points all along its run.
func interruptEach[E cmp.Ordered](t *testing.T, s sorter[E], input []E) {
	t.Helper()
	run := func(at int64) (checks int64, x []E, v any) {
		var calls atomic.Int64
		hostingtest.OnPoll(t, func() {
			if calls.Add(1) >= at {
				panic(signal{})
			}
		})
		x = slices.Clone(input)
		v = panicOf(func() { s.sort(x) })
		return calls.Load(), x, v
	}
	total, _, _ := run(math.MaxInt64)
	want, stopped := slices.Sorted(slices.Values(input)), 0
	for at := int64(1); at <= total; at += 1 + total/6 {
		_, x, v := run(at)
		if v == (signal{}) {
			stopped++
			slices.Sort(x)
		}
		if !slices.Equal(x, want) {
			t.Fatalf("%s of %T, interrupted at check %d of %d: recovered %v, and lost elements",
				s.name, input, at, total, v)
		}
	}
	if stopped == 0 {
		t.Errorf("%s of %T never heeded an interrupt", s.name, input)
	}
}

func shapeNamed(name string) shape {
	return shapes[slices.IndexFunc(shapes, func(s shape) bool { return s.name == name })]
}

func TestInterruptLosesNothing(t *testing.T) {
	withWorkers(t, 4)
	r := rand.New(rand.NewPCG(3, 4))
	for _, s := range rungs[int]() {
		interruptEach(t, s, r.Perm(9001))
	}
	for _, name := range []string{"random", "tail", "nearly-reversed", "narrow"} {
		interruptEach(t, rungs[int]()[0], generate(r, shapeNamed(name), 70_001, asInteger[int]))
	}
	interruptEach(t, rungs[float64]()[0], generate(r, shapeNamed("random"), 70_001, asFloat[float64]))
	interruptEach(t, rungs[string]()[0], generate(r, shapeNamed("random"), 20_011, asString))
}

func TestCancellationLosesNothing(t *testing.T) {
	input := rand.New(rand.NewPCG(1, 2)).Perm(9001)
	for name, sort := range withComparator {
		total := comparisons(t, sort, input)
		for _, at := range []int64{1000, total / 2, total - 6000} {
			ctx, cancel := context.WithCancel(t.Context())
			var calls atomic.Int64
			x := slices.Clone(input)
			par.Tasks(func() {
				sort(x, func(a, b int) int {
					if calls.Add(1) == at {
						cancel()
						for !par.Stopped() {
							runtime.Gosched()
						}
					}
					return a - b
				})
			}, par.Context(ctx))
			cancel()
			if !samePopulation(x, input) || at == 1000 && calls.Load() == total {
				t.Errorf("%s, cancelled at call %d: made %d calls of %d, or lost elements",
					name, at, calls.Load(), total)
			}
		}
	}
}

func TestInconsistentComparator(t *testing.T) {
	var calls atomic.Uint64
	liars := map[string]func(a, b int) int{
		"always less":    func(_, _ int) int { return -1 },
		"always greater": func(_, _ int) int { return 1 },
		"never equal":    func(a, b int) int { return 1 - 2*bit(a%5 <= b%5) },
		"cyclic":         func(a, b int) int { return (a%3-b%3+4)%3 - 1 },
		"fickle":         func(_, _ int) int { return int(calls.Add(1)*0x9e3779b97f4a7c15>>62) - 2 },
		"mostly less":    func(_, _ int) int { return 2*bit(calls.Add(1)%97 == 0) - 1 },
	}
	r := rand.New(rand.NewPCG(5, 6))
	for name, sort := range withComparator {
		for lie, compare := range liars {
			for _, n := range []int{5, 31, 301, 9001} {
				input := r.Perm(n)
				x := slices.Clone(input)
				sort(x, compare)
				if !samePopulation(x, input) {
					t.Errorf("%s of %d, comparator %s: lost elements", name, n, lie)
				}
			}
		}
	}
}

func TestNoShapeTakesManyComparisons(t *testing.T) {
	const n = 9001
	r := rand.New(rand.NewPCG(7, 8))
	for name, sort := range withComparator {
		for _, s := range shapes {
			limit := 1.6 * n * math.Log2(n)
			if s.name == "sorted" || s.name == "reversed" || s.name == "equal" {
				limit = 2 * n
			}
			if got := comparisons(t, sort, generate(r, s, n, asInteger[int])); float64(got) > limit {
				t.Errorf("%s, %s: %d comparisons, more than %.0f", name, s.name, got, limit)
			}
		}
	}
}

// TestAdversary follows McIlroy's idea of fixing each value only when it must be, so that every pivot is a bad one.
func TestAdversary(t *testing.T) {
	const n, open = 2000, math.MaxInt // few enough for one task
	values := slices.Repeat([]int{open}, n)
	values[0], values[1], values[2] = 1, 0, 2 // neither sorted nor reversed
	fixed, candidate, calls := 3, 0, 0
	x := make([]int, n)
	for i := range x {
		x[i] = i
	}
	QuickFunc(x, func(a, b int) int {
		calls++
		if values[a] == open && values[b] == open {
			values[[]int{b, a}[bit(a == candidate)]] = fixed
			fixed++
		}
		if values[a] == open {
			candidate = a
		} else if values[b] == open {
			candidate = b
		}
		return cmp.Compare(values[a], values[b])
	})
	if limit := 8 * n * math.Log2(n); float64(calls) > limit {
		t.Errorf("%d comparisons, more than %.0f", calls, limit)
	}
	if !slices.IsSortedFunc(x, func(a, b int) int { return cmp.Compare(values[a], values[b]) }) {
		t.Error("the result is not sorted")
	}
}

func TestSortTakesLessThanACopy(t *testing.T) {
	withWorkers(t, 2)
	const n = 1_000_003
	r := rand.New(rand.NewPCG(9, 10))
	for _, name := range []string{"random", "narrow", "tail"} {
		x := generate(r, shapeNamed(name), n, asInteger[int64])
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		Sort(x)
		runtime.ReadMemStats(&after)
		if taken := after.TotalAlloc - before.TotalAlloc; taken > 8*n || !slices.IsSorted(x) {
			t.Errorf("%s: allocated %d bytes for %d, or did not sort", name, taken, 8*n)
		}
	}
	short := r.Perm(40)
	if allocations := testing.AllocsPerRun(10, func() { slices.Reverse(short[:20]); Sort(short) }); allocations > 0 {
		t.Errorf("a short slice takes %v allocations", allocations)
	}
}

// firstPivot is the quicksort that people write from memory.
// It spends one unit of its budget on each comparison, and gives up at zero.
func firstPivot(x []int, budget *int) {
	if len(x) < 2 {
		return
	}
	less := func(a, b int) bool { *budget--; return a < b }
	pivot, i, j := x[0], 0, len(x)-1
	for i < j {
		for less(x[i], pivot) {
			i++
		}
		for less(pivot, x[j]) {
			j--
		}
		x[i], x[j] = x[j], x[i]
		if *budget <= 0 {
			return
		}
	}
	firstPivot(x[:i], budget)
	firstPivot(x[i+1:], budget)
}

func TestTheFirstElementIsABadPivot(t *testing.T) {
	const n, endless = 1000, 1_000_000
	nLogN := int(n * math.Log2(n))
	shuffled := rand.New(rand.NewPCG(1, 2)).Perm(n)
	for _, c := range []struct {
		name        string
		x           []int
		least, most int // comparisons of firstPivot
	}{
		{"shuffled", shuffled, n, 3 * nLogN},
		{"sorted", slices.Sorted(slices.Values(shuffled)), n * n / 2, n*n/2 + 2*n},
		{"three with two equal", []int{7, 3, 7}, endless, 2 * endless},
		{"all equal", make([]int, n), endless, 2 * endless},
	} {
		budget := endless
		firstPivot(slices.Clone(c.x), &budget)
		if got := endless - budget; got < c.least || got > c.most {
			t.Errorf("%s: the first pivot takes %d comparisons, and not %d to %d", c.name, got, c.least, c.most)
		}
		// The quicksorts declare a cost for each element that they compare with a pivot.
		for _, s := range rungs[int]()[1:5] {
			x := slices.Clone(c.x)
			if got := par.Record(func() { s.sort(x) }).Work(); got > float64(2*nLogN) || !slices.IsSorted(x) {
				t.Errorf("%s: %s takes %.0f comparisons; sorted is %v", c.name, s.name, got, slices.IsSorted(x))
			}
		}
	}
}
