package sched

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// The jobs of a file are its words, whatever its line ends.
func FuzzJobs(f *testing.F) {
	f.Add("5\r\n\r\n 007 \r+3\n")
	f.Add("1 2\n-99999999999999999999")
	f.Fuzz(func(t *testing.T, text string) {
		jobs, err := parseJobs("jobs", text)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "jobs:") || len(err.Error()) > 600 {
				t.Errorf("%q: %v", text, err)
			}
			return
		}
		var want []int
		for word := range strings.FieldsSeq(text) {
			n := -1
			if _, err := fmt.Sscanf(word+"\n", "%d\n", &n); err != nil || n < 0 {
				t.Fatalf("%q passed for a job", word)
			}
			want = append(want, n)
		}
		if !slices.Equal(jobs, want) {
			t.Errorf("%q has the jobs %v, want %v", text, jobs, want)
		}
	})
}
