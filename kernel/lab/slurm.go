package lab

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/gophernb/gophernb/kernel/batch"
	"github.com/gophernb/gophernb/kernel/notebook"
)

// PartAction is the word after "gophernb lab" that leads to [GradePart].
const PartAction = "__part"

// GradeOnSlurm is [Master.GradeAll] as a job array. It keeps copies of the files, and the results, in job.Dir,
// which the cluster's nodes must see.
// With job.Resume, a file that has been graded there with the same master and program is not graded again.
func (m *Master) GradeOnSlurm(ctx context.Context, submissions []Submission, job batch.Job) ([]Result, error) {
	if err := os.MkdirAll(job.Dir, 0o700); err != nil { // it holds the master
		return nil, err
	}
	// The array works on copies, so that the files may change while it waits in the queue.
	keep := func(data []byte, ext string) (string, error) {
		path, err := filepath.Abs(filepath.Join(job.Dir, "input-"+batch.Key(data)+ext))
		if _, missing := os.Stat(path); err == nil && missing != nil {
			err = notebook.WriteFile(path, data)
		}
		return path, err
	}
	master, err := keep(m.Data, filepath.Ext(m.notebook.Path))
	if err != nil {
		return nil, err
	}
	job.Name, job.Slurm = m.Name, true
	results := make([]Result, len(submissions))
	var sent []int
	for i, s := range submissions {
		data, err := s.Read()
		if err != nil {
			results[i] = m.unreadable(s, err)
			continue
		}
		file, err := keep(data, "")
		if err != nil {
			return nil, err
		}
		sent = append(sent, i)
		job.Parts = append(job.Parts, batch.Part{Name: s.Name, Args: []string{"lab", PartAction, master, file, s.File},
			Key: batch.Key(m.Data, data, []byte(s.File))})
	}
	end, err := job.Begin(ctx)
	if err != nil {
		return nil, err
	}
	defer end()
	parts, err := job.Run(ctx)
	for j, part := range parts {
		data, readErr := os.ReadFile(part.Path)
		if part.Err == nil && readErr == nil {
			readErr = json.Unmarshal(data, &results[sent[j]])
		}
		results[sent[j]].Student = submissions[sent[j]].Student
		err = errors.Join(err, cmp.Or(part.Err, readErr))
	}
	return results, err
}

// GradePart grades one part of a job array, and writes its result as JSON.
// The arguments are the paths of the master and of the submission, and the submission's own file name.
func GradePart(ctx context.Context, args []string, out io.Writer) error {
	if len(args) != 3 {
		return fmt.Errorf("%s is for Slurm's job arrays", PartAction)
	}
	m, err := Load(args[0])
	if err != nil {
		return err
	}
	data, err := os.ReadFile(args[1])
	if err != nil {
		return err
	}
	r, err := m.Grade(ctx, inMemory("", args[2], data))
	if err != nil {
		return err
	}
	return json.NewEncoder(out).Encode(r)
}
