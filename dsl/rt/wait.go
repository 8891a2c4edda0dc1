package rt

import (
	"os"
	"reflect"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/layout"
)

// Wait returns the arguments of [BeginWait] and [EndWait] for a Select of b.
func Wait(b *ir.Body, in *ir.Instr) (alarm bool, operation string) {
	operation = "select"
	for c := range in.Cases {
		elem := b.Regs[c.Channel].Type.Elem()
		alarm = alarm || elem == reflect.TypeFor[time.Time]() || elem == reflect.TypeFor[os.Signal]()
		if len(in.Args) == 2 && c.Sends {
			operation = "chan send"
		} else if len(in.Args) == 2 {
			operation = "chan receive"
		}
	}
	return alarm, operation
}

// BeginWait returns the channel that a blocking select must also receive from.
// Alarm says that a timer or a signal can end the wait.
func BeginWait(alarm bool) <-chan struct{} {
	if alarm {
		alarms.Add(1)
	}
	return Current().wake
}

// EndWait follows the select, and unwinds the goroutine if it has to stop.
func EndWait(alarm bool, operation string) { Current().endWait(alarm, operation) }

func (g *Goroutine) endWait(alarm bool, operation string) {
	if alarm {
		alarms.Add(-1)
	}
	waitIfPaused()
	if g.Stopped() {
		g.unwind(operation)
	}
}

// scheduler is set once there is machine code, which waits between [BeginPlainWait] and [Goroutine.EndPlainWait].
var scheduler atomic.Pointer[layout.Scheduler]

// BeginPlainWait is [BeginWait] for a send, a receive or a select that gets no other case.
// The channel is any of those that it waits on, and nil only if all are.
func BeginPlainWait(channel unsafe.Pointer, alarm bool, operation string) *Goroutine {
	g := Current()
	if alarm {
		alarms.Add(1)
	}
	if channel == nil {
		<-g.wake
	}
	g.SetChannel(channel)
	if g.Stopped() {
		g.EndPlainWait(alarm, operation)
	}
	return g
}

// EndPlainWait follows the wait. If that was called off, the goroutine unwinds here, and never sees the result.
func (g *Goroutine) EndPlainWait(alarm bool, operation string) {
	g.SetChannel(nil)
	g.endWait(alarm, operation)
}

// callOffPlainWaits wakes the goroutines of a stopped group that wait on channels.
// It looks again after the pause, for those that were just about to wait. No other can begin to.
func (gr *Group) callOffPlainWaits(pause time.Duration) {
	isMember := func(l *layout.Local) bool { return (*Goroutine)(unsafe.Pointer(l)).group == gr }
	if s := scheduler.Load(); s != nil && s.CallOff(isMember) {
		go func() {
			time.Sleep(pause)
			gr.callOffPlainWaits(2 * pause)
		}()
	}
}

// Select is a blocking reflect.Select between [BeginWait] and [EndWait].
// The deadlock detector tells it from one that a cell calls itself, which may be waiting for a timer.
func Select(cases []reflect.SelectCase, alarm bool, operation string) (chosen int, received reflect.Value, ok bool) {
	wake := reflect.SelectCase{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(BeginWait(alarm))}
	chosen, received, ok = reflect.Select(append(cases, wake))
	EndWait(alarm, operation)
	return chosen, received, ok
}

func sleep(d time.Duration) {
	if d <= 0 {
		return
	}
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-BeginWait(true):
	}
	EndWait(true, "time.Sleep")
}

// A coroutine of iter.Pull is a goroutine that takes turns with its caller.
type coroutine chan struct{}

func newCoroutine(body func(coroutine)) coroutine {
	c := make(coroutine)
	Go(func() {
		defer close(c)
		c.awaitTurn()
		body(c)
	})
	return c
}

func (c coroutine) awaitTurn() {
	select {
	case <-c:
	case <-BeginWait(false):
	}
	EndWait(false, "iter.Pull")
}

func (c coroutine) swap() {
	c <- struct{}{}
	c.awaitTurn()
}
