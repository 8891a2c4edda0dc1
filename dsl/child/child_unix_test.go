//go:build unix

package child

import (
	"context"
	"io"
	"os"
	"os/exec"
	"testing"
)

// start runs cmd with its output in a pipe, which ends only when every process that holds it has.
func start(t *testing.T, ctx context.Context, cmd *exec.Cmd) (io.Reader, <-chan error) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = r.Close() })
	cmd.Stdout = w
	done := make(chan error, 1)
	go func() {
		done <- Run(ctx, cmd)
		_ = w.Close()
	}()
	if _, err := r.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	return r, done
}

func TestCancelKillsDescendants(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	out, done := start(t, ctx, Shell("(printf x; sleep 100; echo survived) & sleep 100; echo survived"))
	cancel()
	if rest, _ := io.ReadAll(out); len(rest) > 0 || <-done == nil {
		t.Errorf("output %q", rest)
	}
}

func TestBackgroundJobEndsWithTheProcess(t *testing.T) {
	if os.Getenv("CHILD_TEST") != "" {
		cmd := Shell("printf x; (sleep 100; echo survived) &")
		cmd.Stdout = os.Stdout
		if Run(context.Background(), cmd) == nil {
			_, _ = os.Stdout.WriteString("left")
		}
		_ = Shell("kill -s KILL $PPID").Run()
	}
	cmd := exec.Command(os.Args[0], "-test.run="+t.Name())
	cmd.Env = append(os.Environ(), "CHILD_TEST=1")
	out, _ := start(t, t.Context(), cmd)
	if rest, _ := io.ReadAll(out); string(rest) != "left" {
		t.Errorf("output %q", rest)
	}
}
