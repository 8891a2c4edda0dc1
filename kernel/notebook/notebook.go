// Package notebook reads and writes the files that hold cells: Jupyter's .ipynb,
// and scripts in jupytext's percent form. What it does not use of a file comes through untouched.
package notebook

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gophernb/gophernb/kernel"
	"github.com/gophernb/gophernb/stdlib/display"
)

// A Notebook is the content of an .ipynb file or a script.
type Notebook struct {
	// Path is the file that the notebook was read from.
	Path string
	// Script says that the file is a script, not an .ipynb.
	Script bool
	Cells  []*Cell

	fields          object
	commentedMagics []int // the lines of a script that [Notebook.Warnings] is about
}

// The types of cells.
const (
	Code     = "code"
	Markdown = "markdown"
	Raw      = "raw"
)

// The tags that change how a cell is run, as in Jupyter's own tools.
const (
	// RaisesException marks a cell whose failure does not stop the run.
	RaisesException = "raises-exception"
	SkipExecution   = "skip-execution"
)

// A Cell is one cell of a notebook.
type Cell struct {
	Type   string
	Source string
	// Line is the number of lines that come before Source in a script.
	Line int
	// Count is the execution count of a code cell, or 0 if it has not run.
	Count   int
	Outputs []*Output
	fields  object
}

// The types of outputs.
const (
	Stream  = "stream"
	Display = "display_data"
	Result  = "execute_result"
	Error   = "error"
)

// An Output is something that a code cell printed, showed or failed with.
type Output struct {
	Type string
	// Name is "stdout" or "stderr" for a [Stream], and the kind of an [Error].
	Name string
	// Text is the text of a [Stream], or the message of an [Error].
	Text      string
	Traceback []string
	// Data holds the forms of a [Display] or [Result].
	Data   display.Bundle
	fields object
}

// Title returns the title in the notebook's metadata, if there is one.
func (nb *Notebook) Title() string { return nb.fields.object("metadata").text("title") }

// HasTag reports whether the cell carries a tag.
func (c *Cell) HasTag(tag string) bool {
	return slices.Contains(c.fields.object("metadata").strings("tags"), tag)
}

// Attachment returns the forms of the cell's attachment with this name, or nil.
func (c *Cell) Attachment(name string) display.Bundle {
	return bundleOf(c.fields.object("attachments").object(name))
}

// Read reads a Go notebook or script. Its errors start with the path.
func Read(path string) (*Notebook, error) {
	data, err := ReadFile(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse is [Read] for a file whose content is at hand.
func Parse(path string, data []byte) (*Notebook, error) {
	nb, err := parse(strings.ToLower(filepath.Ext(path)), data)
	return accept(path, nb, err)
}

// accept finishes the reading of nb, which has ended with err.
func accept(path string, nb *Notebook, err error) (*Notebook, error) {
	if err == nil {
		nb.Path = path
		err = nb.checkLanguage()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return nb, nil
}

func parse(ext string, data []byte) (*Notebook, error) {
	isKnown := slices.Contains([]string{".ipynb", ".gnb", ".go", ""}, ext)
	if !isKnown && !bytes.HasPrefix(data, []byte("#!")) {
		return nil, errors.New("not a notebook or script: the name must end in .ipynb, .gnb or .go")
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, err
	}
	if err := checkText(data); err != nil {
		if _, broken := decode(data); ext == ".ipynb" && errors.Is(broken, errCutShort) {
			return nil, broken // The cut fell inside a character.
		}
		return nil, err
	}
	if ext == ".ipynb" {
		return parseJSON(data)
	}
	return parseScript(unixLines(string(data)))
}

// checkText names the first line that is not text.
func checkText(data []byte) error {
	if utf8.Valid(data) && bytes.IndexByte(data, 0) < 0 {
		return nil
	}
	number := 0
	for line := range bytes.Lines(data) {
		number++
		if bytes.IndexByte(line, 0) >= 0 {
			const cause = "the file is damaged, or not saved with the encoding UTF-8"
			return fmt.Errorf("line %d holds a NUL byte: %s", number, cause)
		}
		if !utf8.Valid(line) {
			break
		}
	}
	return fmt.Errorf("line %d is not UTF-8 text: save the file with the encoding UTF-8", number)
}

// A KernelError refuses a notebook that is sound, but whose metadata names another language's kernel.
type KernelError struct {
	error
	Notebook *Notebook
}

// kernelLabel returns the kernel and the language that the metadata names, and whether that is Go.
func (nb *Notebook) kernelLabel() (name, language string, isGo bool) {
	metadata := nb.fields.object("metadata")
	spec := metadata.object("kernelspec")
	name = spec.text("name")
	// A kernelspec from Colab has no language.
	language = cmp.Or(spec.text("language"), metadata.object("language_info").text("name"), name, "go")
	isGo = slices.Contains([]string{kernel.Name, "gonb", "gophernotes"}, name) || namesGo(language)
	return cmp.Or(name, language), language, isGo
}

func namesGo(language string) bool {
	return strings.EqualFold(language, "go") || strings.EqualFold(language, "golang")
}

// checkLanguage refuses a notebook with code in another language. The label alone does not show that:
// editors label a new notebook as Python's, and VS Code then marks each cell that is Go.
func (nb *Notebook) checkLanguage() error {
	name, language, isGo := nb.kernelLabel()
	isForeign := func(c *Cell) bool {
		marked := c.fields.object("metadata").object("vscode").text("languageId")
		return c.Type == Code && strings.TrimSpace(c.Source) != "" && !namesGo(marked)
	}
	if isGo || !slices.ContainsFunc(nb.Cells, isForeign) {
		return nil
	}
	err := fmt.Errorf("this notebook is for the kernel %q (%s), not for Go; "+
		"if its cells are Go, choose the kernel %q in Jupyter and save it again", name, language, kernel.DisplayName)
	return KernelError{err, nb}
}
