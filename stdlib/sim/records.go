package sim

import (
	"slices"
	"sync"

	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/stdlib/sim/internal/payload"
)

// A journal holds what nodes record. It grows without copying, and makes events only when asked.
type journal struct {
	len    int
	chunks [][]record // those that are not yet events
	copier payload.Copier

	mu     sync.Mutex // lets goroutines share a finished result
	events []Event
}

type record struct {
	value            any
	node, time, step int
}

const maxRecordChunk = 1 << 12

func (e *engine) addRecord(value any) {
	j := &e.result.journal
	j.len++
	if j.len > maxPending {
		e.fail("%w of %s", ErrLimit, phrase.Count(maxPending, "record"))
	}
	j.copier.ShareFuncs = true
	clone, err := j.copier.Copy(value)
	if err != nil {
		e.fail("cannot record %s: %w", TypeName(value), err)
	}
	last := len(j.chunks) - 1
	if last < 0 || len(j.chunks[last]) == cap(j.chunks[last]) {
		j.chunks = append(j.chunks, make([]record, 0, min(8+j.len-len(j.events), maxRecordChunk)))
		last++
	}
	j.chunks[last] = append(j.chunks[last], record{clone, e.self.id, e.now, e.step})
}

// Records returns all that the nodes gave to [Ctx.Record], in order. The slice must not be changed.
func (r *Result) Records() []Event {
	j := &r.journal
	j.mu.Lock()
	defer j.mu.Unlock()
	j.events = slices.Grow(j.events, j.len-len(j.events))
	for _, chunk := range j.chunks {
		for _, x := range chunk {
			e := Event{Kind: Recorded, Time: x.time, Step: x.step, Node: x.node, Peer: x.node, Value: x.value}
			j.events = append(j.events, e)
		}
	}
	j.chunks = nil
	return slices.Clip(j.events)
}
