package worker

import (
	"github.com/gophernb/gophernb/dsl"
	"github.com/gophernb/gophernb/dsl/confine"
	"github.com/gophernb/gophernb/stdlib/display"
)

// workerArg is the first argument of a worker process. The next three name its pipes: requests, responses and alarms.
const workerArg = "__worker"

// An op says what a message is. Messages travel as gobs.
type op int

const (
	// From the client. The worker answers each of these with an opReply that has the same ID.
	opStart op = iota
	opRun
	opComplete
	opInspect
	opPing
	opInputs

	// From the client, with no answer.
	opInterrupt
	opInput // a line for the running cell, after an opAsk
	opShown // after an opShow

	// From the worker.
	opReply
	opShow      // the ID is the cell's. The worker waits for opShown, so that later prints come after
	opCommitted // a cell has changed the declarations
	opAsk       // the running cell waits on its standard input
)

// A request goes from the client to the worker.
type request struct {
	Op op
	ID int

	Args    []string       // opStart
	Restore []dsl.Cell     // opStart
	Confine *confine.Rules // opStart

	Cell   dsl.Cell // opRun
	CellID int      // opRun: what marks the output of the cell's goroutines after it has ended
	Ask    bool     // opRun: reading standard input asks the user
	Watch  bool     // opRun

	Text   string // opComplete, opInspect, opInput
	Offset int    // opComplete, opInspect
	Detail bool   // opInspect
	EOF    bool   // opInput
}

// A response goes from the worker to the client.
type response struct {
	Op op
	ID int

	Bundle     display.Bundle
	Err        *dsl.Error
	Lost       []string
	Completion dsl.Completion
	Output     display.Output // opShow
	Cell       dsl.Cell       // opCommitted
	Inputs     Inputs         // opInputs
}
