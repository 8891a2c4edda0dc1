package clock

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"
	"sync"

	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/interrupt"
	"github.com/gophernb/gophernb/stdlib/plot"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// Accuracy is how far each node's [Clock] was from the true time throughout a run. Byzantine nodes, and nodes while
// they are down, do not count. With drift, errors are exact to within one tick, as hardware clocks show whole numbers.
type Accuracy struct {
	// Corrections are in the order of the run.
	Corrections []Correction

	run    *sim.Result
	ids    []int
	curves []curve
	edges  func() (lowest, highest curve)
}

// A Correction is one call of [Clock.Set] or [Clock.Step].
type Correction struct {
	Node, Time int
	// By is how far the clock has to go, and Jump how far it went at once.
	By, Jump float64
	// Error is the time that it was set to less the true time. Bound is what the node claimed of that.
	Error, Bound float64
}

// corrections returns those of a run.
func corrections(run *sim.Result) []Correction {
	records := run.Records()
	all := make([]Correction, 0, len(records))
	for _, e := range records {
		if s, ok := e.Value.(setting); ok && !run.Byzantine(e.Node) {
			c := Correction{e.Node, e.Time, s.by, 0, float64(s.clock.since-e.Time) + s.clock.goal, s.bound}
			if s.clock.from == s.clock.goal {
				c.Jump = s.by
			}
			all = append(all, c)
		}
	}
	return all
}

// Measure follows the clocks of any run. A node that never sets a [Clock] has just its hardware clock.
func Measure(run *sim.Result) *Accuracy {
	need(run)
	a := &Accuracy{Corrections: corrections(run), run: run, ids: slices.DeleteFunc(run.IDs(), run.Byzantine)}
	if len(a.ids) == 0 {
		fail("all nodes are Byzantine, so there is no clock to measure")
	}
	records, own := run.Records(), map[int][]int32{}
	for i, e := range records {
		own[e.Node] = append(own[e.Node], int32(i))
	}
	var changes []change
	for _, id := range a.ids {
		interrupt.Check()
		changes = append(changes[:0], change{})
		for _, outage := range run.Outages(id) {
			changes = append(changes, change{time: outage.From, down: true}, change{time: outage.To})
		}
		for _, i := range own[id] {
			if s, ok := records[i].Value.(setting); ok {
				changes = append(changes, change{time: records[i].Time, clock: s.clock})
			}
		}
		slices.SortStableFunc(changes, func(a, b change) int { return cmp.Compare(a.time, b.time) })
		a.curves = append(a.curves, a.follow(id, changes))
	}
	a.edges = sync.OnceValues(func() (curve, curve) { return envelope(a.curves, -1), envelope(a.curves, 1) })
	return a
}

// A change is a time from which a node has a new clock, or is down.
type change struct {
	time  int
	clock Clock
	down  bool
}

// follow returns a node's error over time.
func (a *Accuracy) follow(id int, changes []change) curve {
	c := make(curve, 0, 4*len(changes))
	for i, now := range changes {
		last := a.run.End()
		if i+1 < len(changes) {
			last = min(last, changes[i+1].time-1)
		}
		if last < now.time {
			continue
		}
		k := &changes[i].clock
		hasSettled := func(t int) bool { return k.correction(a.run.Clock(id, now.time+t)) == k.goal }
		settled := now.time + sort.Search(last-now.time, hasSettled)
		for _, time := range [...]int{now.time, max(now.time, settled-1), settled, last} {
			if hardware := a.run.Clock(id, time); now.down {
				c = c.with(time, math.NaN())
			} else {
				c = c.with(time, float64(hardware-time)+k.correction(hardware))
			}
		}
	}
	return c
}

// Error returns a node's reading less the true time, or NaN while it is down.
func (a *Accuracy) Error(id, time int) float64 {
	lane := slices.Index(a.ids, id)
	if lane < 0 {
		fail("the run has no honest node %d", id)
	}
	a.needTime(time)
	return a.curves[lane].at(time)
}

func (a *Accuracy) needTime(time int) {
	if time < 0 || time > a.run.End() {
		fail("the time %d is outside the run, which goes from 0 to %d", time, a.run.End())
	}
}

// External returns the least δ for which all clocks are within δ of the true time, from the given time on.
func (a *Accuracy) External(from int) float64 { return a.worst(from, external).value }

// Internal returns the least δ for which all clocks are within δ of each other, from the given time on.
func (a *Accuracy) Internal(from int) float64 { return a.worst(from, internal).value }

// A spread measures how far off the clocks are at one time, given the lowest and the highest error.
type spread func(lowest, highest float64) float64

func external(lowest, highest float64) float64 { return max(-lowest, highest) }
func internal(lowest, highest float64) float64 { return highest - lowest }

func (a *Accuracy) worst(from int, measure spread) knot {
	a.needTime(from)
	lowest, highest := a.edges()
	worst := knot{from, measure(lowest.at(from), highest.at(from))}
	zip(lowest, highest, func(time int, low, high float64, _, _ bool) {
		if value := measure(low, high); time > from && (value > worst.value || math.IsNaN(worst.value)) {
			worst = knot{time, value}
		}
	})
	if math.IsNaN(worst.value) {
		fail("no node is up from time %d on", from)
	}
	return worst
}

// extremes returns the ids of the nodes whose clocks are furthest behind and furthest ahead at a time.
func (a *Accuracy) extremes(time int) (slowest, fastest int) {
	lowest, highest := math.Inf(1), math.Inf(-1)
	for lane, id := range a.ids {
		value := a.curves[lane].at(time)
		if value < lowest {
			lowest, slowest = value, id
		}
		if value > highest {
			highest, fastest = value, id
		}
	}
	return slowest, fastest
}

// maxCharted is the most nodes that get a line each.
const maxCharted = 8

// Chart draws the errors over time: of the given nodes, or else of all. Of many it draws the highest and the lowest.
func (a *Accuracy) Chart(ids ...int) plot.Chart {
	var series []plot.Series
	add := func(name string, c curve) {
		s := plot.Series{Name: name, X: make([]float64, len(c)), Y: make([]float64, len(c))}
		for i, k := range c {
			s.X[i], s.Y[i] = float64(k.time), k.value
		}
		series = append(series, s)
	}
	if len(ids) == 0 && len(a.ids) > maxCharted {
		lowest, highest := a.edges()
		add(fmt.Sprintf("highest of %d", len(a.ids)), highest)
		add("lowest", lowest)
	} else if len(ids) == 0 {
		ids = a.ids
	}
	for _, id := range ids {
		a.Error(id, 0)
		add(fmt.Sprint("node ", id), a.curves[slices.Index(a.ids, id)])
	}
	return plot.NewChart(series...).Labels("true time", "clock − true time").Titled("Clock error")
}

// Display draws [Accuracy.Chart].
func (a *Accuracy) Display() display.Bundle { return a.Chart().Display() }
