package worker

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// A family is the worker and its descendants: here, a job that ends when the host's handle to it is closed.
type family windows.Handle

// startFamily starts cmd with the pipes named in its arguments, out of reach of the console's Ctrl-C.
func startFamily(cmd *exec.Cmd, pipes ...*os.File) (family, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		return 0, err
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
	for _, f := range pipes {
		h := syscall.Handle(f.Fd())
		const inherit = syscall.HANDLE_FLAG_INHERIT
		if err := syscall.SetHandleInformation(h, inherit, inherit); err != nil {
			return 0, err
		}
		cmd.SysProcAttr.AdditionalInheritedHandles = append(cmd.SysProcAttr.AdditionalInheritedHandles, h)
		cmd.Args = append(cmd.Args, fmt.Sprint(uintptr(h)))
	}
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	_ = cmd.Process.WithHandle(func(h uintptr) { err = windows.AssignProcessToJobObject(job, windows.Handle(h)) })
	if err != nil {
		_ = cmd.Process.Kill()
	}
	return family(job), err
}

func (f family) kill() { _ = windows.TerminateJobObject(windows.Handle(f), 1) }

// interrupt does nothing: on Windows a child process waits for the second interrupt.
func (family) interrupt() {}

// exitWithChildren ends the worker. The job takes care of its children.
func exitWithChildren() { os.Exit(1) }

// inherited opens the pipe that startFamily has named.
func inherited(name string) *os.File {
	h, err := strconv.ParseUint(name, 10, 64)
	if err != nil {
		return nil
	}
	return os.NewFile(uintptr(h), "host")
}

// duplicate returns a file that stays what f is now.
func duplicate(f *os.File) *os.File {
	same := *f
	return &same
}

// redirect makes f read from to.
func redirect(f, to *os.File) { *f = *to }

// hasData would block while the pipe is being read, so here the pauses between polls have to do.
func hasData(*os.File) bool { return false }

// readNow reads what an inherited pipe holds. It returns 0 at the end of the file, and -1 if there is nothing yet.
func readNow(pipe *os.File, b []byte) int {
	handle, mode := windows.Handle(pipe.Fd()), uint32(windows.PIPE_NOWAIT)
	var n uint32
	err := windows.SetNamedPipeHandleState(handle, &mode, nil, nil)
	if err == nil {
		err = windows.ReadFile(handle, b, &n, nil)
	}
	if n == 0 && err != windows.ERROR_BROKEN_PIPE {
		return -1
	}
	return int(n)
}
