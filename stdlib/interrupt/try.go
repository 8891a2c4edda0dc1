package interrupt

import "github.com/gophernb/gophernb/internal/hosting"

// Try calls f. If f panics, Try returns the value, and a function that panics with it again on whichever goroutine
// calls it. The report of that panic still shows where in f it began.
// The caller must call that function, unless the value is a [Signal] or an earlier panic is raised in its place.
//
//go:noinline
func Try(f func()) (value any, raise func()) {
	defer func() {
		value = recover()
		if value != nil {
			raise = hosting.Current().Carry(value)
		}
	}()
	f()
	return nil, nil
}
