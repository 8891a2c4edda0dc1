package worker

import (
	"errors"
	"fmt"

	"github.com/landlock-lsm/go-landlock/landlock"
	llsyscall "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// Landlock returns the version of Landlock that the system has, or 0.
func Landlock() int {
	version, err := llsyscall.LandlockGetABIVersion()
	if err != nil {
		return 0
	}
	return version
}

// lockDown permanently takes from this process all the access that Landlock can:
// every file and, in later versions, the network and signals.
func lockDown(memory uint64) error {
	if err := landlock.V11.BestEffort().Restrict(); err != nil {
		return fmt.Errorf("cannot apply Landlock (before its version 8, that needs a gophernb built with cgo): %w", err)
	}
	// guardMemory takes a moment to notice. The limit on data is for what would grow faster than that.
	var data unix.Rlimit
	err := unix.Getrlimit(unix.RLIMIT_DATA, &data)
	data.Max = min(data.Cur, 2*memory+256<<20)
	data.Cur = data.Max
	return errors.Join(err, unix.Setrlimit(unix.RLIMIT_DATA, &data), unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}))
}
