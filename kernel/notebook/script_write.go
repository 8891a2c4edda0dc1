package notebook

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ScriptText returns the cells as a script, which holds no outputs. It takes over from previous, the script that it
// replaces, the "#!" line, the header, the kind of line ends, and the very text of each cell that is unchanged.
// It fails if the script would not read back as the same cells.
func (nb *Notebook) ScriptText(previous []byte) ([]byte, error) {
	old := layOut(previous)
	text, err := nb.script(old, old.unmarked)
	if err != nil && old.unmarked {
		text, err = nb.script(old, false)
	}
	if old.crlf {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return []byte(text), err
}

// A layout is how a script was written.
type layout struct {
	head     string            // what comes before the cells
	cells    map[string]string // the text of each cell with its marker, by [Cell.identity]
	last     string            // the identity of the last cell
	unmarked bool              // the first cell has no marker
	crlf     bool
	jupytext bool // the head says that magics are comments
}

func layOut(script []byte) layout {
	nb, err := parse(".gnb", script)
	if err != nil {
		return layout{}
	}
	script, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), script) // It has been parsed.
	l := layout{cells: map[string]string{}, jupytext: nb.commentsMagics()}
	l.crlf = strings.Contains(string(script), "\r\n")
	lines := strings.SplitAfter(unixLines(string(script)), "\n")
	end := len(lines)
	for i, c := range slices.Backward(nb.Cells) {
		start := min(c.Line, end) - 1
		for start >= 0 && strings.TrimSpace(lines[start]) == "" {
			start--
		}
		if start < 0 || !markerRE().MatchString(strings.TrimSuffix(lines[start], "\n")) {
			start, l.unmarked = c.Line, true
		} else {
			l.cells[c.identity()] = strings.Join(lines[start:end], "")
		}
		if i == len(nb.Cells)-1 {
			l.last = c.identity()
		}
		end = start
	}
	l.head = strings.Join(lines[:end], "")
	return l
}

// script writes the cells, the first one without a marker if unmarked is set, and reads them back.
func (nb *Notebook) script(old layout, unmarked bool) (string, error) {
	var b strings.Builder
	b.WriteString(old.head)
	spaced := true // whether the text so far ends as it should before a marker
	for i, c := range nb.Cells {
		ending := "\n\n"
		if spaced {
			ending = "\n"
		}
		for b.Len() > 0 && !strings.HasSuffix(b.String(), ending) {
			b.WriteString("\n")
		}
		text, unchanged := old.cells[c.identity()]
		spaced = unchanged && c.identity() != old.last
		switch {
		case i == 0 && unmarked:
			text, spaced = c.trimmed()+"\n", false
		case !unchanged:
			text = c.marker() + "\n" + c.commented(old.jupytext)
		}
		b.WriteString(text)
	}
	again, err := parseScript(b.String())
	if err != nil {
		return "", err
	}
	for i, c := range nb.Cells {
		if i >= len(again.Cells) || !c.readsBackAs(again.Cells[i]) {
			return "", fmt.Errorf("a script cannot hold cell %d as it is: "+
				"look for a raw string or comment that is not closed, or a line that starts with %%%%", i+1)
		}
	}
	return b.String(), nil
}

// readsBackAs reports whether other is c, apart from "//gonb:%%" becoming "%%", which means the same.
func (c *Cell) readsBackAs(other *Cell) bool {
	unescape := strings.NewReplacer("//gonb:%%", "%%", "// gonb:%%", "%%")
	own, others := c.identity(), other.identity()
	return own == others || unescape.Replace(own) == unescape.Replace(others)
}

func unixLines(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

// trimmed returns the source less the blank lines around it, which a script does not keep.
func (c *Cell) trimmed() string {
	var scratch Notebook
	lines := strings.Split(unixLines(c.Source), "\n")
	scratch.add(&Cell{}, lines, 0, len(lines))
	return scratch.Cells[0].Source
}

// identity is all that a script holds of a cell.
func (c *Cell) identity() string { return c.marker() + "\n" + c.trimmed() }

// marker is the inverse of [parseMarker].
func (c *Cell) marker() string {
	metadata := c.fields.object("metadata").clone()
	conform(metadata, cellSchema(c.Type))
	delete(metadata, editedKey) // A script has no outputs.
	if attachments := c.fields.object("attachments"); len(attachments) > 0 && c.Type != Code {
		metadata["attachments"] = attachments
	}
	words := []string{"// %%"}
	title := metadata.text("title")
	if title != "" && title == strings.TrimSpace(title) && !strings.ContainsAny(title, "\r\n=[{%") {
		words = append(words, title)
		delete(metadata, "title")
	}
	if c.Type != Code {
		words = append(words, "["+c.Type+"]")
	}
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		if optionRE().FindString(key+"=") != key+"=" { // Such a key needs the form of an object.
			all, _ := json.Marshal(metadata) // It came from JSON.
			words = slices.DeleteFunc(words, func(w string) bool { return strings.Contains(w, "=") })
			return strings.Join(append(words, string(all)), " ")
		}
		value, _ := json.Marshal(metadata[key])
		words = append(words, key+"="+string(value))
	}
	return strings.Join(words, " ")
}

// commented returns the lines that follow the cell's marker. Magics become comments only in jupytext's scripts.
func (c *Cell) commented(jupytext bool) string {
	source := c.trimmed()
	if source == "" {
		return ""
	}
	lines := strings.Split(source, "\n")
	quoted := quotedLines(source, len(lines))
	for i, line := range lines {
		switch {
		case c.Type != Code && line == "":
			lines[i] = "//"
		case c.Type != Code && markerRE().MatchString("//"+line):
			lines[i] = "// " + strings.Replace(line, "%%", "//gonb:%%", 1)
		case c.Type != Code, jupytext && !quoted[i] && commentedMagicRE().MatchString("// "+line):
			lines[i] = "// " + line // Reading takes one "//" off.
		case !quoted[i] && markerRE().MatchString(line):
			lines[i] = strings.Replace(line, "%%", "// gonb:%%", 1)
		}
	}
	return strings.Join(lines, "\n") + "\n"
}
