package par

import "sync/atomic"

// A policy is a way to cut a loop into chunks and give them to threads.
type policy uint8

const (
	unset policy = iota
	static
	dynamic
	guided
	auto
)

// autoChunks is how many chunks each thread's block has under [Auto].
const autoChunks = 16

type schedule struct {
	policy policy
	chunk  int
}

// or returns s, unless no option has set it.
func (s schedule) or(otherwise schedule) schedule {
	if s.policy == unset {
		return otherwise
	}
	return s
}

// A plan cuts n iterations, at least one, into chunks. Where they begin does not depend on timing.
type plan struct {
	schedule
	n, threads int
}

// blocks returns the number of chunks if the policy cuts the loop into nearly equal blocks, and otherwise 0.
func (p plan) blocks() int {
	switch {
	case p.policy == auto && p.threads > 1:
		return min(p.n, autoChunks*p.threads)
	case p.policy == auto || p.policy == static && p.chunk == 0:
		return min(p.n, p.threads)
	}
	return 0
}

// blockStart returns where block i begins when n things are cut into the given number of blocks.
// The longer blocks come first.
func blockStart(n, blocks, i int) int { return i*(n/blocks) + min(i, n%blocks) }

func ceilDiv(a, b int) int { return (a-1)/b + 1 }

// end returns the end of the chunk that begins at lo.
func (p plan) end(lo int) int {
	size := max(1, p.chunk)
	if blocks := p.blocks(); blocks > 0 {
		size = p.n / blocks
		if firstShort := blockStart(p.n, blocks, p.n%blocks); lo < firstShort {
			size++
		}
	} else if p.policy == guided {
		size = max(size, ceilDiv(p.n-lo, p.threads))
	}
	return lo + min(size, p.n-lo)
}

// busyThreads returns how many of the threads can have a chunk at once.
func (p plan) busyThreads() int {
	busy := 0
	for lo := 0; lo < p.n && busy < p.threads; lo = p.end(lo) {
		busy++
	}
	return busy
}

// A dealer hands out the chunks of a plan.
type dealer struct {
	plan
	inOrder bool     // whatever the policy, a thread gets the first chunk that is left
	cursors []cursor // under Auto, the chunks taken from each thread's block; otherwise one, for the whole loop
}

// A cursor has a cache line to itself.
type cursor struct {
	taken atomic.Int64
	_     [56]byte
}

func (d *dealer) init(p plan, inOrder bool) {
	d.plan, d.inOrder = p, inOrder
	if p.policy == auto && !inOrder {
		d.cursors = make([]cursor, p.threads)
	} else if p.policy != static || inOrder {
		d.cursors = make([]cursor, 1)
	}
}

// deal calls run for each chunk that falls to a thread.
func (d *dealer) deal(thread int, run func(lo, hi int)) {
	switch blocks := d.blocks(); {
	case d.inOrder || d.policy == guided:
		next := &d.cursors[0].taken
		for {
			lo := int(next.Load())
			if lo == d.n {
				return
			}
			if hi := d.end(lo); next.CompareAndSwap(int64(lo), int64(hi)) {
				run(lo, hi)
			}
		}
	case d.policy == auto:
		for i := range d.threads { // The thread's own block comes first, and then those of the others.
			owner := (thread + i) % d.threads
			first, end := blockStart(blocks, d.threads, owner), blockStart(blocks, d.threads, owner+1)
			taken := &d.cursors[owner].taken
			for first+int(taken.Load()) < end {
				if c := first + int(taken.Add(1)) - 1; c < end {
					run(blockStart(d.n, blocks, c), blockStart(d.n, blocks, c+1))
				}
			}
		}
	case d.policy == dynamic:
		size, next := max(1, d.chunk), &d.cursors[0].taken
		chunks := ceilDiv(d.n, size)
		for {
			c := int(next.Add(1)) - 1
			if c >= chunks {
				return
			}
			run(c*size, c*size+min(size, d.n-c*size))
		}
	case blocks > 0: // static, with one block for each thread
		if thread < blocks {
			run(blockStart(d.n, blocks, thread), blockStart(d.n, blocks, thread+1))
		}
	default: // static, with chunks dealt out in turn
		for c, chunks := thread, ceilDiv(d.n, d.chunk); c < chunks; c += d.threads {
			run(c*d.chunk, d.end(c*d.chunk))
		}
	}
}
