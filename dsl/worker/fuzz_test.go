package worker

import (
	"strings"
	"testing"
)

// However output is divided, the filter loses none of it: what it keeps from a cell is the report of the crash.
func FuzzCrashFilter(f *testing.F) {
	f.Add("a\n|b\nfatal error: concurrent map writes\n|c|\ngoroutine 1 [running]:\n", true)
	f.Add("|panic: only words|more", false)
	f.Fuzz(func(t *testing.T, text string, crashed bool) {
		got, want := map[string]string{}, map[string]string{}
		filter := crashFilter{
			emit: func(stream string, text []byte) { got[stream] += string(text) }, suspect: func() {},
		}
		for i, write := range strings.Split(text, "|") {
			stream := []string{Stdout, Stderr}[i%2]
			want[stream] += write
			filter.write(stream, []byte(write))
		}
		report := filter.release(crashed)
		if got[Stdout] != want[Stdout] || got[Stderr]+report != want[Stderr] || report != "" && !crashed {
			t.Errorf("got %q and the report %q, want %q", got, report, want)
		}
		if cause := crashCause(report); (cause == "") != (report == "") || strings.Contains(cause, "\n") {
			t.Errorf("the cause in %q is %q", report, cause)
		}
	})
}
