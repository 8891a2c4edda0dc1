package replace

import "github.com/gophernb/gophernb/dsl/rt"

// refuseExec stands for syscall.Exec.
func refuseExec(string, []string, []string) error {
	rt.Refuse(rt.Unsupported, "syscall.Exec would replace the process that runs the cells, and lose every variable; "+
		"run the program with exec.Command instead")
	return nil
}
