package prelude

import (
	"github.com/gophernb/gophernb/stdlib/check"
	"github.com/gophernb/gophernb/stdlib/goroutines"
)

// Explore runs f on every schedule of its goroutines, and reports a data race, a deadlock, a goroutine leak, a panic,
// a failed [Expect] or an endless loop. See package goroutines for its options.
//
//	Explore(func() {
//		done := make(chan bool)
//		go func() { done <- true }()
//	}) // violated by a goroutine leak
func Explore(f func(), options ...check.Option) *goroutines.Report {
	return goroutines.Explore(f, options...)
}

// Trace runs f once, and draws what its goroutines did.
func Trace(f func(), options ...check.Option) *goroutines.Report {
	return goroutines.Trace(f, options...)
}
