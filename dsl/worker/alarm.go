package worker

import (
	"encoding/binary"
	"os"
	"sync/atomic"
	"time"
)

// How often the worker looks for alarms, with and without a running cell.
const (
	busyAlarmCheck = 10 * time.Millisecond
	idleAlarmCheck = 500 * time.Millisecond
)

// An alarm is a second way to learn of an interrupt, or that the client is gone.
//
// Go runs a goroutine that input has woken after all that are runnable, which takes seconds if a cell has
// a thousand spinning. One that a timer starts runs next, unless another timer fires at the same moment.
// So several timers are always set, and whichever gets through looks at the pipe and sets them all again.
// It takes no lock, since a goroutine that is preempted with one goes to the back of the same queue.
type alarm struct {
	pipe      *os.File // carries the IDs of cells to interrupt
	interrupt func(cell int) bool
	tick      func() // other periodic work, whose own timer would get in the way of these
	period    atomic.Int64
	cell      atomic.Int64 // the last from the pipe
	timers    [16]*time.Timer
}

func newAlarm(pipe *os.File, interrupt func(cell int) bool, tick func()) *alarm {
	a := &alarm{pipe: pipe, interrupt: interrupt, tick: tick}
	for i := range a.timers {
		a.timers[i] = time.AfterFunc(time.Hour, a.check)
	}
	a.checkEvery(idleAlarmCheck)
	return a
}

// checkEvery sets the time between looks at the pipe.
func (a *alarm) checkEvery(period time.Duration) {
	a.period.Store(int64(period))
	a.setTimers()
}

func (a *alarm) setTimers() {
	for i, t := range a.timers {
		t.Reset(time.Duration(int64(i+1) * a.period.Load()))
	}
}

func (a *alarm) check() {
	a.setTimers()
	var ids [256]byte
	if n := readNow(a.pipe, ids[:]); n == 0 {
		exitWithChildren()
	} else if n >= 8 {
		a.cell.Store(int64(binary.LittleEndian.Uint64(ids[n-8:])))
	}
	if cell := a.cell.Load(); cell != 0 {
		a.interrupt(int(cell))
	}
	a.tick()
}
