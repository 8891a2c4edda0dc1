package simt

import (
	"fmt"
	"math"

	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/stdlib/cache"
	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/plot"
)

// A Result is a finished launch. It shows as the active masks of its first warp.
type Result struct {
	Blocks, BlockSize, Warps int
	// SharedBytes is the shared memory of one block.
	SharedBytes int
	// Instructions counts those that warps have issued, and ActiveLanes the threads that took part in them.
	Instructions, ActiveLanes int
	// Branches counts the conditions that warps have tested, and Divergent those on which a warp's threads disagreed.
	Branches, Divergent int
	// Estimated says that a Go if statement has split a warp, or that a Go for statement may have.
	// The model does not see their conditions, so a real warp may diverge more often.
	Estimated bool
	// Traffic has the accesses to each array, in the order of first use.
	Traffic []Traffic
	// Loads says how the transactions of global loads fared in L1 and L2. Its MeanTime is their latency.
	Loads cache.Report

	device  Device
	stories map[int]*story // by warp
}

// Traffic counts the accesses to an array.
type Traffic struct {
	Name   string
	Shared bool
	// Requests counts the instructions. Each takes a transaction for every segment of global memory that it touches.
	// In shared memory it takes as many as there are different words in its busiest bank.
	Requests, Transactions int
	// Words counts the different words of each request.
	Words int
}

// Efficiency is the share of lanes that were active in the instructions.
func (r *Result) Efficiency() float64 {
	if r.Instructions == 0 {
		return 1
	}
	return float64(r.ActiveLanes) / float64(WarpSize*r.Instructions)
}

// Transactions counts the transactions of global memory.
func (r *Result) Transactions() (n int) {
	for _, t := range r.Traffic {
		if !t.Shared {
			n += t.Transactions
		}
	}
	return n
}

// BankConflicts counts the transactions of shared memory beyond one for each request.
func (r *Result) BankConflicts() (n int) {
	for _, t := range r.Traffic {
		if t.Shared {
			n += t.Transactions - t.Requests
		}
	}
	return n
}

// Occupancy is [Device.Occupancy] for this launch's blocks.
func (r *Result) Occupancy(registersPerThread int) Occupancy {
	return r.device.Occupancy(r.BlockSize, registersPerThread, r.SharedBytes)
}

func (r *Result) summary() string {
	text := fmt.Sprintf("In all: %s, %s with %.0f%% of the lanes active, %s of %s branches divergent, %s, %s.",
		phrase.Count(r.Warps, "warp"), phrase.Count(r.Instructions, "instruction"), 100*r.Efficiency(),
		phrase.Commas(r.Divergent), phrase.Commas(r.Branches),
		phrase.Count(r.Transactions(), "global transaction"), phrase.Count(r.BankConflicts(), "bank conflict"))
	if r.Estimated {
		text += " Go's own if and for may diverge more often than this shows;" +
			" t.If, t.While and t.For are counted exactly."
	}
	return text
}

// Table has a row for each array.
func (r *Result) Table() *plot.Table {
	t := plot.NewTable("array", "memory", "requests", "transactions", "for each request", "% of bytes used")
	for _, a := range r.Traffic {
		memory, words := "global", r.device.Segment/4
		if a.Shared {
			memory, words = "shared", WarpSize
		}
		percentUsed := tenths(100*a.Words, words*a.Transactions)
		t.Add(a.Name, memory, a.Requests, a.Transactions, tenths(a.Transactions, a.Requests), percentUsed)
	}
	t.Note = r.summary()
	if r.Loads.Accesses > 0 {
		t.Note += fmt.Sprintf(" A transaction of a global load takes %.0f cycles on average.", r.Loads.MeanTime())
	}
	return t
}

func tenths(a, b int) float64 { return math.Round(10*float64(a)/float64(max(1, b))) / 10 }

// Display draws the first warp.
func (r *Result) Display() display.Bundle { return r.Warp(0).Display() }

func (r *Result) String() string { return r.Warp(0).String() }
