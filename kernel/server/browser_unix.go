//go:build unix

package server

import (
	"os/exec"
	"runtime"
	"syscall"
)

// opener returns the command that shows a file.
func opener(file string) *exec.Cmd {
	cmd := exec.Command("xdg-open", file)
	if runtime.GOOS == "darwin" {
		cmd = exec.Command("open", file)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // Ctrl-C must not end the browser.
	return cmd
}
