package simt

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/plot"
)

// MaxRegisters is the most registers that a thread can have.
const MaxRegisters = 255

// An Occupancy is how many blocks of a kernel fit on an SM at once. It shows as a bar for each resource.
type Occupancy struct {
	Blocks, Warps int
	// Share is Warps as a share of the most that an SM holds.
	Share float64
	// Limit names the resources that allow no more: "warp slots", "block slots", "registers" or "shared memory".
	Limit string

	allowed [len(resources)]int // the warps that each resource alone has room for, up to the SM's
}

const quarters = 4

var resources = [...]string{"warp slots", "block slots", "registers", "shared memory"}

// Occupancy returns how many blocks fit on an SM. A block takes whole warps, a thread takes registers in eights,
// and a warp has all its registers in one quarter of the SM.
// It panics, naming the parameter, if not even one fits.
func (d Device) Occupancy(threadsPerBlock, registersPerThread, sharedBytesPerBlock int) Occupancy {
	d = d.complete()
	within("the number of threads per block", threadsPerBlock, 1, min(MaxBlockSize, d.Warps*WarpSize))
	within("the number of registers per thread", registersPerThread, 1, MaxRegisters)
	within("the shared memory per block", sharedBytesPerBlock, 0, d.SharedBytes)
	warps := ceilDiv(threadsPerBlock, WarpSize)
	room := d.Registers / quarters / (WarpSize * ceilDiv(registersPerThread, 8) * 8) * quarters
	if room < warps {
		fail("%d threads per block do not fit: with %d registers per thread an SM has room for %d",
			threadsPerBlock, registersPerThread, room*WarpSize)
	}
	blocks := [len(resources)]int{d.Warps / warps, d.Blocks, room / warps, math.MaxInt32 / MaxBlockSize}
	if sharedBytesPerBlock > 0 {
		blocks[3] = d.SharedBytes / sharedBytesPerBlock
	}
	o := Occupancy{Blocks: slices.Min(blocks[:])}
	o.Warps = o.Blocks * warps
	o.Share = float64(o.Warps) / float64(d.Warps)
	var limits []string
	for i, n := range blocks {
		o.allowed[i] = min(d.Warps, n*warps)
		if n == o.Blocks {
			limits = append(limits, resources[i])
		}
	}
	o.Limit = strings.Join(limits, " and ")
	return o
}

func (o Occupancy) String() string {
	return fmt.Sprintf("%s, %s, occupancy %.3g%%, limited by %s",
		phrase.Count(o.Blocks, "block"), phrase.Count(o.Warps, "warp"), 100*o.Share, o.Limit)
}

// Display draws the warps that each resource has room for.
func (o Occupancy) Display() display.Bundle {
	return plot.Bar(resources[:], o.allowed[:]).Labels("", "warps that it has room for").Titled(o.String()).Display()
}

// Hiding draws why occupancy matters. Each warp computes for the given number of cycles, then waits for a load
// from memory, and so on. The scheduler runs one warp at a time, and is idle when all of them wait.
func (d Device) Hiding(warps, cycles int) plot.Lanes {
	d = d.complete()
	within("the number of warps", warps, 1, d.Warps)
	within("the number of cycles", cycles, 1, 1e6)
	const computing, waiting, idle, rounds = "computing", "waiting for memory", "idle", 3
	busy := warps * cycles
	period := max(busy, cycles+d.MemoryLatency)
	percent := 100 * float64(busy) / float64(period)
	l := plot.Lanes{
		Title:     fmt.Sprintf("%s: the scheduler is busy %.0f%% of the time", phrase.Count(warps, "warp"), percent),
		Names:     []string{"scheduler"},
		Kinds:     []string{computing, idle, waiting},
		TimeLabel: "cycle",
		End:       float64(rounds * period),
		Note:      fmt.Sprintf("It takes %d warps to hide the latency.", 1+ceilDiv(d.MemoryLatency, cycles)),
	}
	span := func(lane, from, length int, kind string, shape plot.SpanShape) {
		if length > 0 {
			s := plot.Span{Lane: lane, From: float64(from), To: float64(from + length), Kind: kind, Shape: shape}
			l.Spans = append(l.Spans, s)
		}
	}
	for w := range warps {
		l.Names = append(l.Names, fmt.Sprint("warp ", w))
	}
	for start := 0; start < rounds*period; start += period {
		span(0, start, busy, computing, plot.Solid)
		span(0, start+busy, period-busy, idle, plot.Hollow)
		for w := range warps {
			span(1+w, start+w*cycles, cycles, computing, plot.Solid)
			span(1+w, start+(w+1)*cycles, d.MemoryLatency, waiting, plot.Thin)
		}
	}
	return l
}
