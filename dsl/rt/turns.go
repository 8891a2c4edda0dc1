package rt

import (
	"bytes"
	"cmp"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
)

// longestTurn is in steps. Turns are short and uneven, so that a race shows in a small test.
const longestTurn = 200

// Turns has the goroutines of cells run one at a time, in an order that their own steps decide and not the clock.
// It needs a process with one core.
//
// A goroutine that comes to a step out of turn waits there, so it makes no difference when Go's scheduler interrupts the one
// whose turn it is. The turn moves on only when nothing at all can run, so that those to choose from are the same each time.
type Turns struct {
	holder atomic.Pointer[Goroutine]
	left   atomic.Int64 // steps of the holder's turn

	mu      sync.Mutex
	lengths rand.PCG
	last    int // the number of the last holder
	waiting []contender
	dealing bool
}

type contender struct {
	*Goroutine
	start chan struct{}
}

// Restart begins the same sequence of turns again.
func (t *Turns) Restart() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.lengths.Seed(1, 0)
	t.holder.Store(nil)
	t.last = 0
}

// Step returns when it is the caller's turn.
func (t *Turns) Step() {
	if g := Current(); t.holder.Load() != g || t.left.Add(-1) < 0 {
		t.await(g)
	}
}

// Pass ends the caller's turn, and returns at its next.
func (t *Turns) Pass() { t.await(Current()) }

func (t *Turns) await(g *Goroutine) {
	if g.number == 0 {
		var header [40]byte // "goroutine N [running]:"
		g.number, _ = strconv.Atoi(string(bytes.Fields(header[:runtime.Stack(header[:], false)])[1]))
	}
	if g.Stopped() {
		return
	}
	alone := isAlone()
	t.mu.Lock()
	if alone && len(t.waiting) == 0 {
		t.give(g)
		t.mu.Unlock()
		return
	}
	own := contender{g, make(chan struct{})}
	t.waiting = slices.Insert(t.waiting, t.after(g.number), own)
	if !t.dealing {
		t.dealing = true
		go t.deal()
	}
	t.mu.Unlock()
	select {
	case <-own.start:
	case <-g.wake:
	}
}

// after returns the place of the first contender that was started after the goroutine with this number.
func (t *Turns) after(number int) int {
	i, _ := slices.BinarySearchFunc(t.waiting, number+1, func(c contender, n int) int { return cmp.Compare(c.number, n) })
	return i
}

func (t *Turns) give(g *Goroutine) {
	t.holder.Store(g)
	t.left.Store(int64(t.lengths.Uint64() % longestTurn))
	t.last = g.number
}

// deal gives the turn round, each time that the holder has used it up, waits for something, or has ended.
func (t *Turns) deal() {
	for more := true; more; {
		runtime.Gosched()
		alone := isAlone() // With the lock held, a goroutine that waits for it would pass for one that is asleep.
		t.mu.Lock()
		if alone {
			i := t.after(t.last) % len(t.waiting)
			next := t.waiting[i]
			if t.waiting = slices.Delete(t.waiting, i, i+1); !next.Stopped() {
				t.give(next.Goroutine)
			}
			close(next.start)
			more = len(t.waiting) > 0
			t.dealing = more
		}
		t.mu.Unlock()
	}
}
