package psort

import (
	"cmp"
	"fmt"
	"math/bits"
	"reflect"
	"slices"
	"sort"
	"unsafe"

	"github.com/gophernb/gophernb/stdlib/internal/pool"
	"github.com/gophernb/gophernb/stdlib/psort/internal/vector"
)

// SortAny is [Sort] for a slice whose type is known only at run time. It panics unless that has numbers or strings.
// A cell runs generic functions from source, and this one as machine code.
func SortAny(slice any) {
	t := reflect.TypeOf(slice)
	if t == nil || t.Kind() != reflect.Slice {
		refuse(t)
	}
	// reflect.ValueOf would move the slice's header to the heap, which takes as long as sorting a dozen numbers.
	// An interface is a type and a pointer, here to that header.
	header := (*struct{ _, data *[]byte })(unsafe.Pointer(&slice)).data
	data, n := unsafe.Pointer(unsafe.SliceData(*header)), len(*header)
	switch t.Elem().Kind() {
	case reflect.Int64:
		sortAs(data, n, sortIntegers[int64])
	case reflect.Int32:
		sortAs(data, n, sortIntegers[int32])
	case reflect.Int16:
		sortAs(data, n, sortIntegers[int16])
	case reflect.Int8:
		sortAs(data, n, sortIntegers[int8])
	case reflect.Uint64:
		sortAs(data, n, sortIntegers[uint64])
	case reflect.Uint32:
		sortAs(data, n, sortIntegers[uint32])
	case reflect.Uint16:
		sortAs(data, n, sortIntegers[uint16])
	case reflect.Uint8:
		sortAs(data, n, sortIntegers[uint8])
	case reflect.Int:
		if bits.UintSize == 64 {
			sortAs(data, n, sortIntegers[int64])
		} else {
			sortAs(data, n, sortIntegers[int32])
		}
	case reflect.Uint, reflect.Uintptr:
		if bits.UintSize == 64 {
			sortAs(data, n, sortIntegers[uint64])
		} else {
			sortAs(data, n, sortIntegers[uint32])
		}
	case reflect.Float64:
		sortAs(data, n, sortFloats[float64, int64])
	case reflect.Float32:
		sortAs(data, n, sortFloats[float32, int32])
	case reflect.String:
		if n <= fewStrings {
			slices.Sort(unsafe.Slice((*string)(data), n))
		} else {
			sortAs(data, n, sortStrings)
		}
	default:
		refuse(t)
	}
}

func refuse(t reflect.Type) {
	const hint = "QuickFunc and MergeFunc take a comparator"
	panic(fmt.Errorf("psort: SortAny needs a slice of integers, floats or strings, and got %v; %s", t, hint))
}

// sortAs sorts n elements of type E, with sortShuffled unless they are nearly in order.
func sortAs[E cmp.Ordered](data unsafe.Pointer, n int, sortShuffled func([]E)) {
	x := unsafe.Slice((*E)(data), n)
	if inOrder := ascending(x); inOrder < n && !sortPresorted(x, inOrder, sortShuffled) {
		sortShuffled(x)
	}
}

// runOnWorkers runs a quicksort that partitions in parallel only until each worker has a part,
// because a parallel partition moves more elements than a serial one.
func runOnWorkers[E any](x []E, steps quickSteps[E]) {
	chunk := block
	if len(x) > chunk {
		chunk = max(chunk, min(len(x)/pool.Current().Workers()*5/4, 1<<23)) // an interrupt waits for a chunk
	}
	quicksort[E]{steps, chunk}.run(x)
}

// sortIntegers is quicksort until the parts fit in a core's cache, and then radix sort.
// Quicksort needs no second array and copes with skewed keys, and the keys of a small part are mostly spread evenly.
// With AVX-512, [sortByNetworks] takes the place of radix sort.
func sortIntegers[K vector.Integer](x []K) {
	steps := integerSteps[K]{}
	if !countingSort(x) && !steps.finish(x) {
		steps.serial = min(len(x)/(16*pool.Current().Workers()), 1<<18)
		runOnWorkers(x, steps)
	}
}

type integerSteps[K vector.Integer] struct {
	serial int // A part of this length is too small a share of the work to need more tasks.
}

//nolint:unused // called through quickSteps
func (integerSteps[K]) compare(a, b K) int { return bit(a > b) - bit(a < b) }

func (s integerSteps[K]) finish(x []K) bool {
	switch {
	case ascending(x) == len(x):
	case len(x) > 8 && vector.Sort(x):
	case len(x) <= fewKeys:
		exchangeSort(x)
	case vector.AVX512 && unsafe.Sizeof(x[0]) >= 4 && len(x) <= max(radixLimit, s.serial):
		step(4 * len(x))
		sortByNetworks(x, 2*bits.Len(uint(len(x))))
	default:
		return len(x) <= radixLimit && !looksCrowded(x) && radixSort(x)
	}
	return true
}

func (integerSteps[K]) partition(x []K, pivot K, orEqual bool) int {
	if orEqual {
		if pivot+1 < pivot { // The pivot is the greatest value of its type.
			return len(x)
		}
		pivot++
	}
	if k, ok := vector.Partition(x, pivot); ok {
		return k
	}
	return lomuto(x, pivot)
}

// sortFloats sorts the bits of floats as integers, and then corrects two things. The negative numbers come out first
// but in reverse order, and the NaNs of each sign come after that sign's numbers.
func sortFloats[F float32 | float64, K int32 | int64](x []F) {
	keys := unsafe.Slice((*K)(unsafe.Pointer(unsafe.SliceData(x))), len(x))
	if len(x) == 0 {
		return
	}
	sortIntegers(keys)
	if keys[0] < 0 {
		negative, _ := slices.BinarySearch(keys, 0)
		reverse(x[:negative])
	}
	if last := len(x) - 1; x[last] != x[last] {
		numbers := sort.Search(last, func(i int) bool { return keys[i] >= 0 && x[i] != x[i] })
		reverse(x[:numbers]) // two reversals bring the NaNs to the front
		reverse(x)
	}
}
