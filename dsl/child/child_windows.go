package child

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"
)

// Shell returns the command that runs a line in the system's shell.
func Shell(line string) *exec.Cmd {
	cmd := exec.Command(cmp.Or(os.Getenv("ComSpec"), "cmd.exe"))
	// cmd does not undo the quoting of package exec. With /s it drops only the outer quotes.
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd /d /s /c "` + line + `"`}
	return cmd
}

// run leaves it to the worker's job object to end cmd with this process.
func run(ctx context.Context, cmd *exec.Cmd) error {
	if err := cmd.Start(); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() {
		_ = exec.Command("taskkill", "/t", "/f", "/pid", strconv.Itoa(cmd.Process.Pid)).Run()
		_ = cmd.Process.Kill()
	})()
	return cmd.Wait()
}

// CPUTime returns the processor time that this process has used.
func CPUTime() time.Duration {
	var usage syscall.Rusage
	process, _ := syscall.GetCurrentProcess()
	_ = syscall.GetProcessTimes(process, &usage.CreationTime, &usage.ExitTime, &usage.KernelTime, &usage.UserTime)
	ticks := func(t syscall.Filetime) int64 { return int64(t.HighDateTime)<<32 | int64(t.LowDateTime) }
	return time.Duration(ticks(usage.KernelTime)+ticks(usage.UserTime)) * 100
}
