//go:build unix

package worker

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A family is the worker and its descendants: here, a process group.
type family int

// startFamily starts cmd with the pipes named in its arguments. The worker leads a session
// of its own, which signals for the host's process group do not reach.
func startFamily(cmd *exec.Cmd, pipes ...*os.File) (family, error) {
	cmd.ExtraFiles = pipes
	for i := range pipes {
		cmd.Args = append(cmd.Args, strconv.Itoa(3+i))
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	return family(cmd.Process.Pid), nil
}

func (f family) kill() { _ = syscall.Kill(-int(f), syscall.SIGKILL) }

func (f family) interrupt() { _ = syscall.Kill(-int(f), syscall.SIGINT) }

// exitWithChildren ends the worker and every process that its cells have started.
func exitWithChildren() {
	family(os.Getpid()).kill()
	os.Exit(1)
}

// inherited opens the pipe that startFamily has named, and keeps it from child processes.
func inherited(name string) *os.File {
	fd, err := strconv.Atoi(name)
	if err != nil || syscall.SetNonblock(fd, true) != nil {
		return nil
	}
	syscall.CloseOnExec(fd)
	return os.NewFile(uintptr(fd), "host")
}

// duplicate returns a file that stays what f is now.
func duplicate(f *os.File) *os.File {
	fd, _ := unix.FcntlInt(f.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	return os.NewFile(uintptr(fd), f.Name())
}

// redirect makes f read from to, unless a cell has closed f.
func redirect(f, to *os.File) {
	if raw, err := f.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _ = unix.Dup2(int(to.Fd()), int(fd)) })
	}
}

// hasData reports whether a read of the pipe would return at once.
func hasData(pipe *os.File) bool {
	for {
		if n, err := unix.Poll([]unix.PollFd{{Fd: int32(pipe.Fd()), Events: unix.POLLIN}}, 0); err != unix.EINTR {
			return n > 0
		}
	}
}

// readNow reads what an inherited pipe holds. It returns 0 at the end of the file, and -1 if there is nothing yet.
func readNow(pipe *os.File, b []byte) int {
	// The scheduler is not told of this call, which cannot block, so it cannot give the processor away.
	n, _, errno := syscall.RawSyscall(syscall.SYS_READ, pipe.Fd(), uintptr(unsafe.Pointer(&b[0])), uintptr(len(b)))
	if errno != 0 {
		return -1
	}
	return int(n)
}
