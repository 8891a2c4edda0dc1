package pipeline

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/plot"
)

// A Cause is why an instruction stalls.
type Cause int

// The causes.
const (
	Data       Cause = iota // it needs a result that is not ready
	LoadUse                 // the same, of a load
	Name                    // without renaming: an earlier instruction still has to read or write its destination
	Structural              // a unit is busy
	Control                 // fetch took a wrong path, or waited for a branch
	InOrder                 // it waits only for an earlier instruction to move on

	causes        = 6
	working Cause = -1
)

func (c Cause) String() string {
	if c < 0 || c >= causes {
		return "none"
	}
	return [causes]string{
		"data hazard", "load-use hazard", "name hazard", "structural hazard", "control hazard", "behind another",
	}[c]
}

// A stall is a cause, with what is waited for.
type stall struct {
	cause Cause
	what  string
}

// A Result is a finished run. It shows as the start of its diagram.
type Result struct {
	State
	CPU    CPU
	Cycles int
	// Stalls has, for each [Cause], the cycles that completed instructions have waited. Several may wait in one cycle.
	Stalls [causes]int
	// Branches counts the conditional ones, and Mispredictions those whose direction was guessed wrong.
	Branches, Mispredictions int
	// Flushed counts the instructions that were fetched and thrown away.
	Flushed int

	program Program
	ilp     float64
}

// Run runs the program on a processor.
func (p Program) Run(cpu CPU) *Result {
	m := newMachine(p, cpu)
	m.ilp = p.ILP() // first, because it finds an endless program far sooner
	return m.run()
}

// IPC is the instructions completed in a cycle.
func (r *Result) IPC() float64 { return float64(r.Instructions) / float64(max(1, r.Cycles)) }

// ILP is the program's [Program.ILP], which no IPC exceeds.
func (r *Result) ILP() float64 { return r.ilp }

func (r *Result) summary() string {
	return fmt.Sprintf("%d instructions in %d cycles, IPC %.2f, ideal ILP %.2f",
		r.Instructions, r.Cycles, r.IPC(), r.ILP())
}

// Display draws the start of the diagram.
func (r *Result) Display() display.Bundle { return r.Diagram(0, 24).Display() }

func (r *Result) String() string { return r.Display()[display.Text] }

// Compare runs the program on each processor, and returns a table of their times and stalls.
func (p Program) Compare(cpus ...CPU) *plot.Table {
	results, stalls := make([]*Result, len(cpus)), []Cause{}
	for i, cpu := range cpus {
		results[i] = p.Run(cpu)
	}
	t := plot.NewTable("processor", "cycles", "IPC")
	for cause := range InOrder {
		if slices.ContainsFunc(results, func(r *Result) bool { return r.Stalls[cause] > 0 }) {
			stalls = append(stalls, cause)
			t.Columns = append(t.Columns, strings.Replace(cause.String(), "hazard", "stalls", 1))
		}
	}
	t.Columns = append(t.Columns, "mispredicted", "flushed")
	predicts := slices.ContainsFunc(cpus, func(cpu CPU) bool { return cpu.Predictor != NotTaken })
	for i, r := range results {
		name := cpus[i].String()
		if predicts && cpus[i].Predictor == NotTaken {
			name += ", " + NotTaken.String()
		}
		row := []any{name, r.Cycles, math.Round(100*r.IPC()) / 100}
		for _, cause := range stalls {
			row = append(row, r.Stalls[cause])
		}
		t.Add(append(row, r.Mispredictions, r.Flushed)...)
		t.Title = fmt.Sprintf("%d instructions, %d branches", r.Instructions, r.Branches)
	}
	t.Note = fmt.Sprintf("The ideal ILP is %.2f. Stalls are in cycles; kinds that do not occur are left out.", p.ILP())
	return t
}
