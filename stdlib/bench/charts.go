package bench

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/plot"
)

// maxFits is how many series a chart can have and still show Amdahl's curve for each.
const maxFits = 3

// A curve is the points of one series.
type curve struct {
	name   string
	points []Point
}

// curves groups points by function and by what detail says of them.
func curves(points []Point, detail func(Point) string) (all []curve) {
	for _, p := range points {
		i := slices.IndexFunc(all, func(c curve) bool {
			return c.points[0].Name == p.Name && detail(c.points[0]) == detail(p)
		})
		if i < 0 {
			i, all = len(all), append(all, curve{name: p.label() + detail(p)})
		} else if p.Interpreted {
			all[i].name = p.label() + detail(p)
		}
		all[i].points = append(all[i].points, p)
	}
	return all
}

// distinct returns the values of a parameter, in order.
func (r Results) distinct(parameter func(Point) int) (xs []float64) {
	for _, p := range r.points {
		if x := parameter(p); x > 0 {
			xs = append(xs, float64(x))
		}
	}
	slices.Sort(xs)
	return slices.Compact(xs)
}

func sizeOf(p Point) int    { return p.N }
func workersOf(p Point) int { return p.Workers }

// sizeDetail names a point's size if there are several.
func (r Results) sizeDetail(p Point) string {
	if p.N == 0 || !r.has(func(q Point) bool { return hasSize(q) && q.N != p.N }) {
		return ""
	}
	return fmt.Sprint(", n = ", p.N)
}

func workersDetail(p Point) string {
	if p.Workers == 0 {
		return ""
	}
	return ", " + phrase.Count(p.Workers, "worker")
}

// Time plots the time of a call: against n if there are several sizes, or else against the workers, or else as bars.
func (r Results) Time() plot.Chart {
	var longest float64
	for _, p := range r.points {
		longest = max(longest, p.Seconds)
	}
	unitName, length := unit(longest)
	c := plot.Chart{Title: "Time", Y: plot.Axis{Label: "time (" + unitName + ")"}, Measured: true}
	c.Note = r.warning() + "Median and range of the repeats."
	add := func(s *plot.Series, x float64, p Point) {
		s.X, s.Y = append(s.X, x), append(s.Y, p.Seconds/length)
		s.Low, s.High = append(s.Low, p.Min/length), append(s.High, p.Max/length)
	}
	parameter, detail := sizeOf, workersDetail
	switch {
	case len(r.distinct(sizeOf)) > 1:
		c.X, c.Y.Log = plot.Axis{Label: "n", Log: true}, true
	case r.has(hasWorkers):
		c.X.Label, parameter, detail = "workers", workersOf, r.sizeDetail
	default:
		bars := plot.Series{Kind: plot.Bars}
		for i, p := range r.points {
			add(&bars, float64(i), p)
			c.X.Names = append(c.X.Names, p.label())
		}
		c.Series = append(c.Series, bars)
		return c
	}
	for _, curve := range curves(r.points, detail) {
		s := plot.Series{Name: curve.name}
		for _, p := range curve.points {
			if x := parameter(p); x > 0 {
				add(&s, float64(x), p)
				continue
			}
			for _, x := range r.distinct(parameter) { // a function without the parameter is a level line
				add(&s, x, p)
			}
			s.Kind, s.Low, s.High = plot.Dashed, nil, nil
		}
		c.Series = append(c.Series, s)
	}
	return c
}

// Speedup plots the time with one worker over the time with p, beside the ideal and the fit of [Results.Serial].
func (r Results) Speedup() plot.Chart {
	return r.scaling("Speed-up", func(speedup, _ float64) float64 { return speedup })
}

// Efficiency plots the speed-up for each worker.
func (r Results) Efficiency() plot.Chart {
	return r.scaling("Efficiency", func(speedup, workers float64) float64 { return speedup / workers })
}

func (r Results) scaling(title string, y func(speedup, workers float64) float64) plot.Chart {
	if !r.has(hasWorkers) {
		fail("%s needs a plan with Workers, and a function that takes them", strings.ToLower(title))
	}
	c := plot.Chart{Title: title, X: plot.Axis{Label: "workers"}, Y: plot.Axis{Label: strings.ToLower(title)}}
	c.Measured = true
	counts := r.distinct(workersOf)
	all := curves(slices.DeleteFunc(r.Points(), func(p Point) bool { return !hasWorkers(p) }), r.sizeDetail)
	var fits []plot.Series
	for _, curve := range all {
		s, alone := plot.Series{Name: curve.name}, curve.points[0]
		for _, p := range curve.points {
			w := float64(p.Workers)
			s.X, s.Y = append(s.X, w), append(s.Y, y(p.Speedup, w))
			s.Low, s.High = append(s.Low, y(alone.Seconds/p.Max, w)), append(s.High, y(alone.Seconds/p.Min, w))
		}
		if serial := r.Serial(alone.Name, alone.N); !math.IsNaN(serial) {
			share := fmt.Sprintf("%.1f%% serial", 100*serial)
			if len(all) > 1 {
				s.Name += ": " + share
			}
			if len(all) <= maxFits {
				fits = append(fits, amdahl("Amdahl, "+share, serial, counts[len(counts)-1], y))
			}
		}
		c.Series = append(c.Series, s)
	}
	c.Series = append(append(c.Series, fits...), amdahl("ideal", 0, counts[len(counts)-1], y))
	c.Note = r.warning() + "Each function is measured against its own time with one worker."
	if counts[len(counts)-1] > float64(r.cores) {
		c.Note += fmt.Sprintf(" Only %d can run at once here, so Amdahl's law is not fitted to more.", r.cores)
	}
	return c
}

// amdahl returns the curve of Amdahl's law from one worker to most.
func amdahl(name string, serial, most float64, y func(speedup, workers float64) float64) plot.Series {
	const steps = 32
	s := plot.Series{Name: name, Kind: plot.Dashed}
	for i := range steps + 1 {
		w := math.Pow(most, float64(i)/steps)
		s.X, s.Y = append(s.X, w), append(s.Y, y(1/(serial+(1-serial)/w), w))
	}
	return s
}

// Display draws the time and, if there are workers, the speed-up and the efficiency.
// A single time is shown as the table, which is also the text form.
func (r Results) Display() display.Bundle {
	if len(r.points) < 2 {
		return r.Table().Display()
	}
	b := r.Time().Display()
	if r.has(hasWorkers) {
		speedup := r.Speedup().Display()
		b[display.HTML] += speedup[display.HTML] + r.Efficiency().Display()[display.HTML]
		b[display.SVG] = speedup[display.SVG] // for a viewer that shows one picture and no HTML
	}
	b[display.Text] = r.String()
	return b
}
