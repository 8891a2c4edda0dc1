package worker

import (
	"errors"

	"github.com/gophernb/gophernb/dsl"
	"github.com/gophernb/gophernb/stdlib/display"
)

// Main serves and exits if this process was started as a worker, and otherwise returns at once.
// A program that calls [Start] calls Main first, in main or TestMain.
func Main() {}

// A Client drives one worker. Its methods may be called from any goroutine.
type Client struct{}

// Start starts a worker and does not wait for it to be ready.
func Start(Options) (*Client, error) { return nil, errors.ErrUnsupported }

// Run evaluates a cell and returns the value of its last expression, or nil if it has none.
func (c *Client) Run(dsl.Cell, IO) (display.Bundle, *dsl.Error) { return nil, nil }

// Interrupt stops the running cell. A second call for the same cell restarts the worker if need be.
func (c *Client) Interrupt() {}

// Close delivers the last output and ends the worker and its child processes.
// It reports a crash that came after the last cell.
func (c *Client) Close() error { return nil }
