package interrupt_test

import (
	"fmt"

	"github.com/gophernb/gophernb/stdlib/interrupt"
)

// A library hands a panic from one of its goroutines to its caller.
func ExampleTry() {
	raised := make(chan func())
	go func() {
		_, raise := interrupt.Try(func() {
			interrupt.Check()
			panic("the task failed")
		})
		raised <- raise
	}()

	defer func() { fmt.Println(recover()) }()
	raise := <-raised
	raise()
	// Output: the task failed
}
