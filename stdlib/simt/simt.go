// Package simt is an exact model of how a GPU runs a kernel: one instruction for 32 threads at a time.
// It needs no GPU. Package gpu runs kernels on real ones.
//
//	x := simt.Global("x", values)
//	simt.Launch(4, 256, func(t *simt.Thread) {
//		t.If(t.ID%2 == 0, func() { t.Store(x, t.ID, 2*t.Load(x, t.ID)) })
//	})
//
// The methods of a [Thread] are its instructions. The [Result] counts divergence, memory transactions and
// bank conflicts, and draws them. [Device.Occupancy] says how many warps fit on an SM, and [Offload] says
// from which size a GPU repays its transfers.
//
// The threads of a block run one after the other from barrier to barrier. Each leaves a trace, and the traces are
// then replayed warp by warp. A kernel with a data race is refused, so no other order of the threads would give
// another answer, apart from the order of atomic additions.
// A data race, like any other mistake, causes a panic with an error that names it.
package simt

import (
	"cmp"
	"fmt"
	"math/bits"
)

// WarpSize is the number of threads that run in lock-step, and the number of banks of shared memory.
const WarpSize = 32

// The limits of a launch.
const (
	MaxBlockSize = 1024
	MaxThreads   = 1 << 26
	// MaxSteps bounds the instructions of all threads of one block together.
	MaxSteps = 1 << 23
)

// A Device describes a GPU. A field that is zero has the value of [Default].
type Device struct {
	// Warps, Blocks, Registers and SharedBytes are the most that one SM holds.
	Warps, Blocks, Registers, SharedBytes int
	// Segment is the number of aligned bytes that one transaction of global memory moves.
	Segment int
	// L1Bytes and L2Bytes are the sizes of the caches.
	L1Bytes, L2Bytes int
	// L1Latency, L2Latency and MemoryLatency are the cycles of a transaction that is served there.
	L1Latency, L2Latency, MemoryLatency int
}

// Default returns a typical GPU of a data centre.
func Default() Device {
	return Device{
		Warps: 64, Blocks: 32, Registers: 65536, SharedBytes: 128 << 10, Segment: 128,
		L1Bytes: 128 << 10, L2Bytes: 6 << 20, L1Latency: 33, L2Latency: 200, MemoryLatency: 290,
	}
}

// Launch runs a kernel on the default device, once for each thread of each block.
func Launch(blocks, threadsPerBlock int, kernel func(t *Thread)) *Result {
	return Device{}.Launch(blocks, threadsPerBlock, kernel)
}

func fail(format string, args ...any) { panic(fmt.Errorf("simt: "+format, args...)) }

func within(name string, value, least, most int) {
	if value < least || value > most {
		fail("%s is %d, but must be from %d to %d", name, value, least, most)
	}
}

// cacheWays is the associativity of both caches.
const cacheWays = 8

// complete returns d with its defaults filled in, or panics if a field is out of range.
func (d Device) complete() Device {
	field := func(name string, value *int, usual, most int) {
		*value = cmp.Or(*value, usual)
		within(name, *value, 1, most)
	}
	usual := Default()
	field("Warps", &d.Warps, usual.Warps, 1024)
	field("Blocks", &d.Blocks, usual.Blocks, 1024)
	field("Registers", &d.Registers, usual.Registers, 1<<24)
	field("SharedBytes", &d.SharedBytes, usual.SharedBytes, 1<<24)
	field("Segment", &d.Segment, usual.Segment, 256)
	field("L1Bytes", &d.L1Bytes, usual.L1Bytes, 1<<24)
	field("L2Bytes", &d.L2Bytes, usual.L2Bytes, 1<<28)
	field("L1Latency", &d.L1Latency, usual.L1Latency, 1e6)
	field("L2Latency", &d.L2Latency, usual.L2Latency, 1e6)
	field("MemoryLatency", &d.MemoryLatency, usual.MemoryLatency, 1e6)
	if d.Segment < 32 || bits.OnesCount(uint(d.Segment)) != 1 {
		fail("Segment is %d, but must be 32, 64, 128 or 256", d.Segment)
	}
	if set := d.Segment * cacheWays; d.L1Bytes%set != 0 || d.L2Bytes%set != 0 {
		fail("L1Bytes and L2Bytes are %d and %d, but must be multiples of %d", d.L1Bytes, d.L2Bytes, set)
	}
	return d
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
