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
	folder := filepath.Join(r.Dir, "tasks")
	id, tasks, err := r.submit(ctx, folder, parts)
	if err != nil {
		return err
	}
	r.say("submitted %d of %d parts as Slurm job %s", len(parts), len(r.Parts), id)
	if err := r.await(ctx, id); err != nil {
		return err
	}
	r.awaitFiles(ctx, parts, func(i int) string { return filepath.Join(folder, fmt.Sprint(i%tasks, ".log")) })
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

// submit sends the parts out as one array, and makes that smaller until the user's limit on jobs admits it.
func (r *run) submit(ctx context.Context, folder string, parts []Part) (id string, tasks int, err error) {
	tasks, err = r.arrayLimit(ctx)
	if err != nil {
		return "", 0, err
	}
	script := "#!/bin/sh\nexec /bin/sh " + quote(folder) + `/"$SLURM_ARRAY_TASK_ID".sh` + "\n"
	throttle := ""
	if _, most, ok := strings.Cut(r.option("--array", "-a", "SBATCH_ARRAY_INX"), "%"); ok {
		throttle = "%" + most
	}
	for tasks = min(tasks, len(parts)); ; tasks /= 2 {
		if err := r.writeTasks(folder, parts, tasks); err != nil {
			return "", 0, err
		}
		id, err = slurm(ctx, script, "sbatch", slices.Concat(r.Sbatch, []string{
			"--parsable", "--job-name=" + r.queueName(), fmt.Sprintf("--array=0-%d%s", tasks-1, throttle),
			"--output=" + filepath.Join(strings.ReplaceAll(folder, "%", "%%"), "%a.log"),
		})...)
		if err == nil || tasks == 1 || !strings.Contains(err.Error(), "MaxSubmitJob") {
			id, _, _ = strings.Cut(id, ";") // The cluster's name may follow.
			return id, tasks, err
		}
	}
}

// option returns the value that the user has given one of sbatch's options, or else its variable.
func (r *run) option(long, short, variable string) string {
	value := os.Getenv(variable)
	for i, arg := range r.Sbatch {
		if rest, ok := strings.CutPrefix(arg, long+"="); ok {
			value = rest
		} else if (arg == long || arg == short) && i+1 < len(r.Sbatch) {
			value = r.Sbatch[i+1]
		} else if rest, ok := strings.CutPrefix(arg, short); ok {
			value = strings.TrimSpace(rest)
		}
	}
	return value
}

// onClusters adds the clusters that the user has chosen for sbatch to the arguments of another command.
func (r *run) onClusters(args ...string) []string {
	if clusters := r.option("--clusters", "-M", "SBATCH_CLUSTERS"); clusters != "" {
		return append([]string{"--clusters=" + clusters}, args...)
	}
	return args
}

// fileDelay is how long a file that a node has written may stay unseen here. It is NFS's default for acdirmax.
const fileDelay = time.Minute

// awaitFiles waits for the parts that have left no sign: no result, no mark of failure, and nothing in the task's log.
func (r *run) awaitFiles(ctx context.Context, parts []Part, logOf func(part int) string) {
	for deadline := time.Now().Add(fileDelay); time.Now().Before(deadline) && ctx.Err() == nil; {
		isMissing := false
		for i, p := range parts {
			_, err := os.Stat(r.file(p, ".failed"))
			isMissing = isMissing || !r.Finished(p) && err != nil && tail(logOf(i)) == ""
		}
		if !isMissing {
			return
		}
		time.Sleep(200 * time.Millisecond)
		_, _ = os.ReadDir(r.Dir) // Opening a folder makes NFS look at it afresh.
	}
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
			_ = os.Remove(r.file(p, ".log")) // These would be taken for this attempt's.
			_ = os.Remove(r.file(p, ".failed"))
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
	giveUp := fmt.Sprintf("status=1; rm -f %s; : >%s", partial, quote(r.file(p, ".failed")))
	return fmt.Sprintf("[ -e %s ] || { %s; } || { %s; }\n", result, attempt, giveUp)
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
	args := r.onClusters("--me", "--all", "--noheader", "--format=%F", "--name="+r.queueName())
	lines, err := slurm(ctx, "", "squeue", args...)
	return regexp.MustCompile(`(?m)^\d+$`).FindString(lines), err // The names of clusters stand among the ids.
}

// longestOutage is how long the controller may fail to answer before a wait is given up.
const longestOutage = 15 * time.Minute

// await returns when all parts are finished, or the array has left the queue.
// It asks Slurm less and less often, since the whole cluster shares its controller.
func (r *run) await(ctx context.Context, id string) (err error) {
	defer func() {
		if err != nil {
			r.say("Slurm job %s goes on. Give the same command with --resume to collect its results, "+
				"or end it with: scancel %[1]s", id)
		}
	}()
	start, asked, answered := time.Now(), time.Now(), time.Now()
	pause := func(least, most time.Duration) time.Duration { return min(max(time.Since(start)/10, least), most) }
	for left := r.missing(); len(left) > 0; left = slices.DeleteFunc(left, r.Finished) {
		r.progress(len(left))
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pause(100*time.Millisecond, 5*time.Second)):
		}
		if time.Since(asked) > pause(2*time.Second, time.Minute) {
			switch still, err := r.queued(ctx); {
			case err == nil && still == "":
				return nil
			case err == nil:
				answered = time.Now()
			case ctx.Err() != nil || time.Since(answered) > longestOutage:
				return err
			default:
				r.say("still waiting, though Slurm does not answer: %s", strings.ReplaceAll(err.Error(), "\n", ": "))
			}
			asked = time.Now()
		}
	}
	return nil
}

// arrayLimit returns how many tasks an array may have.
func (r *run) arrayLimit(ctx context.Context) (int, error) {
	limit := maxTasks
	for cluster := range strings.SplitSeq(r.option("--clusters", "-M", "SBATCH_CLUSTERS"), ",") {
		args := []string{"show", "config"}
		if cluster != "" && cluster != "all" { // Scontrol takes only one.
			args = append([]string{"--clusters=" + cluster}, args...)
		}
		config, err := slurm(ctx, "", "scontrol", args...)
		if err != nil {
			return 0, err
		}
		limits := regexp.MustCompile(`\b(?:MaxArraySize|max_array_tasks)\s*=\s*(\d+)`)
		for _, m := range limits.FindAllStringSubmatch(config, -1) {
			size, _ := strconv.Atoi(m[1])
			limit = max(1, min(limit, size))
		}
	}
	return limit, nil
}

// slurm runs one of Slurm's commands and returns what it printed.
func slurm(ctx context.Context, input, command string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, command, args...)
	if command == "squeue" { // Its variables could keep it from listing jobs, such as those that are pending.
		cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "SQUEUE_") })
	}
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
