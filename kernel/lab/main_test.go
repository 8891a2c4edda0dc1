package lab

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gophernb/gophernb/dsl/worker"
)

func TestMain(m *testing.M) {
	worker.Main()
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// small returns the text of the small master, with pairs of old and new text replaced.
func small(t *testing.T, edits ...string) string {
	t.Helper()
	return edited(t, unixLines(string(must(os.ReadFile("testdata/small.gnb")))), edits...)
}

func edited(t *testing.T, text string, edits ...string) string {
	t.Helper()
	for i := 0; i < len(edits); i += 2 {
		if !strings.Contains(text, edits[i]) {
			t.Fatalf("there is no %q to replace", edits[i])
		}
		text = strings.Replace(text, edits[i], edits[i+1], 1)
	}
	return text
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o777); err != nil {
		t.Fatal(err)
	}
	return path
}

func load(t *testing.T, script string) (*Master, error) {
	t.Helper()
	return Load(write(t, filepath.Join(t.TempDir(), "small.gnb"), script))
}

func gradeScript(t *testing.T, m *Master, script string) Result {
	t.Helper()
	return must(m.Grade(t.Context(), inMemory("student", "student.gnb", []byte(script))))
}

// expect checks which tests have passed, as in "++-+", and that the result has the words somewhere.
func expect(t *testing.T, r Result, marks, words string) {
	t.Helper()
	got, text := marksOf(r), r.Report()
	if got != marks || !strings.Contains(text, words) {
		t.Errorf("got %s, want %s and %q:\n%s", got, marks, words, text)
	}
}

func marksOf(r Result) (marks string) {
	for _, o := range r.Card {
		switch {
		case o.Passed:
			marks += "+"
		case o.Credit > 0:
			marks += "~"
		default:
			marks += "-"
		}
	}
	return marks
}

func asJSON(v any) string { return string(must(json.Marshal(v))) }
