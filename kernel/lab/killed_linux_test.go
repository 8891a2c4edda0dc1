package lab

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// The submission kills its own process, as the system might, and counts in a file how often it has.
func TestAKilledTestIsRunAgain(t *testing.T) {
	m := must(load(t, small(t, "// lab: steps", "// lab: unconfined\n// lab: steps")))
	for kills, want := range map[int]string{2: "++++", 3: "-+++"} {
		tally := write(t, filepath.Join(t.TempDir(), "tally"), "")
		code := "if old, _ := os.ReadFile(`" + tally + "`); len(old) < " + strconv.Itoa(kills) + " { " +
			"os.WriteFile(`" + tally + "`, append(old, 'x'), 0); " +
			"syscall.Kill(os.Getpid(), syscall.SIGKILL) }; return 2 * n"
		r := gradeScript(t, m, small(t, doubling, code))
		expect(t, r, want, "")
		isFlagged := strings.Contains(r.remark(), "killed from outside")
		if isFlagged != (kills == 3) || len(must(os.ReadFile(tally))) != kills {
			t.Errorf("after %d kills the remark is %q", kills, r.remark())
		}
	}
}
