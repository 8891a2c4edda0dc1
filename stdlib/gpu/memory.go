package gpu

import (
	"bytes"
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/gophernb/gophernb/stdlib/gpu/internal/cl"
	"github.com/gophernb/gophernb/stdlib/interrupt"
)

const (
	// guardSize is the room after each array in which a kernel's stray writes do no harm, and are noticed.
	// It covers a launch that is rounded up by a group of 1,024 items of 8 bytes.
	guardSize = 8 << 10
	// minGarbage is how much device memory may be in use before the garbage collector is asked to run.
	// The collector knows nothing about device memory, so it would not run by itself.
	minGarbage = 256 << 20
	// chunkSize is the most bytes that are moved between two looks for an interrupt.
	chunkSize = 32 << 20
)

// A memory is an allocation on a device.
type memory struct {
	cl.Memory
	device  *Device
	size    int  // without the guard
	pattern byte // fills the guard; 0 until a user's kernel needs one
	freed   atomic.Bool
}

// free may be called more than once, and from any goroutine.
func (m *memory) free() {
	if !m.freed.Swap(true) {
		m.Release()
		m.device.held.Add(-int64(m.size))
	}
}

// allocate returns memory that lasts as long as the job.
func (j *job) allocate(size int) (*memory, error) {
	if most := j.handle.Number(cl.DeviceMaxAllocation) - guardSize; size > most {
		return nil, fmt.Errorf("an array of %s is too large: %s takes at most %s in one piece",
			bytesText(size), j.Name, bytesText(most))
	}
	if j.Allocated()+size > min(j.context.collectAt, j.Memory/2) {
		j.collect()
		j.context.collectAt = max(2*(j.Allocated()+size), minGarbage)
	}
	if j.Allocated()+size > j.Memory {
		return nil, j.outOfMemory(size, nil)
	}
	handle, err := j.context.queue.Allocate(size + guardSize)
	if err != nil {
		return nil, j.outOfMemory(size, err)
	}
	m := &memory{Memory: handle, device: j.Device, size: size}
	j.held.Add(int64(size))
	j.scratch = append(j.scratch, m)
	// Drivers put off finding the room until it is used. This makes them do it now, outside the time of a transfer.
	if err := j.context.queue.Write(handle, size, make([]byte, 1)); err != nil {
		return nil, j.outOfMemory(size, err)
	}
	return m, nil
}

func (j *job) outOfMemory(size int, cause error) error {
	const format = "%s has no room for %s: this program holds %s of its %s; Free the buffers that you are done with"
	err := fmt.Errorf(format, j.Name, bytesText(size), bytesText(j.Allocated()), bytesText(j.Memory))
	return errors.Join(err, cause)
}

// collect frees the memory of the buffers that the program can no longer reach.
func (j *job) collect() {
	if len(j.context.buffers) > 0 {
		runtime.GC()
	}
	for m, buffer := range j.context.buffers {
		if buffer.Value() == nil {
			m.free()
			delete(j.context.buffers, m)
		}
	}
}

// place returns the device's memory for a: a buffer's own, or new memory, to which a is copied if fill is set.
func (j *job) place(a array, fill bool) (*memory, error) {
	if b := a.buffer; b != nil {
		switch {
		case b.memory.device != j.Device:
			return nil, fmt.Errorf("a buffer on %s cannot be used on %s", b.memory.device.Name, j.Name)
		case b.memory.freed.Load():
			return nil, fmt.Errorf("the buffer of %v has been freed, by Free or by a kernel's fault", b.shape)
		}
		j.used = append(j.used, b)
		return b.memory, nil
	}
	m, err := j.allocate(a.bytes())
	if err == nil && fill {
		err = j.upload(m, a)
	}
	return m, err
}

func (j *job) upload(m *memory, a array) error {
	j.Uploaded += a.bytes()
	return transfer(a, &j.Timing.Upload, func(offset int, chunk []byte) error {
		if !a.isPacked() {
			a.eachRun(offset, chunk, func(host, packed []byte) { copy(packed, host) })
		}
		return j.context.queue.Write(m.Memory, offset, chunk)
	})
}

// download copies m to a, unless a is the buffer itself.
func (j *job) download(a array, m *memory) error {
	if a.buffer != nil {
		return nil
	}
	j.Downloaded += a.bytes()
	return transfer(a, &j.Download, func(offset int, chunk []byte) error {
		err := j.context.queue.Read(m.Memory, offset, chunk)
		if err == nil && !a.isPacked() {
			a.eachRun(offset, chunk, func(host, packed []byte) { copy(host, packed) })
		}
		return err
	})
}

// transfer calls move for each chunk of a, and adds the time to clock.
// The chunk is part of a, or spare memory if a has gaps.
func transfer(a array, clock *time.Duration, move func(offset int, chunk []byte) error) error {
	defer func(start time.Time) { *clock += time.Since(start) }(time.Now())
	var spare []byte
	if !a.isPacked() {
		spare = make([]byte, min(a.bytes(), chunkSize))
	}
	for offset := 0; offset < a.bytes(); offset += chunkSize {
		interrupt.Check()
		chunk := spare
		if spare == nil {
			chunk = a.host[offset:]
		}
		if err := move(offset, chunk[:min(a.bytes()-offset, chunkSize)]); err != nil {
			return err
		}
	}
	return nil
}

// guard fills the room after m with a pattern.
// Each array has a different pattern, so that a copy from one guard to another is noticed too.
func (j *job) guard(m *memory) error {
	if m.pattern != 0 {
		return nil
	}
	j.context.guards++
	m.pattern = 0x91 + j.context.guards%23 // Read as floats, these patterns are so small that any addition shows.
	return j.context.queue.Write(m.Memory, m.size, bytes.Repeat([]byte{m.pattern}, guardSize))
}

// overrun returns the offset in m of the first byte of its guard that has changed, or -1.
func (j *job) overrun(m *memory) (int, error) {
	guard := make([]byte, guardSize)
	if err := j.context.queue.Read(m.Memory, m.size, guard); err != nil {
		return 0, err
	}
	for i, b := range guard {
		if b != m.pattern {
			m.pattern = 0
			return m.size + i, nil
		}
	}
	return -1, nil
}
