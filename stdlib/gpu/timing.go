package gpu

import (
	"fmt"
	"strings"
	"time"

	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/plot"
)

// A Timing says where the time of a call went. It shows as a bar.
type Timing struct {
	// Upload and Download are the transfers to and from the device.
	// Compute is the time in kernels, by the device's own clock.
	Upload, Compute, Download time.Duration
	// Overhead is the rest: compiling, allocating and launching.
	Overhead time.Duration
	// Uploaded and Downloaded count bytes.
	Uploaded, Downloaded int
	// Operations counts the arithmetic of a ready-made call. It is 0 for a kernel of your own.
	Operations float64
}

// Total returns the time of the whole call.
func (t Timing) Total() time.Duration { return t.Upload + t.Compute + t.Download + t.Overhead }

// Transfer returns the time of both transfers.
func (t Timing) Transfer() time.Duration { return t.Upload + t.Download }

// GFLOPS returns the billions of operations for each second of Compute.
func (t Timing) GFLOPS() float64 { return t.Operations / float64(max(t.Compute, 1)) }

// Add returns the timing of two calls together.
func (t Timing) Add(u Timing) Timing {
	return Timing{t.Upload + u.Upload, t.Compute + u.Compute, t.Download + u.Download, t.Overhead + u.Overhead,
		t.Uploaded + u.Uploaded, t.Downloaded + u.Downloaded, t.Operations + u.Operations}
}

func (t Timing) String() string {
	transfer := func(d time.Duration, bytes int) string {
		switch {
		case bytes == 0:
			return "none"
		case bytes < 100_000: // the time is mostly latency
			return fmt.Sprintf("%v (%s)", rounded(d), bytesText(bytes))
		}
		return fmt.Sprintf("%v (%s at %.3g GB/s)", rounded(d), bytesText(bytes), float64(bytes)/float64(max(d, 1)))
	}
	compute := rounded(t.Compute).String()
	if t.GFLOPS() >= 0.1 {
		compute += fmt.Sprintf(" (%.1f GFLOP/s)", t.GFLOPS())
	}
	text := fmt.Sprintf("upload %s, compute %s, download %s, overhead %v",
		transfer(t.Upload, t.Uploaded), compute, transfer(t.Download, t.Downloaded), rounded(t.Overhead))
	return display.Measurement(text).String()
}

// rounded keeps three digits.
func rounded(d time.Duration) time.Duration {
	unit := time.Duration(1)
	for d/unit >= 1000 {
		unit *= 10
	}
	return d.Round(unit)
}

// Display draws the parts side by side.
func (t Timing) Display() display.Bundle {
	lanes := bars([]string{"call"}, []Timing{t})
	lanes.Note = t.String()
	bundle := lanes.Display()
	bundle[display.Text] = lanes.Note
	return bundle
}

// Compare draws a bar for each timing, on one scale. It panics unless each has a name.
func Compare(names []string, timings []Timing) display.Bundle {
	if len(names) != len(timings) {
		panic(fmt.Sprintf("gpu: Compare has %d names for %d timings", len(names), len(timings)))
	}
	lines := make([]string, len(names))
	for i, name := range names {
		lines[i] = name + ": " + timings[i].String()
	}
	bundle := bars(names, timings).Display()
	bundle[display.Text] = strings.Join(lines, "\n")
	return bundle
}

func bars(names []string, timings []Timing) plot.Lanes {
	kinds := []string{"upload", "compute", "download", "overhead"}
	lanes := plot.Lanes{Names: names, TimeLabel: "milliseconds", Kinds: kinds}
	for lane, t := range timings {
		var from float64
		for i, d := range []time.Duration{t.Upload, t.Compute, t.Download, t.Overhead} {
			if to := from + d.Seconds()*1e3; d > 0 {
				span := plot.Span{Lane: lane, From: from, To: to, Kind: kinds[i], Label: rounded(d).String()}
				lanes.Spans = append(lanes.Spans, span)
				from = to
			}
		}
	}
	return lanes
}
