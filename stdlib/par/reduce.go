package par

import (
	"sync/atomic"
	"unsafe"
)

// The functions here are generic, so a notebook runs them from source. They use only what is exported.

// A Number is a type that [Sum] can add.
type Number interface {
	Word | ~int8 | ~int16 | ~uint8 | ~uint16 | ~complex64 | ~complex128
}

// A Word is a type that the processor can update in one step.
type Word interface {
	~int | ~int32 | ~int64 | ~uint | ~uint32 | ~uint64 | ~float32 | ~float64
}

// Reduce combines term(0) to term(n-1), in parallel. Combine must be associative, but need not commute.
// The order of the operations depends on n alone, so a floating-point result has the same bits
// on any number of threads.
// It takes the options of [For]. With no terms, or when cancelled, the result is the zero value.
func Reduce[T any](n int, term func(i int) T, combine func(a, b T) T, options ...Option) T {
	return ReduceRange(n, func(lo, hi int) T {
		result := term(lo)
		for i := lo + 1; i < hi; i++ {
			result = combine(result, term(i))
		}
		return result
	}, combine, options...)
}

// ReduceRange is [Reduce] with one call for the terms from lo to hi-1, of which there is at least one.
func ReduceRange[T any](n int, terms func(lo, hi int) T, combine func(a, b T) T, options ...Option) (result T) {
	results := make([]T, max(0, min(n, MaxBlocks)))
	blocks := Blocks(n, func(block, lo, hi int) { results[block] = terms(lo, hi) }, options...)
	if blocks == 0 {
		return result
	}
	result = results[0]
	for _, next := range results[1:blocks] {
		result = combine(result, next)
	}
	return result
}

// Sum is [Reduce] with addition.
func Sum[T Number](n int, term func(i int) T, options ...Option) T {
	return ReduceRange(n, func(lo, hi int) (sum T) {
		for i := lo; i < hi; i++ {
			sum += term(i)
		}
		return sum
	}, func(a, b T) T { return a + b }, options...)
}

// AllReduce gives each thread of a team the combination of all their values, in the order of their numbers.
// It is also a barrier. Each thread combines the values for itself, so combine must not change its arguments.
func AllReduce[T any](t *Thread, value T, combine func(a, b T) T) T {
	all := t.Gather(&value)
	result := *all[0].(*T)
	for _, next := range all[1:] {
		result = combine(result, *next.(*T))
	}
	return result
}

// Add adds delta to *p atomically, and returns the sum.
func Add[T Word](p *T, delta T) T { return Update(p, func(old T) T { return old + delta }) }

// Update replaces *p by change(*p) atomically, and returns the new value.
// If another thread changes *p in between, Update calls change again.
func Update[T Word](p *T, change func(old T) T) T {
	// Compare-and-swap works on integers, so a float is treated as its bits.
	if unsafe.Sizeof(T(0)) == 4 {
		word := (*uint32)(unsafe.Pointer(p))
		for {
			old := atomic.LoadUint32(word)
			next := change(*(*T)(unsafe.Pointer(&old)))
			if atomic.CompareAndSwapUint32(word, old, *(*uint32)(unsafe.Pointer(&next))) {
				return next
			}
		}
	}
	word := (*uint64)(unsafe.Pointer(p))
	for {
		old := atomic.LoadUint64(word)
		next := change(*(*T)(unsafe.Pointer(&old)))
		if atomic.CompareAndSwapUint64(word, old, *(*uint64)(unsafe.Pointer(&next))) {
			return next
		}
	}
}

// Padded keeps a value out of the cache lines of its neighbours in a slice.
// The padding is 128 bytes, because some processors fetch 64-byte lines in pairs.
type Padded[T any] struct {
	Value T
	_     [128]byte
}
