//go:build e2e

package e2e

import (
	"archive/zip"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gophernb/gophernb/kernel/notebook"
)

// BenchmarkClass grades zips as learning systems make them, and watches the grader's own process. It needs Linux.
func BenchmarkClass(b *testing.B) {
	const (
		canvas     = "student%04d_4%04[1]d_91%04[1]d_small.ipynb"
		moodle     = "Zoë Student%04d_4%04[1]d_assignsubmission_file/small.ipynb"
		gradescope = "assignment_77_export/submission_4%04d/small.ipynb"
	)
	for _, class := range []struct {
		name, path    string
		size, outputs int
	}{
		{"300-canvas", canvas, 300, 0},
		{"3000-moodle", moodle, 3000, 0},
		{"30-of-3MB", gradescope, 30, 3 << 20},
		{"30-of-30MB", gradescope, 30, 30 << 20},
	} {
		b.Run(class.name, func(b *testing.B) {
			master, _ := filepath.Abs("../kernel/lab/testdata/small.gnb")
			c := course{b, b.TempDir(), master}
			c.zipClass(class.path, class.size, class.outputs)
			cmd := exec.CommandContext(b.Context(), binary, "lab", "grade", master, "class.zip")
			var summary strings.Builder
			cmd.Dir, cmd.Stdout = c.dir, &summary
			start, ended, files := time.Now(), make(chan error), 0
			c.check(cmd.Start())
			go func() { ended <- cmd.Wait() }()
			for waiting := true; waiting; {
				select {
				case err := <-ended:
					c.check(err)
					waiting = false
				case <-time.After(100 * time.Millisecond):
					open, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", cmd.Process.Pid))
					files = max(files, len(open))
				}
			}
			if full := strings.Count(summary.String(), "7.5 of 7.5"); full != class.size*2/3 {
				b.Errorf("%d have full marks:\n%.500s", full, &summary)
			}
			state, each := cmd.ProcessState, 1000/float64(class.size)
			b.ReportMetric(time.Since(start).Seconds()*each, "ms-each")
			b.ReportMetric((state.UserTime()+state.SystemTime()).Seconds()*each, "cpu-ms-each")
			b.ReportMetric(float64(state.SysUsage().(*syscall.Rusage).Maxrss>>10), "peak-MiB")
			b.ReportMetric(float64(files), "open-files")
			b.ReportMetric(0, "ns/op")
		})
	}
}

// zipClass writes class.zip. Each third student's election fails with a picture.
// Every notebook has about the given number of bytes of outputs.
func (c course) zipClass(path string, size, outputs int) {
	nb, err := notebook.Read(c.master)
	c.check(err)
	const line = "round 17: node 4 sends <Bid 23> to node 5\n"
	text := strings.Repeat(line, outputs/(len(line)+10))
	nb.Cells[1].Outputs = []*notebook.Output{{Type: notebook.Stream, Name: "stdout", Text: text}}
	right, err := nb.JSON()
	c.check(err)
	answers := []string{string(right), string(right), strings.Replace(string(right), "else if id == c.ID()", "else", 1)}
	file, err := os.Create(filepath.Join(c.dir, "class.zip"))
	c.check(err)
	archive := zip.NewWriter(file)
	for i := range size {
		w, err := archive.Create(fmt.Sprintf(path, i))
		c.check(err)
		_, err = io.WriteString(w, answers[i%3])
		c.check(err)
	}
	c.check(archive.Close())
	c.check(file.Close())
}
