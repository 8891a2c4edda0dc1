//go:build !linux

package worker

// restartReads does nothing here: a cell that waits on [Options.Stdin] needs a line, or a second interrupt.
func restartReads() {}
