package runner

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/gophernb/gophernb/kernel/export"
	"github.com/gophernb/gophernb/kernel/notebook"
)

func format(path string) string { return strings.ToLower(filepath.Ext(path)) }

// imageFolder is where the images of a Markdown file go.
func imageFolder(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) + "_files" }

// checkOutput says, before any cell runs, why the result could not be saved at path.
func checkOutput(nb *notebook.Notebook, input fs.FileInfo, path string) error {
	switch format(path) {
	case ".ipynb", ".html":
	case ".md":
		if info, err := os.Stat(imageFolder(path)); err == nil && !info.IsDir() {
			return fmt.Errorf("cannot write %s: its images go in %s, which is not a folder", path, imageFolder(path))
		}
	default:
		return fmt.Errorf("cannot write %q: the name must end in .ipynb, .html or .md", path)
	}
	if info, err := os.Stat(path); err == nil && os.SameFile(info, input) && (nb.Script || format(path) != ".ipynb") {
		return fmt.Errorf("cannot write %s: it is the same file as %s", path, nb.Path)
	}
	return notebook.CheckWritable(path)
}

// A saver writes output files.
type saver struct {
	ctx     context.Context
	console *console
	input   fs.FileInfo // As it was before the run.
}

func (s *saver) save(nb *notebook.Notebook, opts export.Options, path string) (err error) {
	s.console.announce("writing " + path)
	defer s.console.announce("")
	warn := func(err error) { s.console.say(fmt.Sprintf("gophernb: %s: %v", path, err)) }
	var data []byte
	switch format(path) {
	case ".html":
		data = opts.HTML(s.ctx, nb, warn)
	case ".md":
		var images []export.File
		data, images = opts.Markdown(nb, filepath.Base(imageFolder(path)), warn)
		err = writeImages(imageFolder(path), images)
	default:
		if editedSince(s.input, nb.Path, path) {
			return fmt.Errorf("%s was changed during the run, so it is left as it is", path)
		}
		if data, err = nb.JSON(); len(data) > notebook.MaxSize {
			warn(fmt.Errorf("the file is larger than %d MiB, so gophernb cannot read it again; Jupyter can clear its outputs", notebook.MaxSize>>20))
		}
	}
	if err == nil {
		err = notebook.WriteFile(path, data)
	}
	if err == nil && s.console.terminal {
		s.console.say("Wrote " + path)
	}
	return err
}

// editedSince reports whether out is the input file, and that is no longer as before.
func editedSince(before fs.FileInfo, input, out string) bool {
	now, err := os.Stat(input)
	target, _ := os.Stat(out)
	return err == nil && os.SameFile(now, target) && (now.Size() != before.Size() || !now.ModTime().Equal(before.ModTime()))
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
