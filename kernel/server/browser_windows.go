package server

import "os/exec"

// opener returns the command that shows a file.
func opener(file string) *exec.Cmd {
	return exec.Command("rundll32", "url.dll,FileProtocolHandler", file)
}
