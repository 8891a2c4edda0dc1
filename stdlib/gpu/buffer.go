package gpu

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"runtime"
	"weak"
)

// A Buffer is an array that stays on a device between calls. It stands in for the slice or matrix that it was
// made from. Its memory is freed by [Buffer.Free], or when the program can no longer reach it.
type Buffer struct {
	shape  shape
	memory *memory
}

// Upload returns a buffer with a copy of data, which is a slice of numbers or a matrix.
// A matrix is stored row after row.
func (d *Device) Upload(data any) (b *Buffer, t Timing, err error) {
	t, err = d.do(func(j *job) error {
		a, err := hostArray(arrayOf(data))
		if err != nil {
			return fmt.Errorf("cannot upload the data: %w", err)
		}
		m, err := j.place(a, true)
		if err == nil {
			b = j.keep(m, a.shape)
		}
		return err
	})
	return b, t, err
}

func hostArray(a array, err error) (array, error) {
	if a.buffer != nil {
		return array{}, errors.New("it is on a device itself")
	}
	return a, err
}

// Make returns a buffer of zeros: Make[T](d, n) stands in for a slice, and Make[T](d, rows, cols) for a matrix.
func Make[T Number](d *Device, size ...int) (*Buffer, error) {
	return d.Make(reflect.TypeFor[T]().Kind(), size...)
}

// Make is the function [Make] for a type that is known only at run time.
func (d *Device) Make(kind reflect.Kind, size ...int) (b *Buffer, err error) {
	_, err = d.do(func(j *job) error {
		element, ok := scalarOf(kind)
		if !ok || len(size) < 1 || len(size) > 2 {
			return fmt.Errorf("a buffer has a type of number and one or two sizes, not %v and %v", kind, size)
		}
		s := shape{element, 1, size[len(size)-1], len(size) == 2}
		if s.isMatrix {
			s.rows = size[0]
		}
		if s.rows < 0 || s.cols < 0 || s.cols > math.MaxInt/16/max(s.rows, 1) {
			return fmt.Errorf("there can be no buffer of %v", s)
		}
		m, err := j.allocate(s.bytes())
		if err == nil {
			// Clear works in units of 8 bytes. The last unit reaches into the guard, which is not filled yet.
			err = j.context.queue.Clear(m.Memory, s.bytes()&^7+8)
		}
		if err == nil {
			b = j.keep(m, s)
		}
		return err
	})
	return b, err
}

// keep makes a buffer of m, which is the job's only allocation.
func (j *job) keep(m *memory, s shape) *Buffer {
	b := &Buffer{s, m}
	j.scratch = nil
	c := j.context
	if len(c.buffers) >= c.sweepAt {
		for m := range c.buffers {
			if m.freed.Load() {
				delete(c.buffers, m)
			}
		}
		c.sweepAt = 2*len(c.buffers) + 64
	}
	c.buffers[m] = weak.Make(b)
	// A driver may hold up a release until its kernels have finished. All cleanups of the program share
	// one goroutine, which must not wait for that.
	runtime.AddCleanup(b, func(m *memory) { go m.free() }, m)
	return b
}

// Read copies the buffer into data, a slice or matrix with the same type and number of elements.
func (b *Buffer) Read(data any) (Timing, error) {
	return b.move("read", data, resultOf, func(j *job, a array) error { return j.download(a, b.memory) })
}

// Write copies data, a slice or matrix with the same type and number of elements, into the buffer.
func (b *Buffer) Write(data any) (Timing, error) {
	return b.move("write", data, arrayOf, func(j *job, a array) error { return j.upload(b.memory, a) })
}

// move checks that data has the buffer's shape, and copies in the direction that transfer gives.
func (b *Buffer) move(
	verb string, data any, parse func(any) (array, error), transfer func(*job, array) error,
) (Timing, error) {
	self, err := arrayOf(b)
	if err != nil {
		return Timing{}, fmt.Errorf("gpu: cannot %s the buffer: %w", verb, err)
	}
	return b.memory.device.do(func(j *job) error {
		a, err := hostArray(parse(data))
		if err == nil && !a.matches(b.shape) {
			err = fmt.Errorf("it has %v", a.shape)
		}
		if err != nil {
			return fmt.Errorf("cannot %s a buffer of %v with this argument: %w", verb, b.shape, err)
		}
		if _, err := j.place(self, false); err != nil {
			return err
		}
		return transfer(j, a)
	})
}

// Len returns the number of elements.
func (b *Buffer) Len() int { return b.shape.len() }

// Free gives the buffer's memory back. It does nothing if b is nil or freed already.
func (b *Buffer) Free() {
	if b == nil || b.memory == nil {
		return
	}
	d := b.memory.device
	free := func() {
		b.memory.free()
		<-d.turn
	}
	select {
	case d.turn <- struct{}{}:
		free()
	default: // A deferred Free must not wait for a kernel that was interrupted.
		go func() {
			d.turn <- struct{}{}
			free()
		}()
	}
}

func (b *Buffer) String() string {
	if b == nil || b.memory == nil {
		return "no buffer"
	}
	return "buffer of " + b.shape.String()
}

// Allocated returns the bytes that this program's arrays take on the device.
func (d *Device) Allocated() int {
	if d == nil {
		return 0
	}
	return int(d.held.Load())
}
