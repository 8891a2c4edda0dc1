package threads_test

import (
	"fmt"

	"github.com/gophernb/gophernb/stdlib/threads"
)

// Two threads add 1 to a counter with no lock, and one update may be lost.
func Example() {
	program := func(p *threads.Program) {
		counter := p.Var("counter", 0)
		p.Go("A", func() { counter.Store(counter.Load() + 1) })
		p.Go("B", func() { counter.Store(counter.Load() + 1) })
	}
	fmt.Println(threads.Outcomes(program).Values("counter"))
	fmt.Println(threads.Explore(program).Reason)
	// Output:
	// [1 2]
	// data race on counter: A is about to write it and B to read it, and nothing orders the two
}
