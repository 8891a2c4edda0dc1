package export

import (
	"fmt"
	"html"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/dsl/notice"
	"github.com/gophernb/gophernb/internal/origin"
	"github.com/gophernb/gophernb/kernel"
	"github.com/gophernb/gophernb/kernel/notebook"
	"github.com/gophernb/gophernb/stdlib/param"
)

// Options say what goes into a document.
type Options struct {
	// HideCode leaves out the source of the code cells.
	HideCode bool
	Origin   Origin
	// Stopped says that the run failed or was interrupted.
	Stopped bool
	// ReadFile, if set, reads the images that Markdown names, in place of [notebook.ReadFile].
	ReadFile func(path string) ([]byte, error)
}

// An Origin is what a run's results follow from, besides the source and the version of gophernb.
type Origin struct {
	// Unknown says that the outputs are stored ones, so that nothing is known of the run.
	Unknown bool

	Params []param.Setting
	Args   []string
	Seeds  origin.Seeds
	// Sources are what else the cells have drawn on, such as the clock.
	Sources origin.Sources
	// Machine describes where the cells ran.
	// It is empty if they measured nothing, so that the document is the same anywhere.
	Machine string
}

// The tags that leave parts of a cell out of a document, as in Jupyter Book.
const (
	removeCell   = "remove-cell"
	removeInput  = "remove-input"
	removeOutput = "remove-output"
)

// parts returns what a document has of a cell.
func (o Options) parts(c *notebook.Cell) (source string, outputs []*notebook.Output) {
	if c.HasTag(removeCell) {
		return "", nil
	}
	if !c.HasTag(removeInput) && (!o.HideCode || c.Type != notebook.Code) && strings.TrimSpace(c.Source) != "" {
		source = c.Source
	}
	if !c.HasTag(removeOutput) {
		isNotice := func(o *notebook.Output) bool { return notice.Is(o.Data) } // Notices are for the author.
		outputs = slices.DeleteFunc(slices.Clone(c.Outputs), isNotice)
	}
	return source, outputs
}

// A fact is a line of the record at the end of a document.
type fact struct{ name, value string }

func (o Origin) facts(nb *notebook.Notebook) []fact {
	var params []string
	for _, s := range o.Params {
		params = append(params, s.Name+"="+s.Value)
	}
	orNone := func(s string) string {
		if s == "" {
			return "none"
		}
		return s
	}
	facts := []fact{
		{"Made by", "gophernb " + kernel.Version},
		{"Source", filepath.Base(nb.Path)},
		{"SHA-256 of its cells", nb.SourceHash()},
	}
	if o.Unknown {
		return append(facts, fact{"Outputs", "as the notebook had them; the cells were not run again"})
	}
	facts = append(facts,
		fact{"Parameters", orNone(strings.Join(params, " "))},
		fact{"Seeds", orNone(o.Seeds.String())})
	if unfixed := o.Sources &^ origin.Seed; unfixed != 0 {
		facts = append(facts, fact{"Not fixed by a seed", fmt.Sprintf("the cells used %v", unfixed)})
	}
	if len(o.Args) > 0 {
		facts = append(facts, fact{"Arguments", fmt.Sprintf("%q", o.Args)})
	}
	if o.Machine != "" {
		facts = append(facts, fact{"Measured on", o.Machine})
	}
	return facts
}

func factsHTML(facts []fact) string {
	text := "<dl>\n"
	for _, f := range facts {
		text += "<dt>" + f.name + "</dt><dd>" + html.EscapeString(f.value) + "</dd>\n"
	}
	return text + "</dl>"
}

func factsText(facts []fact) (text string) {
	for _, f := range facts {
		text += fmt.Sprintf("%-22s%s\n", f.name+":", f.value)
	}
	return text
}
