// Package exit holds the errors that decide the exit status of a command.
package exit

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

// A Status is a failure that the user has already been told about, and the status for the process to end with.
type Status int

func (s Status) Error() string { return fmt.Sprint("exit status ", int(s)) }

// Signal returns the status by which a shell reports that the signal has ended a process.
func Signal(s syscall.Signal) Status { return Status(128 + int(s)) }

// A UsageError is a mistake on the command line.
type UsageError struct{ error }

// Usagef returns a [UsageError].
func Usagef(format string, args ...any) error { return UsageError{fmt.Errorf(format, args...)} }

// OnSignal returns a context that SIGINT and SIGTERM end, with the signal's [Status] as the cause.
// Until release is called, a write to a closed pipe returns an error and does not end the process.
func OnSignal() (ctx context.Context, release func()) {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGPIPE)
	go func() {
		for s := range signals {
			if s != syscall.SIGPIPE {
				cancel(Signal(s.(syscall.Signal)))
			}
		}
	}()
	return ctx, func() {
		signal.Stop(signals)
		close(signals)
		cancel(nil)
	}
}
