package mutex

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/gophernb/gophernb/stdlib/internal/blame"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// Metrics is what a run cost. Delays are in time units. With the default delay, a time unit is one message latency.
type Metrics struct {
	Entries int
	// Messages leaves out gossip, and what a run that was stopped sent after the last exit.
	Messages int
	// ClientDelay is from a request to its entry, where no other client waited or held meanwhile.
	ClientDelay Range
	// SyncDelay is from an exit to the next entry, where that is by another client, which was already waiting.
	SyncDelay Range
	// Wait is from a request to its entry, for all entries.
	Wait Range
}

// A Range sums up Count measurements. If there are none, Mean is NaN.
type Range struct {
	Count, Min, Max int
	Mean            float64
}

func (r Range) String() string {
	switch {
	case r.Count == 0:
		return "not seen"
	case r.Min == r.Max:
		return fmt.Sprint(r.Min)
	}
	return fmt.Sprintf("%d to %d", r.Min, r.Max)
}

type tally struct {
	count, min, max int
	sum             float64
}

func (t *tally) add(x int) {
	t.count++
	if t.count == 1 {
		t.min, t.max = x, x
	}
	t.min = min(t.min, x)
	t.max = max(t.max, x)
	t.sum += float64(x)
}

func (t tally) result() Range { return Range{t.count, t.min, t.max, t.sum / float64(t.count)} }

// PerEntry returns the number of messages for each entry.
func (m Metrics) PerEntry() float64 { return float64(m.Messages) / float64(m.Entries) }

func (m Metrics) String() string {
	if m.Entries == 0 {
		return "No client entered."
	}
	text := fmt.Sprintf("Entries: %d. Messages an entry: %.4g.", m.Entries, m.PerEntry())
	if m.ClientDelay.Count > 0 {
		text += fmt.Sprintf(" Client delay: %v.", m.ClientDelay)
	}
	if m.SyncDelay.Count > 0 {
		text += fmt.Sprintf(" Synchronisation delay: %v.", m.SyncDelay)
	}
	return text
}

// Measure returns the cost of a run. It panics if the run failed, or no client entered.
func Measure(run *sim.Result) Metrics {
	l, err := entered(run)
	if err != nil {
		panic(err)
	}
	return l.metrics(run)
}

func (l *ledger) metrics(run *sim.Result) Metrics {
	m := Metrics{l.entries, run.Messages, l.client.result(), l.sync.result(), l.response.result()}
	if l.stopped {
		m.Messages = l.messages
	}
	if c, ok := run.Node(run.IDs()[0]).(*Client); ok && c.gossip {
		m.Messages -= run.Counts()["Hello"]
	}
	return m
}

// MessagesPerEntry is a measure for sweeps.
func MessagesPerEntry(run *sim.Result) float64 { return Measure(run).PerEntry() }

// ClientDelay is the mean of [Metrics.ClientDelay], for sweeps. It panics if no request was made in a quiet system.
func ClientDelay(run *sim.Result) float64 {
	const unseen = "ClientDelay: no request had the system to itself; let the clients Think for longer"
	return mean(Measure(run).ClientDelay, unseen)
}

// SyncDelay is the mean of [Metrics.SyncDelay], for sweeps. It panics if no client waited for another.
func SyncDelay(run *sim.Result) float64 {
	const unseen = "SyncDelay: no client was waiting when another left; let the clients Hold for longer"
	return mean(Measure(run).SyncDelay, unseen)
}

// Wait is the mean of [Metrics.Wait], for sweeps.
func Wait(run *sim.Result) float64 {
	return mean(Measure(run).Wait, `Wait: no node set the state "wanted" before it entered`)
}

func mean(r Range, otherwise string) float64 {
	if math.IsNaN(r.Mean) {
		fail("%s", otherwise)
	}
	return r.Mean
}

// Entries lists the requests of a run in the order of entry, and then those that were not served.
func Entries(run *sim.Result) []Entry {
	if run == nil {
		panic(blame.ErrNoRun)
	}
	var entries []Entry
	l := &ledger{keep: func(e Entry) { entries = append(entries, e) }}
	l.read(run)
	for _, id := range run.IDs() {
		if c := l.clients.get(id); c.waits || c.held {
			entries = append(entries, c.Entry)
		}
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return cmp.Compare(a.Entered, b.Entered) })
	return entries
}
