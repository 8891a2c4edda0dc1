package notebook

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"
)

// A Value is a notebook, or any other JSON, within a larger document.
// Package json/v2 decodes it in the same pass as the rest.
type Value struct{ v any }

// UnmarshalJSONFrom reads the next value.
func (v *Value) UnmarshalJSONFrom(tokens *jsontext.Decoder) (err error) {
	v.v, err = (&decoder{Decoder: tokens}).value()
	return err
}

// Text returns v if it is a string.
func (v Value) Text() (string, bool) {
	text, ok := v.v.(string)
	return text, ok
}

// Notebook is [Parse] for v.
func (v Value) Notebook(path string) (*Notebook, error) {
	nb, err := fromJSON(asObject(v.v))
	return accept(path, nb, err)
}

var errCutShort = errors.New("the file is cut short")

// decode reads one JSON value, and says where and why it is broken.
func decode(data []byte) (any, error) {
	d := newDecoder(data)
	v, err := d.value()
	lineAt := func(offset int64) int { return 1 + bytes.Count(data[:offset], []byte("\n")) }
	syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, io.EOF):
		return nil, errors.New("the file is empty")
	case errors.Is(err, io.ErrUnexpectedEOF):
		last := lineAt(int64(len(data)))
		return nil, fmt.Errorf("%w: it ends at line %d, in the middle of the notebook", errCutShort, last)
	case isSyntax && bytes.Contains(data, []byte("\n<<<<<<< ")):
		return nil, fmt.Errorf("line %d: the file holds an unresolved merge conflict", lineAt(syntax.ByteOffset))
	case isSyntax:
		line := lineAt(syntax.ByteOffset)
		return nil, fmt.Errorf("line %d: not valid JSON, as a notebook must be: %w", line, syntax.Err)
	case err == nil && len(bytes.TrimSpace(data[d.InputOffset():])) > 0:
		return nil, fmt.Errorf("line %d: more text follows the end of the notebook", lineAt(d.InputOffset()))
	}
	return v, err
}

// A decoder makes what encoding/json makes of an any, except that a number stays a [jsontext.Value],
// and a list of lines becomes a [lineList].
type decoder struct {
	*jsontext.Decoder
	// texts holds all the strings, one after another, so that each is copied once. It only grows.
	texts []byte
}

func newDecoder(data []byte) *decoder {
	// A Buffer is read in place. Half a surrogate pair counts as invalid UTF-8.
	lenient := []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
	return &decoder{Decoder: jsontext.NewDecoder(bytes.NewBuffer(data), lenient...)}
}

func (d *decoder) value() (any, error) {
	switch d.PeekKind() {
	case '{':
		return d.object()
	case '[':
		return d.list()
	}
	raw, err := d.ReadValue()
	switch kind := raw.Kind(); {
	case err != nil || kind == 'n':
		return nil, err
	case kind == '0':
		return raw.Clone(), nil
	case kind != '"':
		return kind == 't', nil
	}
	start := len(d.texts)
	d.add(raw)
	return d.since(start), nil
}

// add adds the string that has just been read to d.texts.
func (d *decoder) add(quoted []byte) {
	if d.texts == nil {
		d.texts = make([]byte, 0, len(quoted)+len(d.UnreadBuffer()))
	}
	if bytes.IndexByte(quoted, '\\') < 0 {
		d.texts = append(d.texts, quoted[1:len(quoted)-1]...)
	} else {
		// The only error can be invalid UTF-8, which AppendUnquote replaces.
		d.texts, _ = jsontext.AppendUnquote(d.texts, quoted)
	}
}

// since returns the end of d.texts, with no copy, as a [strings.Builder] does.
func (d *decoder) since(start int) string {
	return unsafe.String(unsafe.SliceData(d.texts[start:]), len(d.texts)-start)
}

func (d *decoder) object() (map[string]any, error) {
	_, _ = d.ReadToken() // The brace has been seen.
	members := map[string]any{}
	for {
		token, err := d.ReadToken()
		if err != nil || token.Kind() == '}' {
			return members, err
		}
		name := token.String()
		members[name], err = d.value()
		if err != nil {
			return nil, err
		}
	}
}

func (d *decoder) list() (any, error) {
	_, _ = d.ReadToken() // The bracket has been seen.
	var leading lineList
	start := len(d.texts)
	for d.PeekKind() == '"' {
		quoted, err := d.ReadValue()
		if err != nil {
			return nil, err
		}
		d.add(quoted)
		leading.ends = append(leading.ends, len(d.texts)-start)
	}
	leading.text = d.since(start)
	if d.PeekKind() == ']' && strings.Contains(leading.text, "\n") {
		_, err := d.ReadToken()
		return leading, err
	}
	items := []any{}
	for _, item := range leading.strings() {
		items = append(items, item)
	}
	for d.PeekKind() != ']' {
		item, err := d.value()
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	_, err := d.ReadToken()
	return items, err
}
