package cache

import (
	"fmt"
	"math"

	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/plot"
)

// A Cause is why an access missed.
type Cause int8

// The causes.
const (
	Cold         Cause = iota // the cache has never had the line
	Capacity                  // a fully associative LRU cache of this size would have lost it too
	Conflict                  // that cache would have kept it
	TrueSharing               // another core uses the same bytes, and one of the two writes
	FalseSharing              // another core uses other bytes of the line, and one of the two writes

	causes       = 5
	hit    Cause = -1
)

func (c Cause) String() string {
	if c < 0 || c >= causes {
		return "none"
	}
	return [causes]string{"cold", "capacity", "conflict", "true sharing", "false sharing"}[c]
}

// A Report is a machine's counts at one moment. It shows as a table.
type Report struct {
	Accesses int
	// Levels has the counts of L1, L2 and so on, each summed over the cores.
	Levels []Counts
	// Cycles has the time that each core has spent in accesses.
	Cycles []int
	// Invalidations counts the copies that writes have taken from other cores.
	Invalidations int
}

// Counts are the outcomes of the accesses that reach one level.
type Counts struct {
	Hits, Misses int
	// By has the misses of each [Cause].
	By [causes]int
}

// MissRate is the share of the level's own accesses that miss.
func (c Counts) MissRate() float64 { return float64(c.Misses) / float64(max(1, c.Hits+c.Misses)) }

// Report returns the counts so far.
func (m *Machine) Report() Report {
	m.flush()
	r := Report{Levels: make([]Counts, len(m.caches)), Invalidations: m.invalidations}
	for i, caches := range m.caches {
		counts := &r.Levels[i]
		for _, c := range caches {
			counts.Hits += c.hits
			for cause, n := range c.misses {
				counts.Misses += n
				counts.By[cause] += n
			}
		}
	}
	for _, c := range m.cores {
		r.Cycles = append(r.Cycles, c.cycles)
	}
	r.Accesses = r.Levels[0].Hits + r.Levels[0].Misses
	return r
}

// Level returns the counts of a level, where L1 is 1.
func (r Report) Level(n int) Counts {
	within("the level", n, 1, len(r.Levels))
	return r.Levels[n-1]
}

// MeanTime is the mean cost of an access, in cycles.
func (r Report) MeanTime() float64 {
	sum := 0
	for _, cycles := range r.Cycles {
		sum += cycles
	}
	return float64(sum) / float64(max(1, r.Accesses))
}

// shown returns how many of the causes can occur.
func (r Report) shown() Cause {
	if len(r.Cycles) > 1 {
		return causes
	}
	return TrueSharing
}

// Table has a row for each level.
func (r Report) Table() *plot.Table {
	t := plot.NewTable("level", "hits", "misses", "miss rate %")
	for cause := range r.shown() {
		t.Columns = append(t.Columns, cause.String())
	}
	for i, c := range r.Levels {
		row := []any{levelName(i), c.Hits, c.Misses, math.Round(c.MissRate()*1e4) / 100}
		for _, n := range c.By[:r.shown()] {
			row = append(row, n)
		}
		t.Add(row...)
	}
	t.Title = fmt.Sprintf("%d accesses, %.1f cycles each", r.Accesses, r.MeanTime())
	if len(r.Cycles) > 1 {
		t.Title += fmt.Sprintf(", %d invalidations", r.Invalidations)
	}
	return t
}

// Chart has a bar for the misses of each level and cause.
func (r Report) Chart() plot.Chart {
	chart := plot.Chart{Title: "Misses by cause", Y: plot.Axis{Label: "misses"}}
	for i, c := range r.Levels {
		var names []string
		for cause := range r.shown() {
			names = append(names, cause.String())
		}
		chart = chart.With(plot.Bar(names, c.By[:len(names)]).Named(levelName(i)))
	}
	return chart
}

// Display shows the table.
func (r Report) Display() display.Bundle { return r.Table().Display() }

func (r Report) String() string { return r.Table().String() }

// Display shows the report.
func (m *Machine) Display() display.Bundle { return m.Report().Display() }

func (m *Machine) String() string { return m.Report().String() }
