package prelude

import "github.com/gophernb/gophernb/stdlib/bench"

// Bench plans to time a function in compiled form, with warm-up and repeats:
//
//	Bench("fib", fib).Sizes(10, 20, 30).Run()
//	Bench("serial", sum).With("parallel", parallelSum).Sizes(1e7).Workers(2, 4, 8).Run()
//
// The function takes the size, the number of workers, both or neither.
// If it returns a func(), it is set-up, and only that func is timed.
func Bench(name string, f any) bench.Plan { return bench.Of(name, f) }
