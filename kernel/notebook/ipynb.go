package notebook

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/gophernb/gophernb/kernel"
)

// minorWithIDs is the version of nbformat 4 from which cells must have ids, and before which they must not.
const minorWithIDs = 5

func parseJSON(data []byte) (*Notebook, error) {
	v, err := decode(data)
	if err != nil {
		return nil, err
	}
	return fromJSON(asObject(v))
}

func fromJSON(top object) (*Notebook, error) {
	cells, hasCells := top["cells"].([]any)
	switch version := top.int("nbformat"); {
	case version == 0:
		return nil, errors.New(`not a notebook: it has no number "nbformat"`)
	case version != 4:
		return nil, fmt.Errorf("the notebook format is version %d, and only version 4 is supported; "+
			"convert it with: jupyter nbconvert --to notebook", version)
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
		if c.Source == "" && f.strings("source") == nil && c.known() {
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
	o := &Output{Type: f.text("output_type"), Name: f.text("name"), Text: f.text("text"), fields: f}
	o.Data = bundleOf(f.object("data"))
	if o.Type == Error {
		o.Name, o.Text, o.Traceback = f.text("ename"), f.text("evalue"), f.strings("traceback")
	}
	return o
}

// JSON returns the notebook as an .ipynb file, laid out as Jupyter saves it.
// It adds what is missing for Jupyter to open and run the file: a kernelspec, and cell ids.
func (nb *Notebook) JSON() ([]byte, error) {
	out := bytes.NewBuffer(make([]byte, 0, nb.room()))
	// The encoder ends a value with a newline, as Jupyter does.
	encoder := jsontext.NewEncoder(out, jsontext.WithIndent(" "),
		jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	err := json.MarshalEncode(encoder, nb.stored(asLines), json.Deterministic(true))
	return out.Bytes(), err
}

// Joined returns the notebook for an editor, in the form of Jupyter's contents API: each text is one string,
// not a list of lines. It is labelled as Go, so that it can still be opened after a cell of Go has been added.
func (nb *Notebook) Joined() map[string]any {
	labelled := *nb
	if _, _, isGo := nb.kernelLabel(); !isGo {
		metadata := nb.fields.object("metadata").clone()
		delete(metadata, "kernelspec")
		delete(metadata, "language_info")
		labelled.fields = nb.fields.clone()
		labelled.fields["metadata"] = map[string]any(metadata)
	}
	return labelled.stored(asString)
}

// room guesses generously at the size of the file, which spares copying a large one again and again as it grows.
func (nb *Notebook) room() (size int) {
	add := func(text string) { size += 100 + len(text) + 12*strings.Count(text, "\n") }
	for _, c := range nb.Cells {
		add(c.Source)
		for _, o := range c.Outputs {
			add(o.Text)
			for _, text := range o.Data {
				add(text)
			}
		}
	}
	return size * 3 / 2 // The encoder wants a quarter to spare.
}

func (nb *Notebook) stored(form textForm) object {
	top := nb.fields.clone()
	metadata := top.object("metadata").clone()
	if metadata["kernelspec"] == nil {
		metadata["kernelspec"] = object{"name": kernel.Name, "display_name": kernel.DisplayName, "language": "go"}
	}
	if metadata["language_info"] == nil {
		// Go's version is left out, so that the file is the same wherever it is made.
		info := kernel.LanguageInfo()
		metadata["language_info"] = object{
			"name": info.Name, "file_extension": info.FileExtension, "mimetype": info.MIMEType,
		}
	}
	cells := []object{}
	for _, c := range nb.Cells {
		cells = append(cells, c.store(form))
	}
	minor := top.int("nbformat_minor")
	hasIDs := slices.ContainsFunc(cells, func(c object) bool { return c["id"] != nil })
	if nb.Script || minor >= minorWithIDs || hasIDs {
		minor = max(minor, minorWithIDs)
		nb.assignIDs(cells)
	}
	top["cells"], top["metadata"], top["nbformat"], top["nbformat_minor"] = cells, metadata, 4, minor
	return top
}

// assignIDs gives an id to each cell that has none of its own. It is the same on every run.
func (nb *Notebook) assignIDs(cells []object) {
	owner := map[string]int{}
	for i, c := range slices.Backward(cells) {
		owner[c.text("id")] = i
	}
	for i, c := range cells {
		id := c.text("id")
		for try := 0; id == "" || owner[id] != i; try++ {
			sum := sha256.Sum256(fmt.Append(nil, splitLines(nb.Cells[i].Source), try*i, try))
			id = hex.EncodeToString(sum[:4])
			if _, taken := owner[id]; !taken {
				owner[id] = i
			}
		}
		c["id"] = id
	}
}

// Joined returns the cell as [Notebook.Joined] has it.
func (c *Cell) Joined() map[string]any { return c.store(asString) }

func (c *Cell) store(form textForm) object {
	f := c.fields.clone()
	if !c.known() {
		return f
	}
	f["cell_type"], f["source"], f["metadata"] = c.Type, form(c.Source), f.object("metadata").clone()
	if c.Type == Code {
		var count any
		if c.Count > 0 {
			count = c.Count
		}
		outputs := []object{}
		for _, o := range c.Outputs {
			outputs = append(outputs, o.store(count, form))
		}
		f["execution_count"], f["outputs"] = count, outputs
	}
	return f
}

func (o *Output) store(count any, form textForm) object {
	f := o.fields.clone()
	f["output_type"] = o.Type
	switch o.Type {
	case Stream:
		f["name"], f["text"] = o.Name, form(o.Text)
	case Error:
		f["ename"], f["evalue"], f["traceback"] = o.Name, o.Text, append([]string{}, o.Traceback...)
	case Display, Result:
		f["data"], f["metadata"] = storeBundle(o.Data, form), f.object("metadata").clone()
		if _, has := f["execution_count"]; o.Type == Result && !has {
			f["execution_count"] = count
		}
	}
	return f
}
