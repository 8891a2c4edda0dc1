package grid

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/gophernb/gophernb/internal/exit"
	"github.com/gophernb/gophernb/kernel/batch"
	"github.com/gophernb/gophernb/kernel/console"
	"github.com/gophernb/gophernb/kernel/export"
	"github.com/gophernb/gophernb/kernel/notebook"
	"github.com/gophernb/gophernb/kernel/runner"
)

// PartFlag is the hidden option of "gophernb run" that leads to [RunPart]. Its value is the version of the file.
const PartFlag = "grid-part"

// A part is the outcome of one point, as its process hands it back.
type part struct {
	Stdout, Stderr string
	Notebook       json.RawMessage
	Origin         export.Origin
}

// RunPart runs one point of a grid, and writes its outcome to standard output.
// It fails if the file is no longer the version that the grid was started with.
func RunPart(path, version string, opts runner.Options) error {
	nb, err := notebook.Read(path)
	if err != nil {
		return err
	}
	if version != fileVersion(nb) {
		return fmt.Errorf("%s has changed since the grid was started", path)
	}
	ctx, release := exit.OnSignal()
	defer release()
	var stdout, stderr strings.Builder
	pass, err := runner.Start(nb, console.Plain(&stdout, io.MultiWriter(os.Stderr, &stderr)), opts, true)
	if err != nil {
		return err
	}
	if err := pass.Finish(ctx); err != nil {
		return err
	}
	data, err := nb.JSON()
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(part{stdout.String(), stderr.String(), data, pass.Origin})
}

func readPart(path string) (p part, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return p, err
	}
	if err := json.Unmarshal(data, &p); err != nil {
		return p, fmt.Errorf("%s is damaged, and the same command with --resume will make it again: %w", path, err)
	}
	return p, nil
}

// fileVersion changes with anything in a notebook but its outputs.
func fileVersion(nb *notebook.Notebook) string {
	data, _ := nb.WithoutOutputs().JSON() // What has been read can be written.
	return batch.Key(data)
}
