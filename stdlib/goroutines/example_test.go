package goroutines_test

import (
	"fmt"

	"github.com/gophernb/gophernb/stdlib/goroutines"
)

// In a cell this finds a goroutine leak. Here Go itself has compiled the function, so nothing can be observed.
func ExampleExplore() {
	report := goroutines.Explore(func() {
		done := make(chan bool)
		go func() { done <- true }()
	})
	fmt.Println(report.Verdict)
	// Output: unknown
}
