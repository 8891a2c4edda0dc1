// Package turns has the goroutines of cells take turns, so that a graded run does the same each time.
package turns

import (
	"cmp"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gophernb/gophernb/dsl/layout"
	"github.com/gophernb/gophernb/dsl/rt"
)

// longestTurn is in steps. Turns are short and uneven, so that a race shows in a small test.
const longestTurn = 200

// Turns has the goroutines of cells run one at a time, in an order that their own steps decide and not the clock.
// It needs a process with one core.
//
// A goroutine that comes to a step out of turn waits there. So it makes no difference when Go's scheduler interrupts
// the one whose turn it is. The turn moves on only when nothing at all can run, so that the goroutines to choose from
// are the same each time.
type Turns struct {
	holder atomic.Pointer[rt.Goroutine]
	left   atomic.Int64 // steps of the holder's turn

	mu      sync.Mutex
	lengths rand.PCG
	last    int64 // the id of the last holder
	waiting []contender
	dealing bool
}

type contender struct {
	*rt.Goroutine
	id    int64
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
	if g := rt.Current(); t.holder.Load() != g || t.left.Add(-1) < 0 {
		t.await(g)
	}
}

// Pass ends the caller's turn, and returns at its next.
func (t *Turns) Pass() { t.await(rt.Current()) }

func (t *Turns) await(g *rt.Goroutine) {
	if g.Stopped() {
		return
	}
	own := contender{Goroutine: g, id: layout.GoroutineID()}
	alone := layout.IsAlone()
	t.mu.Lock()
	if alone && len(t.waiting) == 0 {
		t.give(own)
		t.mu.Unlock()
		return
	}
	own.start = make(chan struct{})
	t.waiting = slices.Insert(t.waiting, t.after(own.id), own)
	if !t.dealing {
		t.dealing = true
		go t.deal()
	}
	t.mu.Unlock()
	select {
	case <-own.start:
	case <-rt.BeginWait(false):
	}
}

// after returns the place of the first contender that was started after the goroutine with this id.
func (t *Turns) after(id int64) int {
	i, _ := slices.BinarySearchFunc(t.waiting, id+1, func(c contender, id int64) int { return cmp.Compare(c.id, id) })
	return i
}

func (t *Turns) give(c contender) {
	t.holder.Store(c.Goroutine)
	t.left.Store(int64(t.lengths.Uint64() % longestTurn))
	t.last = c.id
}

// deal gives the turn round, each time that the holder has used it up, waits for something, or has ended.
func (t *Turns) deal() {
	for more := true; more; {
		runtime.Gosched()
		// This comes first because, with the lock held, a goroutine that waits for it would seem to be asleep.
		alone := layout.IsAlone()
		t.mu.Lock()
		if alone {
			i := t.after(t.last) % len(t.waiting)
			next := t.waiting[i]
			t.waiting = slices.Delete(t.waiting, i, i+1)
			if !next.Stopped() {
				t.give(next)
			}
			close(next.start)
			more = len(t.waiting) > 0
			t.dealing = more
		}
		t.mu.Unlock()
	}
}
