//go:build !windows

package zmq

import (
	"os"
	"time"
)

// awaitParent returns true when the process with this id has ended, and false at once if a launcher stands between that and this one.
func awaitParent(id int) bool {
	if id != os.Getppid() {
		return false
	}
	for id == os.Getppid() {
		time.Sleep(time.Second)
	}
	return true
}
