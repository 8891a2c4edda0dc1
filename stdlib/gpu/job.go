package gpu

import (
	"errors"
	"fmt"
	"time"
	"weak"

	"github.com/gophernb/gophernb/internal/origin"
	"github.com/gophernb/gophernb/stdlib/gpu/internal/cl"
	"github.com/gophernb/gophernb/stdlib/interrupt"
)

// A context is what a driver keeps for us on one device. A kernel that faults ends it.
type context struct {
	queue    *cl.Queue
	programs map[programKey]*cl.Program
	buffers  map[*memory]weak.Pointer[Buffer]
	// collectAt is the number of bytes in use at which to look for buffers that are garbage.
	collectAt int
	guards    byte // counts the guards that have been filled
	sweepAt   int  // the length of buffers at which to take out those that are freed
}

// A job is one call's turn on a device.
type job struct {
	*Device
	Timing
	scratch []*memory     // freed when the job ends
	used    []*Buffer     // kept from the collector until then
	waiting chan struct{} // closed when the driver returns from the call that the job last waited for
}

const (
	pollEvery = 2 * time.Millisecond
	// patience is how long a call waits for what an interrupted one has left running.
	patience = 3 * time.Second
)

// do runs work when it is its turn, and times it.
func (d *Device) do(work func(*job) error) (Timing, error) {
	origin.Note(origin.Clock)
	if d == nil || d.turn == nil {
		return Timing{}, fmt.Errorf("%w: gpu.Default returns one, or says why it cannot", ErrNoDevice)
	}
	if err := d.takeTurn(); err != nil {
		return Timing{}, err
	}
	j, start := &job{Device: d}, time.Now()
	err := func() error {
		defer j.end()
		if err := j.open(); err != nil {
			return err
		}
		err := work(j)
		if errors.As(err, new(cl.RunError)) {
			j.closeContext()
		}
		return err
	}()
	if err != nil {
		return Timing{}, fmt.Errorf("gpu: %w", err)
	}
	j.Overhead = max(time.Since(start)-j.Total(), 0)
	return j.Timing, nil
}

func (d *Device) takeTurn() error {
	interrupt.Check()
	for start := time.Now(); ; interrupt.Check() {
		select {
		case d.turn <- struct{}{}:
			return nil
		case <-time.After(pollEvery):
		}
		if what := d.leftover.Load(); what != nil && time.Since(start) > patience {
			return fmt.Errorf("gpu: the device is still busy with %s, which was interrupted, "+
				"and which OpenCL cannot stop: try again later or, if it never ends, restart the notebook's kernel",
				*what)
		}
	}
}

func (j *job) open() error {
	if j.context != nil {
		return nil
	}
	queue, err := j.handle.Open()
	if err != nil {
		return fmt.Errorf("cannot open %s (%w): it may be taken by another program, "+
			"or need a restart of this one after a kernel's fault", j.Name, err)
	}
	j.context = &context{
		queue:     queue,
		programs:  map[programKey]*cl.Program{},
		buffers:   map[*memory]weak.Pointer[Buffer]{},
		collectAt: minGarbage,
	}
	return nil
}

// closeContext frees everything on the device, so that the next call starts afresh.
func (j *job) closeContext() {
	for m := range j.context.buffers {
		m.free()
	}
	j.freeScratch()
	j.context.forgetPrograms()
	j.context.queue.Release()
	j.context = nil
}

func (j *job) freeScratch() {
	for _, m := range j.scratch {
		m.free()
	}
}

// end gives up the turn: at once or, after an interrupt, when the driver returns.
func (j *job) end() {
	leave := func() {
		j.freeScratch()
		j.leftover.Store(nil)
		<-j.turn
	}
	if j.waiting == nil {
		leave()
		return
	}
	go func() {
		<-j.waiting
		leave()
	}()
}

// await runs a driver's call that may take long. An interrupt ends the wait, but the call itself goes on.
func (j *job) await(what string, call func()) {
	interrupt.Check()
	j.waiting = make(chan struct{})
	go func() {
		defer close(j.waiting)
		call()
	}()
	defer func() {
		if j.waiting != nil {
			j.leftover.Store(&what)
		}
	}()
	poll := time.NewTicker(pollEvery)
	defer poll.Stop()
	for {
		select {
		case <-j.waiting:
			j.waiting = nil
			return
		case <-poll.C:
			interrupt.Check()
		}
	}
}
