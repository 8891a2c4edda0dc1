package notebook

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/gophernb/gophernb/kernel"
)

// minorWithIDs is the version of nbformat 4 from which cells must have ids, and before which they must not.
const minorWithIDs = 5

func parseJSON(data []byte) (*Notebook, error) {
	v, err := decode(data)
	if err != nil {
		return nil, err
	}
	top := asObject(v)
	cells, hasCells := top["cells"].([]any)
	switch version := top.int("nbformat"); {
	case version == 0:
		return nil, errors.New(`not a notebook: it has no number "nbformat"`)
	case version != 4:
		return nil, fmt.Errorf("the notebook format is version %d, and only version 4 is supported; convert it with: jupyter nbconvert --to notebook", version)
	case !hasCells:
		return nil, errors.New(`not a notebook: it has no list "cells"`)
	}
	nb := &Notebook{fields: top}
	for i, v := range cells {
		f := asObject(v)
		c := &Cell{Type: f.text("cell_type"), Source: f.text("source"), Count: f.int("execution_count"), fields: f}
		if c.Type == "" {
			return nil, fmt.Errorf(`cell %d has no "cell_type"`, i+1)
		}
		// Later minor versions may add types of cells, which we pass on.
		if !c.known() && top.int("nbformat_minor") <= minorWithIDs {
			return nil, fmt.Errorf("cell %d has the unknown type %q", i+1, c.Type)
		}
		if _, ok := f.lines("source"); !ok && c.known() {
			return nil, fmt.Errorf(`cell %d has no "source" that is text or a list of lines`, i+1)
		}
		for _, v := range f.list("outputs") {
			c.Outputs = append(c.Outputs, parseOutput(asObject(v)))
		}
		nb.Cells = append(nb.Cells, c)
	}
	return nb, nil
}

func (c *Cell) known() bool { return c.Type == Code || c.Type == Markdown || c.Type == Raw }

func parseOutput(f object) *Output {
	o := &Output{Type: f.text("output_type"), Name: f.text("name"), Text: f.text("text"), Data: bundleOf(f.object("data")), fields: f}
	if o.Type == Error {
		o.Name, o.Text, o.Traceback = f.text("ename"), f.text("evalue"), f.strings("traceback")
	}
	return o
}

// JSON returns the notebook as an .ipynb file, laid out as Jupyter saves it.
// It adds what is missing for Jupyter to open and run the file: a kernelspec, and cell ids.
func (nb *Notebook) JSON() ([]byte, error) {
	var out bytes.Buffer
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", " ")
	err := enc.Encode(nb.stored())
	return out.Bytes(), err
}

func (nb *Notebook) stored() object {
	top := nb.fields.clone()
	metadata := top.object("metadata").clone()
	if metadata["kernelspec"] == nil {
		metadata["kernelspec"] = object{"name": kernel.Name, "display_name": kernel.DisplayName, "language": "go"}
	}
	if metadata["language_info"] == nil {
		// Go's version is left out, so that the file is the same wherever it is made.
		info := kernel.LanguageInfo()
		metadata["language_info"] = object{"name": info.Name, "file_extension": info.FileExtension, "mimetype": info.MIMEType}
	}
	cells := []object{}
	for _, c := range nb.Cells {
		cells = append(cells, c.store())
	}
	minor := top.int("nbformat_minor")
	if nb.Script || minor >= minorWithIDs || slices.ContainsFunc(cells, func(c object) bool { return c["id"] != nil }) {
		minor = max(minor, minorWithIDs)
		assignIDs(cells)
	}
	top["cells"], top["metadata"], top["nbformat"], top["nbformat_minor"] = cells, metadata, 4, minor
	return top
}

// assignIDs gives an id to each cell that has none of its own. It is the same on every run.
func assignIDs(cells []object) {
	owner := map[string]int{}
	for i, c := range slices.Backward(cells) {
		owner[c.text("id")] = i
	}
	for i, c := range cells {
		id := c.text("id")
		for try := 0; id == "" || owner[id] != i; try++ {
			sum := sha256.Sum256(fmt.Append(nil, c["source"], try*i, try))
			id = hex.EncodeToString(sum[:4])
			if _, taken := owner[id]; !taken {
				owner[id] = i
			}
		}
		c["id"] = id
	}
}

func (c *Cell) store() object {
	f := c.fields.clone()
	if !c.known() {
		return f
	}
	f["cell_type"], f["source"], f["metadata"] = c.Type, splitLines(c.Source), f.object("metadata").clone()
	if c.Type == Code {
		var count any
		if c.Count > 0 {
			count = c.Count
		}
		outputs := []object{}
		for _, o := range c.Outputs {
			outputs = append(outputs, o.store(count))
		}
		f["execution_count"], f["outputs"] = count, outputs
	}
	return f
}

func (o *Output) store(count any) object {
	f := o.fields.clone()
	f["output_type"] = o.Type
	switch o.Type {
	case Stream:
		f["name"], f["text"] = o.Name, splitLines(o.Text)
	case Error:
		f["ename"], f["evalue"], f["traceback"] = o.Name, o.Text, append([]string{}, o.Traceback...)
	case Display, Result:
		f["data"], f["metadata"] = storeBundle(o.Data), f.object("metadata").clone()
		if _, has := f["execution_count"]; o.Type == Result && !has {
			f["execution_count"] = count
		}
	}
	return f
}
