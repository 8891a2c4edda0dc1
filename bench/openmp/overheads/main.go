// Command overheads times the constructs of package par with empty bodies. It runs compiled, and under gophernb run.
// It prints a name and the median nanoseconds on each line.
package main

import (
	"fmt"
	"log"
	"slices"
	"time"

	"github.com/gophernb/gophernb/stdlib/bench"
	"github.com/gophernb/gophernb/stdlib/par"
)

func fib(n int) int {
	if n < 2 {
		return n
	}
	var a, b int
	par.Go(func() { a = fib(n - 1) })
	par.Go(func() { b = fib(n - 2) })
	par.Wait()
	return a + b
}

func emptyLoop() int {
	n := par.Workers()
	for range 5000 {
		par.For(n, func(int) {})
	}
	return 5000
}

func dynamicChunk() int {
	par.For(200000, func(int) {}, par.Dynamic(1))
	return 200000
}

func team() int {
	for range 5000 {
		par.Team(0, func(*par.Thread) {})
	}
	return 5000
}

func barrier() int {
	par.Team(0, func(t *par.Thread) {
		for range 20000 {
			t.Barrier()
		}
	})
	return 20000
}

func flatTask() int {
	par.Tasks(func() {
		for range 100000 {
			par.Go(func() {})
		}
	})
	return 100000
}

func recursiveTask() int {
	var result int
	par.Tasks(func() { result = fib(23) })
	return 2*(result+17711) - 2 // fib(24) leaves
}

func dependentTask() int {
	var cells [64]int
	par.Tasks(func() {
		for i := range 30000 {
			par.Go(func() {}, par.In(&cells[(i+7)%64]), par.Out(&cells[i%64]))
		}
	})
	return 30000
}

// report times work, which returns how many operations it has done.
func report(name string, work func() int) {
	if err := bench.Compile(work); err != nil {
		log.Fatal(err)
	}
	var times [9]float64
	for i := range times {
		start := time.Now()
		count := work()
		times[i] = float64(time.Since(start)) / float64(count)
	}
	slices.Sort(times[:])
	fmt.Printf("%s %.1f\n", name, times[len(times)/2])
}

func main() {
	report("empty_loop", emptyLoop)
	report("dynamic_chunk", dynamicChunk)
	report("team", team)
	report("barrier", barrier)
	report("flat_task", flatTask)
	report("recursive_task", recursiveTask)
	report("dependent_task", dependentTask)
}
