//go:build !linux

package worker

// Landlock returns the version of Landlock that the system has, or 0.
func Landlock() int { return 0 }

func lockDown(uint64) error { return nil }
