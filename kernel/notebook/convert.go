package notebook

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/gophernb/gophernb/kernel"
)

// AsScript returns the notebook as a new script, with its metadata in the header.
// Only outputs and cell ids are left behind.
func (nb *Notebook) AsScript() ([]byte, error) {
	metadata := nb.fields.object("metadata").clone()
	jupytext := metadata.object("jupytext").clone()
	var head strings.Builder
	if program := jupytext.text("executable"); program != "" && !strings.ContainsAny(program, "\r\n") {
		head.WriteString("#!" + program + "\n")
		delete(jupytext, "executable")
	}
	// These are made again when the script becomes a notebook.
	delete(metadata, "language_info")
	metadata["jupytext"] = jupytext
	if len(jupytext) == 0 || reflect.DeepEqual(jupytext, bareMagics) {
		delete(metadata, "jupytext")
	}
	if len(metadata) == 1 && metadata.object("kernelspec").text("name") == kernel.Name {
		clear(metadata)
	}
	if len(metadata) == 0 && slices.ContainsFunc(nb.Cells, (*Cell).hasMagicOrLookAlike) {
		metadata["jupytext"] = bareMagics
	}
	if len(metadata) > 0 {
		header, err := toYAML(object{"jupyter": metadata})
		if err != nil {
			return nil, err
		}
		for line := range strings.Lines("---\n" + header + "---\n") {
			head.WriteString("// " + line)
		}
		head.WriteString("\n")
		if _, err := parseScript(head.String()); err != nil {
			return nil, err
		}
	}
	return nb.ScriptText([]byte(head.String()))
}

// bareMagics tells jupytext to leave magics and comments as they are, and to add nothing to the header.
// In a script with no header, jupytext would turn the magics into comments, which then would not run.
var bareMagics = object{"comment_magics": false, "notebook_metadata_filter": "-jupytext.text_representation"}

func (c *Cell) hasMagicOrLookAlike() bool {
	for line := range strings.Lines(c.Source) {
		if c.Type == Code && commentedMagicRE().MatchString("// "+line) {
			return true
		}
	}
	return false
}

// toYAML goes by way of JSON's text, which is YAML too, so that a number stays as it was written.
func toYAML(v object) (string, error) {
	text, err := json.Marshal(v)
	if err != nil {
		return "", err
	}
	var root yaml.Node
	if err := yaml.Unmarshal(text, &root); err != nil {
		return "", err
	}
	unquote(&root)
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err = encoder.Encode(&root)
	return out.String(), err
}

// unquote gives a tree YAML's usual look.
// Text of several lines keeps its quotes, because not all such text would be read back without them.
func unquote(n *yaml.Node) {
	if !strings.ContainsAny(n.Value, "\n\r\u2028\u2029") {
		n.Style = 0
	}
	for _, child := range n.Content {
		unquote(child)
	}
}

// KeepOutputs gives each code cell the id and the outputs that a cell with the same source has in old.
func (nb *Notebook) KeepOutputs(old *Notebook) {
	bySource := map[string][]*Cell{}
	for _, c := range old.Cells {
		key := c.Type + c.trimmed()
		bySource[key] = append(bySource[key], c)
	}
	for _, c := range nb.Cells {
		key := c.Type + c.trimmed()
		if same := bySource[key]; len(same) > 0 {
			c.Count, c.Outputs, bySource[key] = same[0].Count, same[0].Outputs, same[1:]
			if id := same[0].fields["id"]; id != nil {
				c.fields = c.fields.clone()
				c.fields["id"] = id
			}
		}
	}
}
