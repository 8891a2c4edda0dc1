package interrupt_test

import (
	"errors"
	"fmt"

	"github.com/gophernb/gophernb/stdlib/interrupt"
)

type stop struct{ error }

func (stop) Interrupt() {}

// A host stops an endless library call.
func Example() {
	interrupt.SetHook(func() { panic(stop{errors.New("time is up")}) })
	defer interrupt.SetHook(func() {})
	defer func() { fmt.Println(recover().(interrupt.Signal)) }()

	for {
		interrupt.Check()
	}
	// Output: time is up
}
