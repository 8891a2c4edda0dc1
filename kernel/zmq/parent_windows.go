package zmq

import "golang.org/x/sys/windows"

// awaitParent returns true when the process with this handle has ended, and false at once if this one has not inherited it.
// On Windows, that is what Jupyter gives in place of its id.
func awaitParent(handle int) bool {
	if _, err := windows.GetProcessId(windows.Handle(handle)); err != nil {
		return false
	}
	_, err := windows.WaitForSingleObject(windows.Handle(handle), windows.INFINITE)
	return err == nil
}
