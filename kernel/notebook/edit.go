package notebook

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
)

// The tags of papermill.
const (
	// Parameters marks the cell whose variables and constants a run may set.
	Parameters = "parameters"
	// InjectedParameters marks a cell that a run has added, with the values that it was given.
	InjectedParameters = "injected-parameters"
)

// TaggedCode returns a new code cell with one tag.
func TaggedCode(source, tag string) *Cell {
	return &Cell{Type: Code, Source: source, fields: object{"metadata": map[string]any{"tags": []any{tag}}}}
}

// WithoutOutputs returns a copy whose cells have not run.
func (nb *Notebook) WithoutOutputs() *Notebook {
	bare := *nb
	bare.Cells = nil
	for _, c := range nb.Cells {
		fresh := *c
		fresh.SetRun(0, nil)
		bare.Cells = append(bare.Cells, &fresh)
	}
	return &bare
}

// SourceHash returns the SHA-256 of the text of the cells, less any injected parameters.
// Outputs, metadata, line ends and the kind of file do not change it.
func (nb *Notebook) SourceHash() string {
	hash := sha256.New()
	for _, c := range nb.Cells {
		source := strings.TrimSpace(strings.ReplaceAll(c.Source, "\r\n", "\n"))
		if source != "" && !c.HasTag(InjectedParameters) {
			_, _ = fmt.Fprintf(hash, "%s %d\n%s\n", c.Type, len(source), source) // A hash takes every write.
		}
	}
	return hex.EncodeToString(hash.Sum(nil))
}
