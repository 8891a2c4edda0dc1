//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// gridScript leaves a file for each of its runs, waits while the folder "hold" exists, and fails while "fail-N" does.
const gridScript = `n, label := Param("n", 4), Param("label", "")
run, _ := os.CreateTemp(".", "*."+os.Getenv("SLURM_CLUSTER_NAME")+"-run")
run.Close()
for os.Chmod("hold", 0o644) == nil {
	time.Sleep(50 * time.Millisecond)
}
if _, err := os.Stat(fmt.Sprint("fail-", n)); err == nil {
	panic("told to fail")
}
// %%
fmt.Println(label)
sim.RandomRing(n).Run(election.LCR)
`

func TestGridOnSlurm(t *testing.T) {
	env := startSlurm(t, 100)
	dir := filepath.Join(t.TempDir(), "it's 100%a $HOME é")
	if err := os.Mkdir(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	in := func(name string) string { return filepath.Join(dir, name) }
	writeFile(t, in("my ring.gnb"), gridScript)
	start := func(name string, flags ...string) (*exec.Cmd, *strings.Builder, *strings.Builder) {
		// Six points, which is more than an array of this cluster may have.
		args := []string{
			"run", "my ring.gnb", "--grid", "n=3..8", "-p", "label=it's $(not run)\n`x`",
			"--grid-dir", name, "-o", name + ".csv", "-o", name + "-{n}.html",
		}
		cmd := exec.CommandContext(t.Context(), binary, append(args, flags...)...)
		var stdout, stderr strings.Builder
		cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, env, &stdout, &stderr
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		return cmd, &stdout, &stderr
	}
	runsOnSlurm := func() int {
		entries, _ := os.ReadDir(dir)
		n := 0
		for _, e := range entries {
			if strings.HasSuffix(e.Name(), ".test-run") {
				n++
			}
		}
		return n
	}
	expect := func(cmd *exec.Cmd, stderr *strings.Builder, ok bool, runs int, words string) {
		t.Helper()
		if err := cmd.Wait(); (err == nil) != ok || runsOnSlurm() != runs || !strings.Contains(stderr.String(), words) {
			t.Fatalf("%v after %d runs; want %d runs and %q in:\n%s", err, runsOnSlurm(), runs, words, stderr)
		}
	}

	cmd, want, stderr := start("local")
	expect(cmd, stderr, true, 0, "")
	cmd, _, stderr = start("slurm", "--slurm", "--sbatch=--partition=none")
	expect(cmd, stderr, false, 0, "invalid partition")

	// The array outlives the command, and the next one takes it up without sending its parts again.
	_ = os.Mkdir(in("hold"), 0o777)
	writeFile(t, in("fail-5"), "")
	cmd, _, stderr = start("slurm", "--slurm", "--sbatch=--time=5")
	until(t, "all tasks run", func() bool { return runsOnSlurm() == 4 })
	_ = cmd.Process.Signal(os.Interrupt)
	expect(cmd, stderr, false, 4, "scancel")
	cmd, _, stderr = start("slurm", "--slurm")
	expect(cmd, stderr, false, 4, "collect its results with --resume")
	cmd, _, stderr = start("slurm", "--slurm", "--resume")
	_ = os.Remove(in("hold"))
	expect(cmd, stderr, false, 7, "told to fail") // The part that failed in the first array has had a second try.

	_ = os.Remove(in("fail-5"))
	cmd, got, stderr := start("slurm", "--slurm", "--resume")
	expect(cmd, stderr, true, 8, "submitted 1 of 6 parts")
	if got.String() != want.String() || !strings.Contains(got.String(), "== n=8\nit's $(not run)\n`x`\n") {
		t.Errorf("Slurm gave\n%s\nand this machine\n%s", got, want)
	}
	for _, name := range []string{".csv", "-3.html", "-5.html"} {
		local, _ := os.ReadFile(in("local" + name))
		if slurm, _ := os.ReadFile(in("slurm" + name)); len(local) == 0 || string(slurm) != string(local) {
			t.Errorf("slurm%s differs from local%[1]s", name)
		}
	}
	cmd, _, stderr = start("slurm", "--slurm", "--resume")
	expect(cmd, stderr, true, 8, "6 of 6 parts are finished already")
	cmd, _, stderr = start("slurm", "--slurm")
	expect(cmd, stderr, true, 14, "submitted 6 of 6 parts")
}
