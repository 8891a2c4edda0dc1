package par_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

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

func TestTasks(t *testing.T) {
	onCrews(t, func(t *testing.T) {
		par.Tasks(func() { equal(t, "fib", fib(18), 2584) })

		var count atomic.Int64
		var chain func(left int)
		chain = func(left int) {
			count.Add(1)
			if left > 1 {
				par.Go(func() { chain(left - 1) })
			}
		}
		par.Tasks(func() {
			chain(20_000)
			for range 5000 {
				par.Go(func() { par.Go(func() { count.Add(1) }) })
			}
		})
		equal(t, "tasks", count.Load(), 25_000)

		inOrder := 0
		par.Tasks(func() {
			for i := range 10_000 {
				par.Go(func() { equal(t, "turn", inOrder, i); inOrder++ }, par.InOut(&inOrder))
			}
		})

		sections := make([]func(), 1000)
		for i := range sections {
			sections[i] = func() { count.Add(-25) }
		}
		par.Do(sections...)
		equal(t, "sections", count.Load(), 0)
	})
}

func TestWaitIsForChildrenOnly(t *testing.T) {
	began, waited, ended := make(chan bool), make(chan bool), false
	par.Tasks(func() {
		par.Go(func() { par.Go(func() { close(began); <-waited; ended = true }) })
		<-began
		par.Wait()
		close(waited)
	}, par.Threads(2))
	equal(t, "the grandchild has ended", ended, true)
}

func TestPriority(t *testing.T) {
	order := ""
	par.Tasks(func() {
		for i, priority := range []int{1, 0, 5, 1, 9} {
			par.Go(func() { order += "abcde"[i : i+1] }, par.Priority(priority))
		}
	}, par.Threads(1))
	equal(t, "order", order, "ecadb")
}

// Tasks that declare all their uses give the result of the serial program.
func TestDependences(t *testing.T) {
	onCrews(t, func(t *testing.T) {
		for seed := range uint64(20) {
			program := func(spawn func(func(), ...par.Option)) (v [6]int) {
				par.Tasks(func() {
					r := rand.New(rand.NewPCG(seed, 2))
					for i := range 400 {
						a, b := &v[r.IntN(len(v))], &v[r.IntN(len(v))]
						switch priority := par.Priority(r.IntN(2)); r.IntN(4) {
						case 0:
							spawn(func() { *a = *b + i }, par.In(b), par.Out(a), priority)
						case 1:
							spawn(func() { *a = *a*3 ^ i }, par.InOut(a), priority)
						default:
							spawn(func() {
								old := *a
								runtime.Gosched()
								*a = old + i
								*b += 2 * i
							}, par.MutexInOut(a, b), priority)
						}
					}
				})
				return v
			}
			equal(t, fmt.Sprint("seed ", seed), program(par.Go), program(func(f func(), _ ...par.Option) { f() }))
		}
	})
}

func TestReadersOverlapAndUpdatersCommute(t *testing.T) {
	var x, y int
	meeting, second := make(chan bool), make(chan bool)
	par.Tasks(func() {
		par.Go(func() { meeting <- true }, par.In(&x))
		par.Go(func() { <-meeting }, par.In(&x))
		par.Go(func() { <-second }, par.Out(&y))
		par.Go(func() { x = 10*x + 1 }, par.MutexInOut(&x), par.In(&y))
		par.Go(func() { x = 10*x + 2; close(second) }, par.MutexInOut(&x))
	}, par.Threads(4))
	equal(t, "order", x, 21)
}

func TestCancellingEndsAWaitForACriticalSection(t *testing.T) {
	held, release := make(chan bool), make(chan bool)
	defer close(release)
	go par.Critical(t.Name(), func() { close(held); <-release })
	<-held
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	par.For(2, func(int) { par.Critical(t.Name(), func() { t.Error("the section was entered") }) }, par.Context(ctx))
	equal(t, "the cause", ctx.Err(), context.DeadlineExceeded)
}
