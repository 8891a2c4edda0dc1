// Package clock is about time in a distributed system.
//
// Physical time: a [Clock] corrects a node's drifting hardware clock. [Cristian], [NTP] and [Berkeley] synchronise
// such clocks, and [Measure] says how well they did, or how well any other protocol with a Clock did:
//
//	clock.Measure(scenario.Run(clock.NTP(clock.Options{}))).Chart()
//
// Logical time: [Lamport] and [Vector] are clocks to put in a node. [HistoryOf] works out both for any run,
// tells which events happened before which, draws the stamps on the timeline and writes a log for ShiViz.
package clock

import (
	"fmt"

	"github.com/gophernb/gophernb/stdlib/internal/blame"
	"github.com/gophernb/gophernb/stdlib/sim"
)

func fail(format string, args ...any) { panic(fmt.Errorf("clock: "+format, args...)) }

func need(run *sim.Result) {
	if run == nil {
		panic(blame.ErrNoRun)
	}
}
