package kernel

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gophernb/gophernb/dsl"
	"github.com/gophernb/gophernb/dsl/worker"
	"github.com/gophernb/gophernb/stdlib/display"
)

// A cursor is a place in unfinished code.
type cursor struct {
	Code   string `json:"code"`
	Pos    int    `json:"cursor_pos"` // in code points
	Detail int    `json:"detail_level"`
}

// offset returns the cursor's place in bytes.
func (c cursor) offset() int {
	n := 0
	for offset := range c.Code {
		n++
		if n > c.Pos {
			return offset
		}
	}
	return len(c.Code)
}

func (k *Kernel) complete(c cursor) object {
	found := k.worker.Complete(c.Code, c.offset())
	start, end := utf8.RuneCountInString(c.Code[:found.Start]), utf8.RuneCountInString(c.Code[:found.End])
	matches, types := []string{}, []object{}
	for _, m := range found.Matches {
		matches = append(matches, m.Text)
		types = append(types, object{
			"start": start, "end": end, "text": m.Text, "type": m.Kind, "signature": m.Signature,
		})
	}
	metadata := object{"_jupyter_types_experimental": types}
	return object{"matches": matches, "cursor_start": start, "cursor_end": end, "metadata": metadata}
}

func (k *Kernel) inspect(c cursor) object {
	doc := k.worker.Inspect(c.Code, c.offset(), c.Detail > 0)
	return object{"found": doc != nil, "data": wireBundle(doc), "metadata": object{}}
}

func isComplete(c cursor) object {
	status, indent := IsComplete(c.Code)
	if status == "incomplete" {
		return object{"status": status, "indent": indent}
	}
	return object{"status": status}
}

// IsComplete is [dsl.IsComplete] for a console that also takes what [Page] does.
func IsComplete(source string) (status, indent string) {
	if _, marks := question(source); marks > 0 {
		return "complete", ""
	}
	return dsl.IsComplete(source)
}

// Page answers a cell that is a question: "name?" asks for documentation, and "name??" for the source too.
// The marks may also come first. It reports false for any other cell.
func Page(w *worker.Client, source string) (display.Bundle, bool) {
	name, marks := question(source)
	if marks == 0 {
		return nil, false
	}
	if doc := w.Inspect(name, len(name), marks > 1); doc != nil {
		return doc, true
	}
	return display.Bundle{display.Text: "Nothing is known about " + name + "."}, true
}

// question returns the name that source asks about and the number of its question marks, or no marks.
func question(source string) (name string, marks int) {
	source = strings.TrimSpace(source)
	name = strings.Trim(source, "?")
	foreign := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '.' }
	if name == "" || strings.ContainsFunc(name, foreign) {
		return "", 0
	}
	return name, len(source) - len(name)
}
