//go:build e2e

package e2e

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gophernb/gophernb/kernel/notebook"
)

const ringLab = "ring-election"

// ringAttempts are what a class hands in: the master's solution with one text replaced, and what that earns.
var ringAttempts = []struct {
	old, new string
	score    float64
}{
	{"", "", 15},
	{"return &Frugal{}", "return &Simple{}", 9},
	{"} else if !n.awake {", "} else if false {", 11},
	{"", "", 15},
	{"rival := max(", "rival := mxa(", 6},
	{"", "", 15},
	{"n.behind = append(n.behind, m)", "n.behind = []Bid{m}", 12},
	{"", "", 15},
	{"\tswitch m := msg.(type) {", "\tfmt.Println(c.ID(), msg)\n\tswitch m := msg.(type) {", 15},
	{"", "", 15},
}

// A course is nbgrader's folder, with the ring lab released.
type course struct {
	testing.TB
	dir, master string
}

func newCourse(t testing.TB) course {
	master, _ := filepath.Abs("../notebooks/labs/" + ringLab + ".ipynb")
	c := course{t, t.TempDir(), master}
	c.run(nil, binary, "lab", "nbgrader", master, "-o", ".")
	c.run(nil, "nbgrader", "generate_assignment", ringLab)
	return c
}

func (c course) check(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

// run runs a command in the course's folder, and returns how long it took, by the clock and in processor time.
func (c course) run(env []string, name string, args ...string) (wall, cpu time.Duration) {
	c.Helper()
	cmd := exec.CommandContext(c.Context(), name, args...)
	cmd.Dir, cmd.Env = c.dir, env
	start := time.Now()
	outputOf(c, cmd)
	return time.Since(start), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
}

func (c course) notebookIn(folder string) string {
	return filepath.Join(c.dir, folder, ringLab, ringLab+".ipynb")
}

// handIn fills the released notebook's solution cells in, and submits it.
func (c course) handIn(folder, old, new string) {
	source, err := notebook.Read(c.notebookIn("source"))
	c.check(err)
	released, err := notebook.Read(c.notebookIn("release"))
	c.check(err)
	for i, cell := range released.Cells {
		if strings.Contains(cell.Source, "HIDDEN") || strings.Contains(cell.Source, "Bid") {
			c.Fatalf("nbgrader has released %s", cell.Source)
		}
		if cell.Type == notebook.Code && strings.Contains(cell.Source, "YOUR CODE HERE") {
			cell.Source = strings.Replace(source.Cells[i].Source, old, new, 1)
		}
	}
	data, err := released.JSON()
	c.check(err)
	c.check(os.MkdirAll(filepath.Dir(c.notebookIn(folder)), 0o777))
	c.check(os.WriteFile(c.notebookIn(folder), data, 0o666))
}

// enrol has n students hand in to a folder, and returns what each should earn.
func (c course) enrol(folder string, n int) map[string]float64 {
	want := map[string]float64{}
	for i := range n {
		name, attempt := fmt.Sprintf("student%03d", i), ringAttempts[i%len(ringAttempts)]
		c.handIn(filepath.Join(folder, name), attempt.old, attempt.new)
		want[name] = attempt.score
	}
	return want
}

func (c course) expectScores(file, nameColumn string, want map[string]float64) {
	c.Helper()
	data, err := os.ReadFile(filepath.Join(c.dir, file))
	c.check(err)
	rows, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(string(data), "\ufeff"))).ReadAll()
	c.check(err)
	got := map[string]float64{}
	for _, row := range rows[1:] {
		got[row[slices.Index(rows[0], nameColumn)]], _ = strconv.ParseFloat(row[slices.Index(rows[0], "score")], 64)
	}
	if !maps.Equal(got, want) {
		c.Errorf("%s has %v, want %v", file, got, want)
	}
}

func TestNbgraderAutogradesALab(t *testing.T) {
	c := newCourse(t)
	want := c.enrol("submitted", 3)
	c.run(nil, "nbgrader", "autograde", ringLab)
	c.run(nil, "nbgrader", "export")
	c.expectScores("grades.csv", "student_id", want)
	c.run(nil, binary, "lab", "grade", c.master, "submitted", "-o", "ours")
	c.expectScores("ours/grades.csv", "name", want)

	t.Run("Slurm gives the same reports", func(t *testing.T) {
		c := course{t, c.dir, c.master}
		args := []string{"lab", "grade", c.master, "submitted", "-o", "cluster", "--slurm"}
		env := slices.Concat(os.Environ(), startSlurm(t, 2))
		c.run(env, binary, args...)
		c.run(nil, "diff", "-r", "-x", ".parts", "ours", "cluster")
		c.run(env, binary, append(args, "--resume", "--sbatch=--no-such-option")...) // nothing is left to submit

		// Without --resume no kept result is believed, such as one from a node that ran out of memory.
		kept, _ := filepath.Glob(filepath.Join(c.dir, "cluster", ".parts", "*.out"))
		writeFile(t, kept[0], "{}")

		// The parts wait in the queue, where the user's variable would hide them, while the controller stalls.
		var log strings.Builder
		cmd := exec.Command(binary, append(args, "--sbatch=--begin=now+4", "--sbatch=--array=%1")...)
		cmd.Dir, cmd.Env, cmd.Stderr = c.dir, append(slices.Clone(env), "SQUEUE_STATES=RUNNING"), &log
		c.check(cmd.Start())
		until(t, "the array is pending, with its throttle", func() bool {
			squeue := exec.Command("squeue", "--noheader", "--format=%K")
			squeue.Env = env
			return strings.Contains(outputOf(t, squeue), "0-1%1")
		})
		stallSlurm(t, env)
		if err := cmd.Wait(); err != nil || !strings.Contains(log.String(), "Slurm does not answer") {
			t.Errorf("%v: %s", err, &log)
		}
		c.run(nil, "diff", "-r", "-x", ".parts", "ours", "cluster")
	})
}

const chattyLab = `// %% [markdown]
// Why is the result even?
// BEGIN SOLUTION
// Two divides it.
// END SOLUTION

// %%
func double(n int) int {
	// BEGIN SOLUTION
	fmt.Fprintln(os.Stderr, "doubling", n)
	return 2 * n
	// END SOLUTION
}

// %%
// lab: unconfined
Test("doubles", 4, func() { Expect(double(2) == 4) })
double(1)

// %%
Test("halfway", 2, func() {
	Credit(0.5)
	Expect(double(3) == 6)
})
`

const pythonLab = `{"nbformat": 4, "nbformat_minor": 4,
"metadata": {"kernelspec": {"name": "python3", "language": "python", "display_name": "Python"}},
"cells": [{"cell_type": "code", "execution_count": null, "outputs": [],
"source": "### BEGIN SOLUTION\nx = 1\n### END SOLUTION",
"metadata": {"nbgrader": {"schema_version": 3, "grade_id": "x", "grade": false, "solution": true, "locked": false}}}]}`

func TestNbgraderGivesTheGradersMarks(t *testing.T) {
	c := course{t, t.TempDir(), "chatty.gnb"}
	writeFile(t, filepath.Join(c.dir, c.master), chattyLab)
	c.run(nil, binary, "lab", "nbgrader", c.master, "-o", ".")
	c.run(nil, "nbgrader", "generate_assignment", "chatty")
	released := readText(t, filepath.Join(c.dir, "release", "chatty", "chatty.ipynb"))
	if !strings.Contains(released, "Why is the result even?") || strings.Contains(released, "Two divides") {
		t.Errorf("nbgrader has released %s", released)
	}
	source := readText(t, filepath.Join(c.dir, "source", "chatty", "chatty.ipynb"))
	for name, answer := range map[string]string{"right": "2 * n", "wrong": "n * n"} {
		dir := filepath.Join(c.dir, "submitted", name, "chatty")
		c.check(os.MkdirAll(dir, 0o777))
		writeFile(t, filepath.Join(dir, "chatty.ipynb"), strings.Replace(source, "2 * n", answer, 1))
	}
	c.run(nil, "nbgrader", "autograde", "chatty")
	c.run(nil, "nbgrader", "export")
	c.expectScores("grades.csv", "student_id", map[string]float64{"right": 6, "wrong": 4.5})

	// The course's assignments in Python still work with our configuration.
	c.check(os.MkdirAll(filepath.Join(c.dir, "source", "snake"), 0o777))
	writeFile(t, filepath.Join(c.dir, "source", "snake", "snake.ipynb"), pythonLab)
	c.run(nil, "nbgrader", "generate_assignment", "snake")
	released = readText(t, filepath.Join(c.dir, "release", "snake", "snake.ipynb"))
	if !strings.Contains(released, "raise NotImplementedError") {
		t.Errorf("nbgrader has released %s", released)
	}
}

// The zip is unpacked and run as Gradescope's specification says, with no Go and none of our environment.
func TestGradescopeAutograder(t *testing.T) {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("an autograder holds the program for Linux on amd64")
	}
	master, _ := filepath.Abs("../notebooks/labs/" + ringLab + ".ipynb")
	c := course{t, t.TempDir(), master}
	c.run(nil, binary, "lab", "autograder", master, "-o", "autograder.zip")
	c.run(nil, "python3", "-m", "zipfile", "-e", "autograder.zip", "source")
	c.check(os.Mkdir(filepath.Join(c.dir, "submission"), 0o777))
	c.check(os.Rename(filepath.Join(c.dir, "source", "run_autograder"), filepath.Join(c.dir, "run_autograder")))
	bare := []string{"PATH=/usr/bin:/bin", "GOPHERNB_GO=/nowhere"}
	c.run(bare, "bash", "source/setup.sh")
	for _, want := range []float64{0, 9} { // at first nothing is handed in
		c.run(bare, "bash", "run_autograder")
		var results struct{ Score float64 }
		c.check(json.Unmarshal([]byte(readText(t, filepath.Join(c.dir, "results", "results.json"))), &results))
		if results.Score != want {
			t.Errorf("the score is %v, want %v", results.Score, want)
		}
		attempt := strings.Replace(readText(t, master), ringAttempts[1].old, ringAttempts[1].new, 1)
		writeFile(t, filepath.Join(c.dir, "submission", "mein Lösung.ipynb"), attempt)
	}
}

// BenchmarkLabGrading grades a class of 200, of whom four loop for ever, and has nbgrader grade ten who do not.
func BenchmarkLabGrading(b *testing.B) {
	c := newCourse(b)
	class, few := c.enrol("class", 200), c.enrol("submitted", 10)
	for i := 0; i < 200; i += 50 {
		name := fmt.Sprintf("student%03d", i)
		c.handIn(filepath.Join("class", name), "n.passive = true", "for {\n}")
		class[name] = 6
	}
	for b.Loop() {
		ours, ourCPU := c.run(nil, binary, "lab", "grade", c.master, "class", "-o", "ours")
		c.expectScores("ours/grades.csv", "name", class)
		theirs, theirCPU := c.run(nil, "nbgrader", "autograde", ringLab, "--force")
		c.run(nil, "nbgrader", "export")
		c.expectScores("grades.csv", "student_id", few)
		b.ReportMetric(ours.Seconds(), "s/200")
		b.ReportMetric(ourCPU.Seconds(), "cpu-s/200")
		b.ReportMetric(theirs.Seconds(), "nbgrader-s/10")
		b.ReportMetric(theirCPU.Seconds(), "nbgrader-cpu-s/10")
		b.ReportMetric(20*theirs.Seconds()/ours.Seconds(), "x-nbgrader")
	}
}
