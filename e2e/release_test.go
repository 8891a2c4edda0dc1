//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// The archive for this system is used as on a student's machine: no Go, no cache, and nothing on PATH.
func TestReleaseArchiveNeedsNothing(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "mes cours é")
	mustRun(t, "../.ci/package", dir, runtime.GOOS+"/"+runtime.GOARCH)
	mustRun(t, "tar", "-C", dir, "-xzf", filepath.Join(dir, "gophernb_"+runtime.GOOS+"_"+runtime.GOARCH+".tar.gz"))
	for file, want := range map[string]string{
		"LICENSE": "MIT", "NOTICES.txt": "== github.com/traefik/yaegi", "docs/start.md": "gophernb serve",
	} {
		if !strings.Contains(readText(t, filepath.Join(dir, file)), want) {
			t.Errorf("%s lacks %q", file, want)
		}
	}
	if !strings.Contains(readText(t, filepath.Join(dir, "NOTICES.txt")), "== @codemirror/view") {
		t.Error("the notices lack CodeMirror")
	}
	env := []string{"HOME=" + t.TempDir(), "PATH="}
	run := func(want string, args ...string) {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), filepath.Join(dir, "gophernb"), args...)
		cmd.Dir, cmd.Env = dir, env
		if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), want) {
			t.Fatalf("%q: %v; want %q in\n%s", args, err, want, out)
		}
	}
	run("Copied", "new", "course")
	run("gave their stored outputs", "run", "course/ring-election.ipynb", "--check", "-o", "ring.html")
	if page := readText(t, filepath.Join(dir, "ring.html")); !strings.Contains(page, "Apache Software Foundation") {
		t.Error("the page has no ECharts")
	}

	writeFile(t, filepath.Join(dir, "formula.gnb"), "// %% [markdown]\n// $n^2$\n")
	run("", "run", "formula.gnb", "-o", "formula.html")
	if !strings.Contains(readText(t, filepath.Join(dir, "formula.html")), "setFormulas") {
		t.Error("the page has no Temml")
	}
	t.Run("serve", func(t *testing.T) {
		b, built := startBrowser(t), binary
		defer func() { binary = built }()
		binary = filepath.Join(dir, "gophernb")
		t.Setenv("XDG_CACHE_HOME", t.TempDir())
		t.Setenv("PATH", "")
		s := startServe(t)
		b.openNotebook(s.url + "notebooks/tour.ipynb?token=" + s.token)
		b.see(".cm-line", "")
	})

	// A cell that is slow here is told why, and that is no difference in its output.
	writeFile(t, filepath.Join(dir, "slow.gnb"), "time.Sleep(0)\nsum := 0\nfor i := range 1_000_000 { sum += i }\nsum")
	run("499999500000", "run", "slow.gnb", "-o", "slow.ipynb")
	slow := filepath.Join(dir, "slow.ipynb")
	writeFile(t, slow, strings.Replace(readText(t, slow), "Sleep(0)", "Sleep(2100 * time.Millisecond)", 1))
	run("there is no go command", "run", "slow.ipynb")
	run("gave their stored outputs", "run", "slow.ipynb", "--check")

	run("Wrote", "new", "lab", "master")
	run("Wrote", "lab", "assign", "master.ipynb", "-o", "handout.ipynb")
	run("Score: 0 of 2", "lab", "try", "handout.ipynb", "handout.ipynb")
	writeFile(t, filepath.Join(dir, "Zoë.ipynb"), readText(t, filepath.Join(dir, "master.ipynb")))
	run("Zoë", "lab", "grade", "master.ipynb", "Zoë.ipynb", "-o", "grades")
	rows := strings.Split(readText(t, filepath.Join(dir, "grades", "grades.csv")), "\n")
	if row := strings.Split(rows[1], ","); row[1] != row[2] {
		t.Errorf("the solution earns %s of %s", row[1], row[2])
	}

	run("Installed", "install", "--prefix", "jupyter")
	run("Removed", "uninstall", "--prefix", "jupyter")
	if left, err := os.ReadDir(filepath.Join(dir, "jupyter/share/jupyter/kernels")); err != nil || len(left) > 0 {
		t.Errorf("left %v: %v", left, err)
	}
}
