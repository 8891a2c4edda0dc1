package search

import (
	"sync"
	"sync/atomic"

	"github.com/gophernb/gophernb/stdlib/interrupt"
)

// share does the jobs 0 to n-1 on the caller's goroutine, which is core 0, and on others.
// Once all have stopped, it raises again the panic of the lowest job that had one.
func share(cores, n int, job func(core, i int)) {
	interrupt.Check()
	cores = min(cores, n)
	if cores <= 1 {
		for i := range n {
			job(0, i)
		}
		return
	}
	var (
		next    atomic.Int64
		wg      sync.WaitGroup
		mu      sync.Mutex
		failed  = n
		failure any
	)
	work := func(core int) {
		var i int
		defer func() {
			if p := recover(); p != nil {
				next.Store(int64(n))
				mu.Lock()
				defer mu.Unlock()
				if _, stop := p.(interrupt.Signal); stop {
					i = -1
				}
				if i < failed {
					failed, failure = i, p
				}
			}
		}()
		for i = int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			job(core, i)
		}
	}
	for core := 1; core < cores; core++ {
		wg.Go(func() { work(core) })
	}
	work(0)
	wg.Wait()
	if failure != nil {
		panic(failure)
	}
}
