package simt

import (
	"github.com/gophernb/gophernb/stdlib/cache"
	"github.com/gophernb/gophernb/stdlib/internal/turns"
	"github.com/gophernb/gophernb/stdlib/interrupt"
)

// A launch is the state of a running kernel.
type launch struct {
	*Result
	block   []Thread
	threads *turns.Group
	running *Thread
	steps   int // of this block
	arrays  []*usage
	caches  *cache.Machine
	sites   sites
	// phase counts the barriers and blocks so far. firstPhase is the phase in which this block began.
	phase, firstPhase uint32
}

// Launch runs a kernel once for each thread of each block. The blocks run one after the other on one SM.
func (d Device) Launch(blocks, threadsPerBlock int, kernel func(t *Thread)) *Result {
	d = d.complete()
	within("the number of threads per block", threadsPerBlock, 1, min(MaxBlockSize, d.Warps*WarpSize))
	within("the number of blocks", blocks, 1, MaxThreads/threadsPerBlock)
	l := &launch{
		Result: &Result{Blocks: blocks, BlockSize: threadsPerBlock, device: d, stories: map[int]*story{}},
		block:  make([]Thread, threadsPerBlock),
		sites:  sites{byStack: map[uint64]site{}, byPlace: map[uint64]site{}},
		caches: cache.Hierarchy{Memory: d.MemoryLatency, Levels: []cache.Level{
			{Size: d.L1Bytes, Line: d.Segment, Ways: cacheWays, Latency: d.L1Latency},
			{Size: d.L2Bytes, Line: d.Segment, Ways: cacheWays, Latency: d.L2Latency},
		}}.New(),
	}
	l.threads = turns.New(threadsPerBlock, func(i int) { kernel(&l.block[i]) })
	defer func() {
		l.running = nil
		l.threads.Close()
	}()
	for block := range blocks {
		l.runBlock(block)
		for first := 0; first < threadsPerBlock; first += WarpSize {
			l.replay(l.block[first:min(first+WarpSize, threadsPerBlock)])
		}
	}
	for _, u := range l.arrays {
		l.Traffic = append(l.Traffic, u.Traffic)
	}
	l.Loads = l.caches.Report()
	return l.Result
}

// runBlock runs each thread of a block up to the next barrier, until all have ended.
// Every thread must stop where thread 0 did.
func (l *launch) runBlock(block int) {
	for i := range l.block {
		l.block[i] = Thread{
			ID: block*l.BlockSize + i, Index: i, Block: block, BlockSize: l.BlockSize, Blocks: l.Blocks,
			launch: l, trace: l.block[i].trace[:0],
		}
	}
	for _, u := range l.arrays {
		if u.Shared {
			clear(u.array.Data)
			clear(u.words)
		}
	}
	l.steps, l.firstPhase = 0, l.phase+1
	for waiting := true; waiting; {
		interrupt.Check()
		l.phase++
		first := &l.block[0]
		for i := range l.block {
			t := &l.block[i]
			l.running = t
			switch paused := l.threads.Run(i); {
			case i == 0:
				waiting = paused
			case paused && !waiting:
				fail("thread %d waits at a Sync, but thread %d has ended without it", t.ID, first.ID)
			case waiting && !paused:
				fail("thread %d waits at a Sync, but thread %d has ended without it", first.ID, t.ID)
			case t.path != first.path, waiting && t.trace[len(t.trace)-1].site != first.trace[len(first.trace)-1].site:
				fail("threads %d and %d wait at different calls of Sync", first.ID, t.ID)
			}
		}
	}
	for i := range l.block {
		l.block[i].trace = append(l.block[i].trace, event{kind: end})
	}
}

// count notes one more instruction.
func (l *launch) count() {
	l.steps++
	if l.steps%(1<<14) != 0 {
		return
	}
	interrupt.Check()
	if l.steps > MaxSteps {
		fail("block %d has not ended after the limit of %d instructions; thread %d is still running",
			l.running.Block, MaxSteps, l.running.ID)
	}
}
