//nolint:unused // the linter does not see that these methods implement generic interfaces
package psort

import (
	"cmp"
	"reflect"
	"slices"
	"unsafe"
)

// This file has the serial steps of Quick and Merge. On random input, a branch on a comparison is mispredicted half
// of the time, which costs more than the rest of the step. So these loops add the comparison's outcome to an index
// instead. They call no helpers, because those may not be inlined when a cell compiles them.

const (
	grain = 2048      // The serial cut-off: fewer elements than this are not worth a task.
	block = 8 * grain // The cut-off for a loop that only moves or scans elements.
	tiny  = 12        // Up to this length, no sort beats insertion sort.
	leaf  = 28        // Quick and Merge stop dividing at this length.
)

// bit returns 1 for true and 0 for false. It compiles to one instruction, with no branch.
func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

func insertionSort[E cmp.Ordered](x []E) {
	for i := 1; i < len(x); i++ {
		v := x[i]
		// Only a NaN differs from itself, and NaNs come first.
		for j := i; j > 0 && (v < x[j-1] || v != v && x[j-1] == x[j-1]); j-- {
			x[j], x[j-1] = x[j-1], v
		}
	}
}

// hasNaN reports whether x has a NaN, which the operator < cannot put in order.
func hasNaN[E cmp.Ordered](x []E) bool {
	if kind := reflect.TypeFor[E]().Kind(); kind == reflect.Float32 || kind == reflect.Float64 {
		for _, v := range x {
			if v != v {
				return true
			}
		}
	}
	return false
}

// ordered has the steps for elements that are compared with the operator <.
type ordered[E cmp.Ordered] struct{}

func (ordered[E]) compare(a, b E) int { return cmp.Compare(a, b) }

func (ordered[E]) finish(x []E) bool {
	if len(x) <= leaf {
		step(len(x) * len(x) / 4)
		insertionSort(x)
		return true
	}
	return ascendingSerial(x) == len(x)
}

func (ordered[E]) partition(x []E, pivot E, orEqual bool) int {
	if !orEqual {
		return lomuto(x, pivot)
	}
	k := 0
	for i, v := range x {
		x[i], x[k] = x[k], v
		small := 0
		if v <= pivot {
			small = 1
		}
		k += small
	}
	return k
}

// lomuto moves the elements that are below the pivot to the front, and returns their number.
func lomuto[E cmp.Ordered](x []E, pivot E) int {
	k := 0
	for i, v := range x {
		x[i], x[k] = x[k], v
		small := 0
		if v < pivot {
			small = 1
		}
		k += small
	}
	return k
}

// merge works from both ends at once, so that the processor has two comparisons that do not wait for each other.
func (ordered[E]) merge(out, a, b []E) {
	i, j := 0, 0               // the first elements of a and b that are not merged yet
	p, q := len(a)-1, len(b)-1 // and the last ones
	for i < p && j < q {
		head, other, headOfB := a[i], b[j], 0
		if other < head {
			headOfB = 1
		}
		if headOfB == 1 {
			head = other
		}
		tail, other, tailOfA := b[q], a[p], 0
		if tail < other {
			tailOfA = 1
		}
		if tailOfA == 1 {
			tail = other
		}
		out[i+j], out[p+q+1] = head, tail
		i, j = i+1-headOfB, j+headOfB
		p, q = p-tailOfA, q-1+tailOfA
	}
	for i <= p && j <= q {
		if b[j] < a[i] {
			out[i+j] = b[j]
			j++
		} else {
			out[i+j] = a[i]
			i++
		}
	}
	copy(out[i+j:], a[i:p+1])
	copy(out[i+j:], b[j:q+1])
}

// A comparator has the same steps for elements that a function compares.
// The steps stay inside their slices even if the function contradicts itself.
type comparator[E any] func(a, b E) int

func (c comparator[E]) compare(a, b E) int { return c(a, b) }

func (c comparator[E]) finish(x []E) bool {
	if len(x) > leaf {
		return slices.IsSortedFunc(x, c)
	}
	step(len(x) * len(x) / 4)
	for i := 1; i < len(x); i++ {
		v := x[i]
		for j := i; j > 0 && c(v, x[j-1]) < 0; j-- {
			x[j], x[j-1] = x[j-1], v
		}
	}
	return true
}

func (c comparator[E]) partition(x []E, pivot E, orEqual bool) int {
	k := 0
	limit := bit(orEqual) // An element is small if c(element, pivot) < limit.
	if unsafe.Sizeof(pivot) > 16 {
		return c.hoare(x, pivot, limit)
	}
	for i, v := range x {
		small := 0
		if c(v, pivot) < limit {
			small = 1
		}
		x[i], x[k] = x[k], v
		k += small
	}
	return k
}

// hoare is the partition for large elements. It has branches, but moves only what is on the wrong side.
func (c comparator[E]) hoare(x []E, pivot E, limit int) int {
	for i, j := 0, len(x)-1; ; i, j = i+1, j-1 {
		for i <= j && c(x[i], pivot) < limit {
			i++
		}
		for i < j && c(x[j], pivot) >= limit {
			j--
		}
		if i >= j {
			return i
		}
		x[i], x[j] = x[j], x[i]
	}
}

func (c comparator[E]) merge(out, a, b []E) {
	var heads, tails [2]*E
	i, j := 0, 0
	p, q := len(a)-1, len(b)-1
	for i < p && j < q {
		heads[0], heads[1], tails[0], tails[1] = &a[i], &b[j], &b[q], &a[p]
		headOfB, tailOfA := 0, 0
		if c(b[j], a[i]) < 0 {
			headOfB = 1
		}
		if c(b[q], a[p]) < 0 {
			tailOfA = 1
		}
		out[i+j] = *heads[headOfB]
		out[p+q+1] = *tails[tailOfA]
		i, j = i+1-headOfB, j+headOfB
		p, q = p-tailOfA, q-1+tailOfA
	}
	for i <= p && j <= q {
		if c(b[j], a[i]) < 0 {
			out[i+j] = b[j]
			j++
		} else {
			out[i+j] = a[i]
			i++
		}
	}
	copy(out[i+j:], a[i:p+1])
	copy(out[i+j:], b[j:q+1])
}

// reverseIfDescending reverses x if it is in strictly descending order.
// Such a slice has no equal elements, so the sort stays stable.
func reverseIfDescending[E any](x []E, compare func(a, b E) int) {
	for i := 1; i < len(x); i++ {
		if compare(x[i], x[i-1]) >= 0 {
			return
		}
	}
	slices.Reverse(x)
}

// ascendingSerial returns how many elements at the start of x are in order.
func ascendingSerial[E cmp.Ordered](x []E) int {
	i := 0
	for ; i < len(x)-4; i += 4 {
		if y := x[i : i+5 : i+5]; y[0] <= y[1] && y[1] <= y[2] && y[2] <= y[3] && y[3] <= y[4] {
			continue
		}
		break // at a descent, or at a NaN
	}
	for i++; i < len(x); i++ {
		if cmp.Less(x[i], x[i-1]) {
			return i
		}
	}
	return len(x)
}
