package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// PreviousFolder is where, in a job's folder, [Job.Begin] puts the results of the run before.
const PreviousFolder = "previous"

// Begin comes before [Job.Run], and the caller calls end when it has read the results.
// Unless the job resumes, Begin sets aside the results of earlier commands, since their environment may have differed.
func (j Job) Begin(ctx context.Context) (end func(), err error) {
	end, err = j.lock(ctx)
	if err != nil || j.Resume {
		return end, err
	}
	moved, err := j.setAside(ctx)
	if err != nil {
		end()
		return nil, err
	}
	if moved > 0 && len(j.missing()) > moved { // The user may have meant to go on.
		j.say("%d of %d parts had results, which are now in %s; without --resume, all run afresh",
			moved, len(j.Parts), filepath.Join(j.Dir, PreviousFolder))
	}
	return end, nil
}

// lock waits until no other process has locked the same parts in the same folder.
// Two commands would otherwise take each other's results, although their environments may differ.
func (j Job) lock(ctx context.Context) (unlock func(), err error) {
	if err := os.MkdirAll(j.Dir, 0o777); err != nil {
		return nil, err
	}
	var keys [][]byte
	for _, p := range j.Parts {
		keys = append(keys, []byte(p.Key))
	}
	lock := flock.New(filepath.Join(j.Dir, Key(keys...)+".lock"), flock.SetPermissions(0o666))
	// After an error the job goes on without the lock, because the file systems of some clusters have none.
	if locked, err := lock.TryLock(); !locked && err == nil {
		j.say("waiting for another command that runs the same parts in %s", j.Dir)
		if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
			return nil, cmp.Or(context.Cause(ctx), err)
		}
	}
	return func() { _ = lock.Unlock() }, nil
}

// setAside moves the results of the parts into [PreviousFolder], so that Run makes all of them again.
// It returns how many it has moved.
// It fails while an array of an earlier Run is in Slurm's queue, because that array's results would pass for new ones.
func (j Job) setAside(ctx context.Context) (moved int, err error) {
	if j.Slurm && len(j.missing()) > 0 { // An array that has delivered all stays in the queue for a moment.
		r, err := j.start()
		if err != nil {
			return moved, err
		}
		id, err := r.queued(ctx)
		if err != nil {
			return moved, err
		}
		if id != "" {
			return 0, fmt.Errorf("the Slurm job %s of an earlier command is still at work in %s: "+
				"collect its results with --resume, or end it with: scancel %[1]s", id, j.Dir)
		}
	}
	previous := filepath.Join(j.Dir, PreviousFolder)
	for _, p := range j.Parts {
		if !j.Finished(p) {
			continue
		}
		if err := os.MkdirAll(previous, 0o777); err != nil {
			return moved, err
		}
		err := os.Rename(j.Path(p), filepath.Join(previous, filepath.Base(j.Path(p))))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return moved, err
		}
		moved++
	}
	return moved, nil
}
