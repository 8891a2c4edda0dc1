//go:build !windows

package zmq

import (
	"os"
	"time"
)

// awaitParent waits for the process with this id to end, and returns true.
// It returns false at once if that process is not the direct parent, as when a launcher started the kernel.
func awaitParent(id int) bool {
	if id != os.Getppid() {
		return false
	}
	for id == os.Getppid() {
		time.Sleep(time.Second)
	}
	return true
}
