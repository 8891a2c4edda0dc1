package zmq

import "golang.org/x/sys/windows"

// awaitParent waits for the process with this handle to end, and returns true.
// It returns false at once if the kernel has not inherited the handle.
func awaitParent(handle int) bool {
	if _, err := windows.GetProcessId(windows.Handle(handle)); err != nil {
		return false
	}
	_, err := windows.WaitForSingleObject(windows.Handle(handle), windows.INFINITE)
	return err == nil
}
