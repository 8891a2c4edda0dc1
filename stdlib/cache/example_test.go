package cache_test

import (
	"fmt"

	"github.com/gophernb/gophernb/stdlib/cache"
)

// A walk down the columns of a matrix uses one number of each line that it fetches.
func Example() {
	m := cache.New(cache.Level{Size: 1 * cache.KB})
	a := m.Matrix("a", 32, 32)
	for j := range 32 {
		for i := range 32 {
			a.At(i, j)
		}
	}
	fmt.Println(m.Report().Level(1).Misses, "of 1024 accesses miss")
	// Output: 1024 of 1024 accesses miss
}
