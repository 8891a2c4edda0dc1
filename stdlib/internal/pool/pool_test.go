package pool

import (
	"context"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"unsafe"
)

// onCrew runs body as an outermost scope with the given number of workers.
func onCrew(workers int, body func(*Worker)) { Run(Current(), Config{Workers: workers}, body) }

// here returns the worker that runs the calling task.
func here() *Worker { return Current().Worker }

func panicOf(f func()) (value any) {
	defer func() { value = recover() }()
	f()
	return nil
}

func TestDequeGivesEachTaskOnce(t *testing.T) {
	tasks := make([]Task, 50_000)
	var d deque
	var pushedAll atomic.Bool
	var thieves sync.WaitGroup
	take := func(task *Task) { task.state.Add(1) }
	for range 3 {
		thieves.Go(func() {
			for !pushedAll.Load() {
				if task, place := d.peek(); task != nil && d.steal(place) {
					take(task)
				} else {
					runtime.Gosched()
				}
			}
		})
	}
	random := rand.New(rand.NewPCG(1, 2))
	for i := range tasks {
		d.push(&tasks[i])
		if random.IntN(3) > 0 {
			continue
		}
		if task := d.pop(0); task != nil {
			take(task)
		}
	}
	for task := d.pop(0); task != nil; task = d.pop(0) {
		take(task)
	}
	pushedAll.Store(true)
	thieves.Wait()
	for i := range tasks {
		if n := tasks[i].state.Load(); n != 1 {
			t.Fatalf("task %d was taken %d times", i, n)
		}
	}
}

func TestDequeKeepsItsOrderWhenItGrows(t *testing.T) {
	tasks := make([]Task, 3*plenty)
	var d deque
	for i := range tasks {
		if isOldest := d.push(&tasks[i]); isOldest != (i == 0) {
			t.Fatalf("push %d reports %v", i, isOldest)
		}
	}
	oldest, place := d.peek()
	if oldest != &tasks[0] || !d.steal(place) || d.steal(place) {
		t.Fatal("the oldest task should be stolen exactly once")
	}
	const mark = 5
	for i := len(tasks) - 1; i >= mark; i-- {
		if d.pop(mark) != &tasks[i] {
			t.Fatalf("pop does not give task %d", i)
		}
	}
	if d.pop(mark) != nil {
		t.Error("pop went below its mark")
	}
}

// The tasks do not wait for their children, and the root spawns more than a deque holds.
func TestRunWaitsForAllDescendants(t *testing.T) {
	for _, workers := range []int{1, 2, 5} {
		var ran atomic.Int64
		var grow func(depth int)
		grow = func(depth int) {
			ran.Add(1)
			for range min(2, depth) {
				here().Spawn(func() { grow(depth - 1) })
			}
		}
		onCrew(workers, func(w *Worker) {
			for range 2 * plenty {
				w.Spawn(func() { grow(3) })
			}
		})
		if got, want := ran.Load(), int64(2*plenty*(1+2+4+4)); got != want {
			t.Errorf("%d workers ran %d tasks, want %d", workers, got, want)
		}
		if Current() != nil {
			t.Error("the caller still has a Local")
		}
	}
}

func TestWaitChildrenSeesTheirResults(t *testing.T) {
	var fib func(n int) int
	fib = func(n int) int {
		if n < 2 {
			return n
		}
		var parts [2]int
		here().Fork(2, func(i int) func() { return func() { parts[i] = fib(n - 1 - i) } })
		here().WaitChildren()
		return parts[0] + parts[1]
	}
	got := 0
	onCrew(4, func(*Worker) { got = fib(18) })
	if got != 2584 {
		t.Errorf("fib(18) is %d", got)
	}
}

func TestAssignedTasksRunAtOnce(t *testing.T) {
	const size = 6
	var arrived atomic.Int32
	var seen [size]atomic.Int32
	onCrew(size, func(w *Worker) {
		w.Assign(size, func() {
			seen[here().Index()].Add(1)
			arrived.Add(1)
			here().Notify()
			here().Await(false, "", func() bool { return arrived.Load() == size })
		})
	})
	for i := range seen {
		if n := seen[i].Load(); n != 1 {
			t.Errorf("worker %d ran %d tasks", i, n)
		}
	}
}

func TestPrioritiesThenAge(t *testing.T) {
	var order []int
	onCrew(1, func(w *Worker) {
		for i, priority := range []int{1, 3, 0, 2, 3} {
			w.SpawnOn(Terms{Priority: priority}, nil, func() { order = append(order, i) }, nil)
		}
	})
	if !slices.Equal(order, []int{1, 4, 3, 0, 2}) {
		t.Errorf("the tasks ran in the order %v", order)
	}
}

// Each task must see the value that it would see if all ran in the order in which they were spawned.
func TestDependencesKeepTheSerialResult(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var values, serial [3]int
	onCrew(4, func(w *Worker) {
		for i := range 2 * window {
			v, access := random.IntN(len(values)), Access(random.IntN(3))
			before := serial[v]
			if access != Read {
				serial[v] += i
			}
			w.SpawnOn(Terms{}, []Use{{unsafe.Pointer(&values[v]), access}}, func() {
				seen := values[v]
				if access != Exclusive && seen != before {
					t.Errorf("task %d sees %d, want %d", i, seen, before)
				}
				if access != Read {
					runtime.Gosched() // An overlapping task would now lose an update.
					values[v] = seen + i
				}
			}, nil)
		}
	})
	if values != serial {
		t.Errorf("the values are %v, want %v", values, serial)
	}
}

func TestPanicStopsTheScopeAndLeavesTheCrewUsable(t *testing.T) {
	got := panicOf(func() {
		onCrew(1, func(w *Worker) {
			w.Spawn(func() { t.Error("a task began after the panic") })
			w.Spawn(func() { Run(Current(), Config{}, func(*Worker) { panic("inner") }) })
		})
	})
	ran := false
	onCrew(1, func(w *Worker) { w.Spawn(func() { ran = true }) })
	if got != "inner" || !ran {
		t.Errorf("recovered %v; the next job ran: %v", got, ran)
	}
}

func TestCancelUnwindsNestedScopes(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	unwound := false
	Run(nil, Config{Workers: 2, Context: ctx}, func(*Worker) {
		defer func() { unwound = true }()
		Run(Current(), Config{}, func(w *Worker) {
			cancel()
			w.Poll()
			t.Error("Poll returned in a cancelled scope")
		})
		t.Error("the outer body went on")
	})
	if !unwound {
		t.Error("the deferred call did not run")
	}
}

func TestGoexitOnAnotherWorkerEndsTheCaller(t *testing.T) {
	for range 2 { // The second round needs the worker whose goroutine has exited.
		var caller sync.WaitGroup
		caller.Go(func() {
			onCrew(2, func(w *Worker) {
				w.Assign(2, func() {
					if here().Index() == 1 {
						runtime.Goexit()
					}
				})
			})
			t.Error("Run returned")
		})
		caller.Wait()
	}
}

func TestIsUnderAgreesWithParentLinks(t *testing.T) {
	var chain []*Task
	var descend func(w *Worker)
	descend = func(w *Worker) {
		chain = append(chain, w.Task())
		switch {
		case len(chain) == 150:
		case len(chain)%3 == 0:
			w.Spawn(func() { descend(w) })
		default:
			Run(Current(), Config{}, descend)
		}
	}
	onCrew(1, descend)
	for i, task := range chain {
		for j, ancestor := range chain {
			if got := task.isUnder(ancestor); got != (j <= i) {
				t.Fatalf("task %d under task %d: got %v", i, j, got)
			}
		}
	}
}
