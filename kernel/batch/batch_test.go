package batch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TestMain makes the test's own program a part. Its arguments are "part", a folder and a word.
// A part leaves a file in the folder for each of its runs, prints the word, and then fails if that is "fail".
func TestMain(m *testing.M) {
	if len(os.Args) != 4 || os.Args[1] != "part" {
		os.Exit(m.Run())
	}
	if _, err := os.CreateTemp(os.Args[2], "run"); err != nil {
		panic(err)
	}
	fmt.Print(os.Args[3])
	if os.Args[3] == "fail" {
		fmt.Fprintln(os.Stderr, "told to fail")
		os.Exit(3)
	}
}

// newJob returns a job with a part for each word, and a function that counts how many parts have run.
func newJob(t *testing.T, words ...string) (job Job, runs func() int) {
	tally := t.TempDir()
	job = Job{Name: "my job", Dir: filepath.Join(t.TempDir(), "it's $HOME")}
	for _, word := range words {
		job.Parts = append(job.Parts, Part{Name: word, Args: []string{"part", tally, word}, Key: Key([]byte(word))})
	}
	return job, func() int {
		entries, _ := os.ReadDir(tally)
		return len(entries)
	}
}

// outcomes runs the job, and returns the result or the error of each part.
func outcomes(t *testing.T, job Job) string {
	t.Helper()
	results, err := job.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	var all []string
	for _, r := range results {
		data, _ := os.ReadFile(r.Path)
		if r.Err != nil {
			data = []byte(r.Err.Error())
		}
		all = append(all, string(data))
	}
	return strings.Join(all, "|")
}

func TestOnlyMissingPartsRun(t *testing.T) {
	job, runs := newJob(t, "a", "fail", "b", "a")
	const want = "a|fail failed:\ntold to fail\nexit status 3|b|a"
	for _, wantRuns := range []int{3, 4} { // Equal parts run once, and a failed one runs again.
		if got := outcomes(t, job); got != want || runs() != wantRuns {
			t.Errorf("got %q after %d runs, want %q after %d", got, runs(), want, wantRuns)
		}
	}
}

func TestOnlyAResumedJobReusesResults(t *testing.T) {
	job, runs := newJob(t, "a", "b")
	outcomes(t, job)
	for _, wantRuns := range []int{2, 4} {
		job.Resume = wantRuns == 2
		end, err := job.Begin(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		if got := outcomes(t, job); got != "a|b" || runs() != wantRuns {
			t.Errorf("got %q after %d runs, want %d runs", got, runs(), wantRuns)
		}
		end()
	}
	if kept, _ := os.ReadDir(filepath.Join(job.Dir, PreviousFolder)); len(kept) != 2 {
		t.Errorf("%d old results were kept", len(kept))
	}
}

func TestStoppedJobRunsNothing(t *testing.T) {
	job, runs := newJob(t, "a", "b")
	ctx, stop := context.WithCancelCause(t.Context())
	reason := errors.New("stopped")
	stop(reason)
	if _, err := job.Run(ctx); !errors.Is(err, reason) || runs() != 0 || job.Finished(job.Parts[0]) {
		t.Errorf("got %v after %d runs", err, runs())
	}
}

// A cancelling is a log that cancels a context as soon as it is written to.
type cancelling context.CancelFunc

func (cancel cancelling) Write(text []byte) (int, error) {
	cancel()
	return len(text), nil
}

func TestEqualJobsTakeTurns(t *testing.T) {
	job, _ := newJob(t, "a", "b")
	unlock, err := job.Begin(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer unlock()
	other := job
	other.Parts = job.Parts[:1]
	unlockOther, err := other.Begin(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	unlockOther()

	ctx, cancel := context.WithCancel(t.Context())
	job.Log = cancelling(cancel) // The job says that it is waiting.
	if _, err := job.Begin(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("the second lock did not wait: %v", err)
	}
}

func TestKeyKeepsInputsApart(t *testing.T) {
	if Key([]byte("ab"), []byte("c")) == Key([]byte("a"), []byte("bc")) {
		t.Error("two lists of inputs have one key")
	}
}

// The scripts that Slurm's tasks would run are run here by the shell. The tests in e2e use Slurm itself.
func TestTaskScripts(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip(err)
	}
	const awkward = "it's $(not run)\n`x`"
	job, runs := newJob(t, "fail", "b", awkward)
	r, err := job.start()
	if err != nil {
		t.Fatal(err)
	}
	folder := filepath.Join(r.Dir, "tasks")
	if err := r.writeTasks(folder, job.Parts, 2); err != nil {
		t.Fatal(err)
	}
	task := func(name string) error { return exec.Command("sh", filepath.Join(folder, name)).Run() }
	if task("0.sh") == nil || job.Finished(job.Parts[0]) {
		t.Error("the failed part counts as finished")
	}
	if data, _ := os.ReadFile(job.Path(job.Parts[2])); string(data) != awkward {
		t.Errorf("the part after the failed one gave %q", data)
	}
	if err := errors.Join(task("1.sh"), task("1.sh")); err != nil || runs() != 3 {
		t.Errorf("a task that is started again: %v, after %d runs", err, runs())
	}
}
