//go:build unix

package worker

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/gophernb/gophernb/dsl"
)

func waitGone(t *testing.T, pids ...int) {
	t.Helper()
	for _, pid := range pids {
		eventually(t, fmt.Sprint("the end of process ", pid), func() bool {
			stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
			return syscall.Kill(pid, 0) != nil || strings.Contains(string(stat), ") Z ")
		})
	}
}

func TestNothingOutlivesTheHost(t *testing.T) {
	host := exec.Command(os.Args[0])
	host.Env = append(os.Environ(), "FAKE_HOST=1")
	out, _ := host.StdoutPipe()
	if err := host.Start(); err != nil {
		t.Fatal(err)
	}
	var worker, child int
	_, err := fmt.Fscan(out, &worker, &child)
	_ = host.Process.Kill()
	_ = host.Wait()
	if err != nil {
		t.Fatal(err)
	}
	waitGone(t, worker, child)
}

func TestChildrenEndWithTheWorker(t *testing.T) {
	c := start(t, Options{})
	child := func() int {
		pid, err := strconv.Atoi(strings.TrimSpace(mustRun(t, c, "child").text(Stdout)))
		if err != nil {
			t.Fatal(err)
		}
		return pid
	}
	first := child()
	_, err := run(c, "kill")
	wantError(t, err, "Fatal", "signal: killed", "No variables were lost")
	second := child()
	_ = c.Close()
	waitGone(t, first, second)
}

func TestClosedFilesAreReopened(t *testing.T) {
	c, r := start(t, Options{}), new(recorder)
	mustRun(t, c, "close")
	_, err := c.Run(dsl.Cell{Source: "collect; scan; err b"},
		IO{r.add, func(context.Context) (string, error) { return "a", nil }})
	if err != nil || r.text(Stdout) != "<a <nil>>" || r.text(Stderr) != "b" {
		t.Errorf("got %v, %v", r.events, err)
	}
}

func TestChildOutputAndInterrupt(t *testing.T) {
	c := start(t, Options{})
	r := mustRun(t, c, "out a; sh echo b&&echo c >/dev/stderr")
	if r.text(Stdout) != "ab\n" || r.text(Stderr) != "c\n" {
		t.Errorf("got %v", r.events)
	}
	result := runUntilOutput(c, "sh echo x&&sleep 100", nil)
	c.Interrupt()
	wantError(t, <-result, "Interrupted")
}

func TestInterruptFreesAReadOfTheStdinFile(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux is known to restart reads")
	}
	r, w, _ := os.Pipe()
	c := start(t, Options{Stdin: r})
	result := runUntilOutput(c, "out x; scan; wait", nil)
	c.Interrupt()
	wantError(t, <-result, "Interrupted")
	_, _ = w.WriteString("again\n")
	if got := mustRun(t, c, "scan").text(Stdout); got != "<again <nil>>" {
		t.Errorf("got %q", got)
	}
}
