package batch

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// maxTasks is the size of the largest array that is submitted. More parts than that share tasks.
const maxTasks = 1000

func (r *run) onSlurm(ctx context.Context) error {
	if len(r.missing()) == 0 {
		return nil
	}
	if id, err := r.queued(ctx); err != nil {
		return err
	} else if id != "" {
		r.say("Slurm job %s is still at work on these parts; waiting for it", id)
		if err := r.await(ctx, id); err != nil {
			return err
		}
	}
	parts := r.missing()
	if len(parts) == 0 {
		return nil
	}
	tasks, err := arrayLimit(ctx)
	if err != nil {
		return err
	}
	tasks = min(tasks, len(parts))
	folder := filepath.Join(r.Dir, "tasks")
	if err := r.writeTasks(folder, parts, tasks); err != nil {
		return err
	}
	script := "#!/bin/sh\nexec /bin/sh " + quote(folder) + `/"$SLURM_ARRAY_TASK_ID".sh` + "\n"
	id, err := slurm(ctx, script, "sbatch", slices.Concat(r.Sbatch, []string{
		"--parsable", "--job-name=" + r.queueName(), fmt.Sprintf("--array=0-%d", tasks-1),
		"--output=" + filepath.Join(strings.ReplaceAll(folder, "%", "%%"), "%a.log"),
	})...)
	if err != nil {
		return err
	}
	id, _, _ = strings.Cut(id, ";") // The cluster's name may follow.
	r.say("submitted %d of %d parts as Slurm job %s", len(parts), len(r.Parts), id)
	if err := r.await(ctx, id); err != nil {
		return err
	}
	for i, p := range parts {
		if !r.Finished(p) {
			// Slurm writes there when it ends a task, for its time or its memory.
			task := i % tasks
			log := tail(filepath.Join(folder, fmt.Sprint(task, ".log")))
			r.failures[p.Key] = strings.TrimSpace(fmt.Sprintf("%s\n(task %s_%d)", log, id, task))
		}
	}
	return nil
}

// writeTasks writes a shell script for each task, and deals out the parts.
func (r *run) writeTasks(folder string, parts []Part, tasks int) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	if err := os.RemoveAll(folder); err != nil {
		return err
	}
	if err := os.Mkdir(folder, 0o777); err != nil {
		return err
	}
	for task := range tasks {
		var script strings.Builder
		fmt.Fprintf(&script, "cd %s || exit\nstatus=0\n", quote(dir))
		for i := task; i < len(parts); i += tasks {
			p := parts[i]
			_ = os.Remove(r.file(p, ".log")) // It would be taken for this attempt's.
			script.WriteString(r.shellLine(p))
		}
		script.WriteString("exit $status\n")
		path := filepath.Join(folder, fmt.Sprint(task, ".sh"))
		if err := os.WriteFile(path, []byte(script.String()), 0o666); err != nil {
			return err
		}
	}
	return nil
}

// shellLine returns the line of a task's script that runs one part, and names its result only when that is whole.
// It skips a finished part, because Slurm may start a task again after a node has failed.
func (r *run) shellLine(p Part) string {
	command := quote(append([]string{r.program}, p.Args...)...)
	result, partial, log := quote(r.file(p, ".out")), quote(r.file(p, ".tmp")), quote(r.file(p, ".log"))
	attempt := fmt.Sprintf("%s </dev/null >%s 2>%s && mv %[2]s %[4]s", command, partial, log, result)
	return fmt.Sprintf("[ -e %s ] || { %s; } || { status=1; rm -f %s; }\n", result, attempt, partial)
}

// quote returns words as a shell must see them.
func quote(words ...string) string {
	var quoted []string
	for _, word := range words {
		quoted = append(quoted, "'"+strings.ReplaceAll(word, "'", `'\''`)+"'")
	}
	return strings.Join(quoted, " ")
}

// queueName is the same for every job with this folder, which is how one that is under way is found.
func (r *run) queueName() string {
	return regexp.MustCompile(`[^\w.-]+`).ReplaceAllString(r.Name, "_") + "-" + Key([]byte(r.Dir))[:8]
}

// queued returns the id of the job's array, or "" if it is not in the queue.
func (r *run) queued(ctx context.Context) (string, error) {
	ids, err := slurm(ctx, "", "squeue", "--me", "--all", "--noheader", "--format=%F", "--name="+r.queueName())
	id, _, _ := strings.Cut(ids, "\n")
	return id, err
}

// await returns when all parts are finished, or the array has left the queue.
// It asks Slurm less and less often, since the whole cluster shares its controller.
func (r *run) await(ctx context.Context, id string) (err error) {
	defer func() {
		if err != nil {
			r.say("Slurm job %s goes on. Give the same command with --resume to collect its results, "+
				"or end it with: scancel %[1]s", id)
		}
	}()
	start, asked := time.Now(), time.Now()
	pause := func(least, most time.Duration) time.Duration { return min(max(time.Since(start)/10, least), most) }
	for left := r.missing(); len(left) > 0; left = slices.DeleteFunc(left, r.Finished) {
		r.progress(len(left))
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pause(100*time.Millisecond, 5*time.Second)):
		}
		if time.Since(asked) > pause(2*time.Second, time.Minute) {
			if still, err := r.queued(ctx); err != nil || still == "" {
				return err
			}
			asked = time.Now()
		}
	}
	return nil
}

// arrayLimit returns how many tasks an array may have on this cluster.
func arrayLimit(ctx context.Context) (int, error) {
	config, err := slurm(ctx, "", "scontrol", "show", "config")
	if err != nil {
		return 0, err
	}
	limit := maxTasks
	if m := regexp.MustCompile(`(?m)^MaxArraySize\s*=\s*(\d+)`).FindStringSubmatch(config); m != nil {
		size, _ := strconv.Atoi(m[1])
		limit = max(1, min(limit, size))
	}
	return limit, nil
}

// slurm runs one of Slurm's commands and returns what it printed.
func slurm(ctx context.Context, input, command string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, command, args...)
	var stderr strings.Builder
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	out, err := cmd.Output()
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", command, err, strings.TrimSpace(stderr.String()))
	}
	return strings.TrimSpace(string(out)), nil
}
