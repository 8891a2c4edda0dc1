package par

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/plot"
)

// A Run is a workload on some workers, either as it happened, from [Trace], or simulated, from [Workload.Replay].
// It shows as a lane for each worker.
type Run struct {
	*Workload
	simulated bool
	workers   int
	time      float64
	spans     []plot.Span // of work
	links     []plot.Link
	steals    int
}

// colourOrder returns the kinds in the order of a figure's colours. Each of this package's kinds has the same colour
// in all figures. A loop with a name takes the colour of a kind that the figure does not use.
func colourOrder(used []string) []string {
	order := []string{kindChunk, kindStolen, kindTask, kindThread, kindSerial, kindCritical, kindOrdered, kindIdle}
	seen := map[string]bool{kindIdle: true}
	var named []string
	for _, kind := range used {
		if !seen[kind] && kind != "" && !slices.Contains(order, kind) {
			named = append(named, kind)
		}
		seen[kind] = true
	}
	for i, kind := range order {
		if !seen[kind] && len(named) > 0 {
			order[i], named = named[0], named[1:]
		}
	}
	return order
}

// Simulated reports whether the run is a replay.
func (r *Run) Simulated() bool { return r.simulated }

// Workers returns the number of lanes.
func (r *Run) Workers() int { return r.workers }

// Time returns how long the run took, in the workload's units.
func (r *Run) Time() float64 { return r.time }

// Steals returns how many tasks ran on another worker than the one that queued them.
func (r *Run) Steals() int { return r.steals }

// Speedup returns the work over the time. In a trace the work is as measured in that run,
// so it counts what the workers lose to each other in caches and memory; package bench compares with a serial run.
func (r *Run) Speedup() float64 { return ratio(r.Work(), r.time) }

// Efficiency returns the speed-up for each worker.
func (r *Run) Efficiency() float64 { return r.Speedup() / float64(r.workers) }

// Busy returns how long each worker worked.
func (r *Run) Busy() []float64 {
	busy := make([]float64, r.workers)
	for _, s := range r.spans {
		busy[s.Lane] += s.To - s.From
	}
	return busy
}

func (r *Run) meanBusy() (mean float64) {
	for _, busy := range r.Busy() {
		mean += busy
	}
	return mean / float64(r.workers)
}

// Imbalance returns by what share the busiest worker's load exceeds the mean.
// It is 0 if all workers are equally busy, and P-1 if one of P workers does all the work.
func (r *Run) Imbalance() float64 { return max(0, ratio(slices.Max(r.Busy()), r.meanBusy())-1) }

// Idle returns the share of the workers' time in which they had nothing to do, or waited.
func (r *Run) Idle() float64 { return max(0, 1-ratio(r.meanBusy(), r.time)) }

func (r *Run) heading() string {
	if r.simulated {
		return "Simulated on " + phrase.Count(r.workers, "virtual worker")
	}
	return "Measured on " + phrase.Count(r.workers, "worker")
}

func (r *Run) figures() string {
	text := fmt.Sprintf("time %s, speed-up %s, imbalance %.0f%%, idle %.0f%%",
		r.amount(r.time), digits(r.Speedup(), 3), 100*r.Imbalance(), 100*r.Idle())
	if r.steals > 0 {
		text += fmt.Sprintf(", steals %d", r.steals)
	}
	return text
}

func (r *Run) String() string { return r.marked(r.heading() + ": " + r.figures()) }

// Lanes draws the run. Set its Start and End to look closer.
func (r *Run) Lanes() plot.Lanes {
	lanes := plot.Lanes{Title: r.String(), Spans: slices.Clone(r.spans), Links: r.links, TimeLabel: "cost units"}
	lanes.Measured = r.tape.timed
	ends := make([]float64, r.workers)
	idle := func(lane int, until float64) {
		const unseen = 1.0 / 2000 // of the width
		if until-ends[lane] > r.time*unseen {
			span := plot.Span{Lane: lane, From: ends[lane], To: until, Kind: kindIdle, Shape: plot.Thin}
			lanes.Spans = append(lanes.Spans, span)
		}
	}
	byStart := func(a, b plot.Span) int { return cmp.Compare(a.From, b.From) }
	for _, s := range slices.SortedStableFunc(slices.Values(r.spans), byStart) {
		idle(s.Lane, s.From)
		ends[s.Lane] = s.To
		lanes.Kinds = append(lanes.Kinds, s.Kind)
	}
	lanes.Kinds = colourOrder(lanes.Kinds)
	for lane := range r.workers {
		idle(lane, r.time)
		lanes.Names = append(lanes.Names, "worker "+strconv.Itoa(lane))
	}
	if r.tape.timed {
		factor, unit := timeUnit(r.time)
		lanes.TimeLabel = unit
		for i := range lanes.Spans {
			lanes.Spans[i].From *= factor
			lanes.Spans[i].To *= factor
		}
	}
	const mostArrows = 60
	if len(r.links) > mostArrows {
		lanes.Links = nil
	} else if len(r.links) > 0 {
		lanes.Note = "An arrow leads to a stolen task from the work that queued it."
	}
	if r.tape.uncompiled != nil {
		lanes.Note += fmt.Sprintf(" The times are those of interpreted code: %v.", r.tape.uncompiled)
	}
	return lanes
}

// Display draws the lanes.
func (r *Run) Display() display.Bundle { return r.Lanes().Display() }
