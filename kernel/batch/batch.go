// Package batch carries out many independent runs of this program, on this machine or as a Slurm job array.
// The result of each is kept in a folder, so that a job that was cut short can be taken up again.
package batch

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"
)

// A Part is one run of this program, in the caller's working directory. Its standard output is its result.
type Part struct {
	// Name is for messages.
	Name string
	Args []string
	// Key comes from [Key]. Parts with the same key have the same result, as long as the program is the same.
	Key string
}

// Key returns a name for all that a result depends on.
func Key(inputs ...[]byte) string {
	hash := sha256.New()
	for _, input := range inputs {
		hash.Write(fmt.Appendf(nil, "%d\n", len(input)))
		hash.Write(input)
	}
	return hex.EncodeToString(hash.Sum(nil)[:12])
}

// hashProgram returns a name for the bytes of this program's file.
func hashProgram() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hex.EncodeToString(hash.Sum(nil)[:6]), err
}

// firstHash is in the name of each result. A version would not do, since many builds have the same.
var firstHash = sync.OnceValues(hashProgram)

// A Job is a set of parts.
type Job struct {
	// Name is what Slurm's queue calls the job.
	Name string
	// Dir holds the results. For Slurm it must be on a disk that the nodes share, and so must this program.
	Dir   string
	Parts []Part
	// Slurm sends the parts out as a job array, with Sbatch as further options for sbatch.
	Slurm  bool
	Sbatch []string
	// Workers is how many parts run at once on this machine. Zero means one for each core.
	Workers int
	// Resume is the option --resume. With it, [Job.Begin] keeps the results of earlier commands.
	Resume bool
	// Log, if set, is told of the progress.
	Log io.Writer
}

// A Result is the outcome of a part.
type Result struct {
	// Path is the file with the part's standard output, unless there is an error.
	Path string
	// Err has the end of the part's standard error.
	Err error
}

// Run runs the parts that have no result yet, and returns the outcomes of all.
// A part that fails does not stop the others.
// If ctx ends, a job array goes on, and the next Run with the same Dir waits for it.
func (j Job) Run(ctx context.Context) ([]Result, error) {
	r, err := j.start()
	if err != nil {
		return nil, err
	}
	built, err := firstHash()
	if err != nil {
		return nil, err
	}
	due := j.missing()
	if j.Slurm {
		err = r.onSlurm(ctx)
	} else {
		err = r.here(ctx)
	}
	if now, _ := hashProgram(); now != built {
		for _, p := range due {
			_ = os.Remove(j.Path(p)) // Most may not exist.
		}
		return nil, fmt.Errorf("%s was replaced while the parts ran; give the same command again", r.program)
	}
	if err != nil {
		return nil, err
	}
	results := make([]Result, len(j.Parts))
	for i, p := range j.Parts {
		if !j.Finished(p) {
			reason := tail(r.file(p, ".log")) + "\n" + r.failures[p.Key]
			results[i].Err = fmt.Errorf("%s failed:\n%s", p.Name, strings.TrimSpace(reason))
			continue
		}
		results[i].Path = r.file(p, ".out")
		_ = os.Remove(r.file(p, ".log")) // It only takes room.
	}
	return results, nil
}

// start checks that the job can run, and makes its folder.
func (j Job) start() (*run, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	if j.Slurm {
		if _, err := exec.LookPath("sbatch"); err != nil {
			return nil, errors.New("sbatch is not on the PATH: Slurm is used from one of the cluster's login nodes")
		}
	}
	r := &run{Job: j, program: program, reported: time.Now(), failures: map[string]string{}}
	r.Dir, err = filepath.Abs(j.Dir)
	if err != nil {
		return nil, err
	}
	return r, os.MkdirAll(j.Dir, 0o777)
}

// Finished reports whether a part has its result.
func (j Job) Finished(p Part) bool {
	_, err := os.Stat(j.Path(p))
	return err == nil
}

// Path returns the file that has a part's result, once there is one.
func (j Job) Path(p Part) string { return j.file(p, ".out") }

func (j Job) file(p Part, ext string) string {
	built, _ := firstHash() // Run reports the error.
	return filepath.Join(j.Dir, built+"-"+p.Key+ext)
}

// missing returns the parts that have no result, one for each key.
func (j Job) missing() []Part {
	var parts []Part
	seen := map[string]bool{}
	for _, p := range j.Parts {
		if !seen[p.Key] && !j.Finished(p) {
			parts = append(parts, p)
		}
		seen[p.Key] = true
	}
	return parts
}

// A run is a job under way.
type run struct {
	Job
	program string

	mu       sync.Mutex
	failures map[string]string // By key, what is known besides the part's own words.
	left     int               // Parts, as last reported.
	reported time.Time
}

func (j Job) say(format string, args ...any) {
	if j.Log != nil {
		_, _ = fmt.Fprintf(j.Log, "gophernb: "+format+"\n", args...) // There is nowhere to report it.
	}
}

// progress says now and then how many parts are left.
func (r *run) progress(left int) {
	if left > 0 && left != r.left && time.Since(r.reported) > 3*time.Second {
		r.left, r.reported = left, time.Now()
		r.say("%d of %d parts to go", left, len(r.Parts))
	}
}

func (r *run) here(ctx context.Context) error {
	parts := r.missing()
	queue, left := make(chan Part, len(parts)), len(parts)
	for _, p := range parts {
		queue <- p
	}
	close(queue)
	if r.Workers <= 0 {
		r.Workers = runtime.GOMAXPROCS(0)
	}
	var workers sync.WaitGroup
	for range min(r.Workers, len(parts)) {
		workers.Go(func() {
			for p := range queue {
				if ctx.Err() != nil {
					return
				}
				err := r.part(ctx, p)
				r.mu.Lock()
				left--
				if err != nil {
					r.failures[p.Key] = err.Error()
				}
				r.progress(left)
				r.mu.Unlock()
			}
		})
	}
	workers.Wait()
	return context.Cause(ctx)
}

// part runs p here. Its result gets its name only when it is whole.
func (r *run) part(ctx context.Context, p Part) error {
	log, err := os.Create(r.file(p, ".log"))
	if err != nil {
		return err
	}
	defer log.Close()
	out, err := os.Create(r.file(p, fmt.Sprintf(".%d.tmp", os.Getpid())))
	if err != nil {
		return err
	}
	defer os.Remove(out.Name())
	cmd := exec.CommandContext(ctx, r.program, p.Args...)
	cmd.Stdout, cmd.Stderr = out, log
	if err := errors.Join(cmd.Run(), out.Sync(), out.Close()); err != nil {
		return err
	}
	return os.Rename(out.Name(), r.file(p, ".out"))
}

// tail returns the end of a log, or "" if there is none.
func tail(path string) string {
	const most = 2000
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	_, _ = f.Seek(-most, io.SeekEnd) // A shorter file stays at its start.
	data, _ := io.ReadAll(f)
	return strings.TrimSpace(strings.ToValidUTF8(string(data), ""))
}
