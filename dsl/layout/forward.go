package layout

import (
	"errors"
	"sync/atomic"
	"unsafe"
)

// A Forward is what a func value may point to. A call of it goes on to its target, another func value,
// which can be replaced at any time.
type Forward struct {
	code   unsafe.Pointer
	target unsafe.Pointer
}

var forwardAddress = forwardCode()

// Init prepares f. It must not be called before it has a target.
func (f *Forward) Init() { f.code = forwardAddress }

// SetTarget redirects f to the func value that is the given word.
func (f *Forward) SetTarget(fn unsafe.Pointer) { atomic.StorePointer(&f.target, fn) }

// IsForward reports whether the func value fn points to a [Forward].
func IsForward(fn unsafe.Pointer) bool { return fn != nil && *(*unsafe.Pointer)(fn) == forwardAddress }

// CodeOf returns the address of the code of a func value.
func CodeOf(fn unsafe.Pointer) uintptr { return *(*uintptr)(fn) }

// Captures returns the first n variables that a function literal of Go's own has captured, in the order of their first
// use. They must be pointers that are assigned only once, which the compiler captures by value.
func Captures(fn unsafe.Pointer, n int) []unsafe.Pointer {
	return unsafe.Slice((*unsafe.Pointer)(fn), 1+n)[1:]
}

// A method table holds bare code addresses, so a method is reached through a stub:
// stub i calls stubTargets[i].
var (
	stubTargets [1 << 16]*Forward
	stubsUsed   atomic.Int64
	stubBase    = firstStub()
)

const stubSize = 16

// ErrNoStubs says that the process has defined all the methods it can.
var ErrNoStubs = errors.New("too many different methods have been defined (65,536): restart the kernel")

// NewStub returns a code address that calls f.
func NewStub(f *Forward) (unsafe.Pointer, error) {
	i := int(stubsUsed.Add(1) - 1)
	if i >= len(stubTargets) {
		return nil, ErrNoStubs
	}
	stubTargets[i] = f
	return unsafe.Add(stubBase, stubSize*i), nil
}

// StubTarget returns what the stub at code calls, or nil if code is no stub.
func StubTarget(code unsafe.Pointer) *Forward {
	if i := (uintptr(code) - uintptr(stubBase)) / stubSize; i < uintptr(len(stubTargets)) {
		return stubTargets[i]
	}
	return nil
}

func forwardCode() unsafe.Pointer
func firstStub() unsafe.Pointer
