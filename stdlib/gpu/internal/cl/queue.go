package cl

import (
	"runtime"
	"time"
	"unsafe"
)

// A Device is a processor that a driver offers.
type Device struct {
	object
	platform object
}

// What [Device.Text] and [Device.Number] can be asked, and the bits of DeviceType.
const (
	DeviceType          = 0x1000
	DeviceComputeUnits  = 0x1002
	DeviceMaxGroupSize  = 0x1004
	DeviceMaxAllocation = 0x1010
	DeviceMemory        = 0x101F
	DeviceLocalMemory   = 0x1023
	DeviceAvailable     = 0x1027
	DeviceHasCompiler   = 0x1028
	DeviceName          = 0x102B
	DeviceDriverVersion = 0x102D
	DeviceDoubleConfig  = 0x1032
	DeviceUnifiedMemory = 0x1035

	TypeCPU = 1 << 1
	TypeGPU = 1 << 2
)

func (d Device) Text(key uintptr) string { return d.text(getDeviceInfo, key) }
func (d Device) Number(key uintptr) int  { return d.number(getDeviceInfo, key) }

// Platform returns the name of the device's driver.
func (d Device) Platform() string {
	const platformName = 0x0902
	return d.platform.text(getPlatformInfo, platformName)
}

// A Queue is a context on one device, with its only command queue. Its methods return when the device has finished.
type Queue struct {
	object
	context object
	device  Device
}

// Open makes a queue.
func (d Device) Open() (*Queue, error) {
	defer keepSignals()()
	const contextPlatform, profiling = 0x1084, 1 << 1
	properties := [...]uintptr{contextPlatform, d.platform.id, 0}
	context, err := d.create(createContext,
		uintptr(unsafe.Pointer(&properties)), 1, uintptr(unsafe.Pointer(&d.id)), 0, 0)
	if err != nil {
		return nil, err
	}
	queue, err := d.create(createCommandQueue, context.id, d.id, profiling)
	if err != nil {
		_ = d.call(releaseContext, context.id)
		return nil, err
	}
	return &Queue{queue, context, d}, nil
}

// Release frees the queue, and the context once its buffers and programs are released too.
func (q *Queue) Release() {
	_ = q.call(releaseCommandQueue, q.id)
	_ = q.call(releaseContext, q.context.id)
}

// A Memory is a buffer on the device.
type Memory struct{ object }

// Allocate makes a buffer. A driver may find that it lacks the room only when the buffer is first used.
func (q *Queue) Allocate(size int) (Memory, error) {
	const readWrite = 1
	m, err := q.create(createBuffer, q.context.id, readWrite, uintptr(size), 0)
	return Memory{m}, err
}

func (m Memory) Release() { _ = m.call(releaseMemObject, m.id) }

// Write copies data, which is not empty, to an offset in m.
func (q *Queue) Write(m Memory, offset int, data []byte) error {
	if err := q.copy(enqueueWriteBuffer, m, offset, data); err != nil {
		return err
	}
	return q.call(finish, q.id) // A blocking write only promises that the data have left the host's buffer.
}

// Read fills data, which is not empty, from an offset in m.
func (q *Queue) Read(m Memory, offset int, data []byte) error {
	return q.copy(enqueueReadBuffer, m, offset, data)
}

func (q *Queue) copy(f function, m Memory, offset int, data []byte) error {
	const blocking = 1
	return q.call(f, q.id, m.id, blocking,
		uintptr(offset), uintptr(len(data)), uintptr(unsafe.Pointer(&data[0])), 0, 0, 0)
}

// Clear zeroes the first size bytes of m. The size is a multiple of 8.
func (q *Queue) Clear(m Memory, size int) error {
	var zero uint64
	err := q.call(enqueueFillBuffer, q.id, m.id, uintptr(unsafe.Pointer(&zero)), 8, 0, uintptr(size), 0, 0, 0)
	if err != nil {
		return err
	}
	return q.call(finish, q.id)
}

// A RunError says that a kernel started and failed. The queue is of no more use.
type RunError struct{ error }

// Run runs a kernel and returns the time that it took on the device. Offset and group may be nil.
func (q *Queue) Run(k Kernel, offset, items, group []int) (time.Duration, error) {
	start := time.Now()
	event := object{table: q.table}
	err := q.call(enqueueNDRangeKernel, q.id, k.id, uintptr(len(items)),
		uintptr(unsafe.Pointer(unsafe.SliceData(offset))),
		uintptr(unsafe.Pointer(&items[0])),
		uintptr(unsafe.Pointer(unsafe.SliceData(group))),
		0, 0, uintptr(unsafe.Pointer(&event.id)))
	if err != nil {
		return 0, err
	}
	defer func() { _ = q.call(releaseEvent, event.id) }()
	if err := q.call(waitForEvents, 1, uintptr(unsafe.Pointer(&event.id))); err != nil {
		return 0, RunError{err}
	}
	if runtime.GOOS == "darwin" { // on Apple's own processors, events count ticks in place of nanoseconds
		return time.Since(start), nil
	}
	const started, ended = 0x1282, 0x1283
	return time.Duration(event.number(getEventProfilingInfo, ended) - event.number(getEventProfilingInfo, started)), nil
}
