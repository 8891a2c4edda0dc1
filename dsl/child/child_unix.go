//go:build unix

package child

import (
	"context"
	"os/exec"
	"syscall"
	"time"
)

// Shell returns the command that runs a line in the system's shell.
func Shell(line string) *exec.Cmd { return exec.Command("/bin/sh", "-c", line) }

// run puts cmd in a process group of its own.
func run(ctx context.Context, cmd *exec.Cmd) error {
	guard, err := startGuard(0)
	if err != nil {
		return err
	}
	group := guard.Process.Pid
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group}
	err = cmd.Start()
	if err == nil {
		stop := context.AfterFunc(ctx, func() { _ = syscall.Kill(-group, syscall.SIGKILL) })
		err = cmd.Wait()
		stop()
	}
	_ = guard.Process.Kill()
	_ = guard.Wait()
	if ctx.Err() != nil { // cmd may have ended first, of something else
		_ = syscall.Kill(-group, syscall.SIGKILL)
	} else if guard, err := startGuard(group); err == nil { // only a group that still has members can be joined
		go func() { _ = guard.Wait() }()
	}
	return err
}

// startGuard starts a shell that kills its process group when this process ends.
// The shell joins the given group, or leads a new one if that is 0.
func startGuard(group int) (*exec.Cmd, error) {
	guard := Shell("read line; kill -s KILL 0")
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group}
	if _, err := guard.StdinPipe(); err != nil {
		return nil, err
	}
	return guard, guard.Start()
}

// CPUTime returns the processor time that this process and its finished children have used.
func CPUTime() (total time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		_ = syscall.Getrusage(who, &usage)
		total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return total
}
