package worker

import (
	"os"
	"strconv"
	"syscall"
)

// restartReads makes this process begin its blocked system calls again, so that a read of a descriptor
// that has been redirected finds the new file. It sends each thread the signal that Go uses for preemption.
func restartReads() {
	threads, _ := os.ReadDir("/proc/self/task")
	for _, thread := range threads {
		if id, err := strconv.Atoi(thread.Name()); err == nil {
			_ = syscall.Tgkill(os.Getpid(), id, syscall.SIGURG)
		}
	}
}
