// Package save writes the result of a run to the files that -o names.
// It never replaces good results with those of a failed run.
package save

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/gophernb/gophernb/kernel/console"
	"github.com/gophernb/gophernb/kernel/export"
	"github.com/gophernb/gophernb/kernel/notebook"
	"github.com/gophernb/gophernb/kernel/outputs"
)

// Format returns the extension of a file's name, in lower case.
func Format(path string) string { return strings.ToLower(filepath.Ext(path)) }

func stem(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) }

// imageFolder is where the images of a Markdown file go.
func imageFolder(path string) string { return stem(path) + "_files" }

// An Input is the file that is run.
type Input struct {
	Notebook *notebook.Notebook
	// info and stored are the file's state and its cells' outputs before the run.
	info   fs.FileInfo
	stored map[*notebook.Cell][]*notebook.Output
}

// Read reads the file that is about to run.
func Read(path string) (*Input, error) {
	info, _ := os.Stat(path) // Reading reports the error.
	nb, err := notebook.Read(path)
	if err != nil {
		return nil, err
	}
	in := &Input{Notebook: nb, info: info, stored: map[*notebook.Cell][]*notebook.Output{}}
	for _, c := range nb.Cells {
		in.stored[c] = c.Outputs
	}
	return in, nil
}

// CheckOutput says, before any cell runs, why the result could not be saved at path.
func (in *Input) CheckOutput(path string) error {
	switch Format(path) {
	case ".ipynb", ".html":
	case ".md":
		if info, err := os.Stat(imageFolder(path)); err == nil && !info.IsDir() {
			return fmt.Errorf("cannot write %s: its images go in %s, which is not a folder", path, imageFolder(path))
		}
	default:
		return fmt.Errorf("cannot write %q: the name must end in .ipynb, .html or .md", path)
	}
	if in.isAt(path) && (in.Notebook.Script || Format(path) != ".ipynb") {
		return fmt.Errorf("cannot write %s: it is the same file as %s", path, in.Notebook.Path)
	}
	return notebook.CheckWritable(path)
}

// isAt reports whether path leads to the input file.
func (in *Input) isAt(path string) bool {
	now, err := os.Stat(in.Notebook.Path)
	target, _ := os.Stat(path)
	return err == nil && os.SameFile(now, target)
}

func (in *Input) wasEdited() bool {
	now, err := os.Stat(in.Notebook.Path)
	return err == nil && (now.Size() != in.info.Size() || !now.ModTime().Equal(in.info.ModTime()))
}

// A Result is a notebook that has been run.
type Result struct {
	Notebook *notebook.Notebook
	Export   export.Options
	// Failed says that the run did not succeed.
	Failed bool
}

// Save writes a result to path, or beside it if the file there has something that would be lost.
func (in *Input) Save(ctx context.Context, out *console.Console, r Result, path string) error {
	beside := func(word string) string { return stem(path) + "." + word + filepath.Ext(path) }
	inPlace := in.isAt(path)
	if inPlace && in.wasEdited() {
		if err := r.write(ctx, out, beside("new")); err != nil {
			return err
		}
		return fmt.Errorf("%s was changed during the run, so it is left as it is; this run is in %s",
			path, beside("new"))
	}
	stoppedEarly := r.Failed && slices.ContainsFunc(r.Notebook.Cells, isUnfinished)
	if inPlace && (!r.Failed || stoppedEarly) {
		r.Notebook = in.withEarlierOutputs(r.Notebook)
		return r.write(ctx, out, path)
	}
	if info, err := os.Stat(path); r.Failed && err == nil && info.Size() > 0 {
		out.Say(fmt.Sprintf("gophernb: %s is left as it was; the failed run is in %s", path, beside("failed")))
		path = beside("failed")
		if in.isAt(path) {
			r.Notebook = in.withEarlierOutputs(r.Notebook)
		}
	}
	return r.write(ctx, out, path)
}

// isUnfinished reports whether the run stopped in the cell, or before it.
func isUnfinished(c *notebook.Cell) bool {
	return c.Type == notebook.Code && c.Count == 0 && strings.TrimSpace(c.Source) != "" || hasFailed(c, c.Outputs)
}

// hasFailed reports whether the outputs hold an error that the cell is not meant to raise.
func hasFailed(c *notebook.Cell, all []*notebook.Output) bool {
	return slices.ContainsFunc(all, func(o *notebook.Output) bool {
		return o.Type == notebook.Error && (!c.HasTag(notebook.RaisesException) || o.Name == "Interrupted")
	})
}

// withEarlierOutputs returns a copy of nb in which each unfinished cell also has the outputs that the input had stored.
func (in *Input) withEarlierOutputs(nb *notebook.Notebook) *notebook.Notebook {
	merged := *nb
	merged.Cells = slices.Clone(nb.Cells)
	for i, c := range nb.Cells {
		stored := in.stored[c]
		failedBeforeToo := c.Count > 0 && hasFailed(c, stored) && !outputs.AreStale(stored)
		if isUnfinished(c) && !failedBeforeToo {
			kept := *c
			kept.Outputs = slices.Concat(c.Outputs, outputs.AsStale(stored))
			merged.Cells[i] = &kept
		}
	}
	return &merged
}

func (r Result) write(ctx context.Context, out *console.Console, path string) (err error) {
	out.Announce("writing " + path)
	defer out.Announce("")
	warn := func(err error) { out.Say(fmt.Sprintf("gophernb: %s: %v", path, err)) }
	r.Export.Stopped = r.Failed
	var data []byte
	switch Format(path) {
	case ".html":
		data = r.Export.HTML(ctx, r.Notebook, warn)
	case ".md":
		var images []export.File
		data, images = r.Export.Markdown(r.Notebook, filepath.Base(imageFolder(path)), warn)
		err = writeImages(imageFolder(path), images)
	default:
		data, err = r.Notebook.JSON()
		if len(data) > notebook.MaxSize {
			warn(fmt.Errorf("the file is larger than %d MiB, so gophernb cannot read it again; "+
				"Jupyter can clear its outputs", notebook.MaxSize>>20))
		}
	}
	if err != nil {
		return err
	}
	if err := notebook.WriteFile(path, data); err != nil {
		return err
	}
	if out.IsTerminal() {
		out.Say("Wrote " + path)
	}
	return nil
}

func writeImages(folder string, images []export.File) error {
	if len(images) == 0 {
		return nil
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	var writers errgroup.Group
	writers.SetLimit(16) // Each file waits for the disk, which takes many at once.
	for _, image := range images {
		writers.Go(func() error { return notebook.WriteFile(filepath.Join(folder, image.Name), image.Data) })
	}
	return writers.Wait()
}
