package rt

import (
	"context"
	"io"
	"reflect"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/gophernb/gophernb/dsl/layout"
)

// These tests play the part of a cell's code, which polls and waits through this package.
// None is parallel, because the deadlock detector looks at the whole process.

// receive is a cell's <-c.
func receive[T any](c <-chan T) {
	select {
	case <-c:
	case <-BeginWait(false):
	}
	EndWait(false, "chan receive")
}

func waits(gr *Group) (operations []string) {
	for _, w := range gr.Witnesses() {
		operations = append(operations, w.Waiting)
	}
	slices.Sort(operations)
	return operations
}

func TestDeadlockNamesEveryWait(t *testing.T) {
	gr := NewGroup()
	s := gr.Run(func() {
		var mu sync.Mutex
		var rw sync.RWMutex
		var wg sync.WaitGroup
		lock(&mu)
		lockForWriting(&rw)
		addToGroup(&wg, 1)
		Go(func() { lock(&mu) })
		Go(func() { lockForReading(&rw) })
		Go(func() { waitForGroup(&wg) })
		Go(func() { Select(nil, false, "select") })
		Go(func() {
			cond := sync.NewCond(new(sync.Mutex))
			lockLocker(cond.L)
			defer unlockLocker(cond.L) // The stopped Wait has released the lock already.
			waitForCond(cond)
		})
		receive(make(chan int))
	})
	if s == nil || s.Kind != Deadlock {
		t.Fatalf("got %v", s)
	}
	await(time.Minute, gr.IsIdle)
	want := []string{
		"chan receive", "select", "sync.Cond.Wait", "sync.Mutex.Lock", "sync.RWMutex.RLock", "sync.WaitGroup.Wait",
	}
	if got := waits(gr); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestPipeCanDeadlock(t *testing.T) {
	r, w := io.Pipe()
	gr := NewGroup()
	context.AfterFunc(gr.Context(), func() { _ = w.Close() })
	if s := gr.Run(func() { _, _ = r.Read(make([]byte, 1)) }); s == nil || s.Kind != Deadlock {
		t.Errorf("got %v", s)
	}
}

func TestWaitThatTimeEndsIsNoDeadlock(t *testing.T) {
	const pause = 200 * time.Millisecond // The detector looks several times meanwhile.
	for name, wait := range map[string]func(){
		"sleep": func() { sleep(pause) },
		"AfterFunc": func() {
			fired := make(chan bool)
			afterFunc(pause, func() { close(fired) })
			receive(fired)
		},
		"deadline": func() {
			ctx, cancel := expectEnd(context.WithTimeout(context.Background(), pause))
			defer cancel()
			receive(ctx.Done())
		},
		"reflection": func() { reflect.ValueOf(time.After(pause)).Recv() },
	} {
		if s := NewGroup().Run(wait); s != nil {
			t.Errorf("%s: got %v", name, s)
		}
	}
	timers.Clear()
}

// mustRun runs main in a group, and fails the test if anything stops it.
func mustRun(t *testing.T, gr *Group, main func()) {
	t.Helper()
	if s := gr.Run(main); s != nil {
		t.Fatalf("the group was stopped: %+v", s)
	}
}

func TestInterruptRunsDeferredCallsAndSparesOtherGroups(t *testing.T) {
	other, release := NewGroup(), make(chan bool)
	mustRun(t, other, func() { Go(func() { receive(release) }) })

	gr, cleaned := NewGroup(), false
	s := gr.Run(func() {
		g := Current()
		p := g.Try(func() {
			gr.Stop(&Signal{Kind: Interrupted})
			Poll()
		})
		g.Rethrow(g.Deferred(p, func() {
			Poll()
			cleaned = Recover() == nil
		}))
	})
	await(time.Minute, gr.IsIdle)
	if s == nil || s.Kind != Interrupted || !cleaned {
		t.Errorf("got %v; cleaned up: %t", s, cleaned)
	}
	if other.IsIdle() {
		t.Error("the goroutine of another group has ended")
	}
	close(release)
	await(time.Minute, other.IsIdle)
}

func TestPanicStopsTheGroupOnlyWhileItsCellRuns(t *testing.T) {
	s := NewGroup().Run(func() {
		Go(func() { panic("early") })
		receive(make(chan int))
	})
	if s == nil || s.Kind != Panicked || s.Value != "early" || s.InMain {
		t.Errorf("got %+v", s)
	}

	gr, start, late := NewGroup(), make(chan bool), make(chan *Signal)
	gr.Late = func(s *Signal) { late <- s }
	s = gr.Run(func() {
		Go(func() {
			receive(start)
			panic("late")
		})
	})
	close(start)
	if reported := <-late; s != nil || reported.Value != "late" || gr.Context().Err() != nil {
		t.Errorf("got %v, and then %+v", s, reported)
	}
}

func TestGoroutineOfALibraryInheritsTheGroup(t *testing.T) {
	gr := NewGroup()
	mustRun(t, gr, func() {
		parent, result := Current(), make(chan *Goroutine)
		go func() { result <- Current() }()
		if child := <-result; child == parent || child.Group() != gr || parent.id != layout.GoroutineID() {
			t.Errorf("the parent is %+v, and the child %+v", parent, child)
		}
	})
}

func TestLockExcludes(t *testing.T) {
	const goroutines, turns = 8, 2000
	count := 0
	s := NewGroup().Run(func() {
		var mu sync.Mutex
		var wg sync.WaitGroup
		for range goroutines {
			goInGroup(&wg, func() {
				for range turns {
					lock(&mu)
					count++
					unlock(&mu)
				}
			})
		}
		waitForGroup(&wg)
	})
	if s != nil || count != goroutines*turns {
		t.Errorf("got %d, %v", count, s)
	}
}

func TestPauseHoldsGoroutinesAtTheirPolls(t *testing.T) {
	gr, release := NewGroup(), make(chan bool)
	passed := make(chan bool, 1)
	mustRun(t, gr, func() {
		Go(func() {
			receive(release)
			passed <- true
		})
	})
	Pause(func(bool) {
		close(release)
		await(time.Minute, layout.IsAlone)
		if len(passed) > 0 {
			t.Error("a goroutine has run during the pause")
		}
	})
	<-passed
}
