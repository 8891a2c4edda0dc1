package notebook

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"strings"
	"unicode/utf8"

	"github.com/gophernb/gophernb/stdlib/display"
)

// An object is a JSON object as it was read, with numbers as [json.Number].
// Its getters return the zero value for a member that is missing or of another type.
type object map[string]any

func asObject(v any) object {
	o, _ := v.(map[string]any)
	return o
}

func (o object) object(key string) object { return asObject(o[key]) }

func (o object) list(key string) []any {
	l, _ := o[key].([]any)
	return l
}

func (o object) int(key string) int {
	number, _ := o[key].(json.Number)
	n, _ := number.Int64()
	return int(n)
}

// lines returns a member that is a string or a list of strings, and whether it is one.
func (o object) lines(key string) (lines []string, ok bool) {
	if s, ok := o[key].(string); ok {
		return []string{s}, true
	}
	list, ok := o[key].([]any)
	for _, v := range list {
		s, ok := v.(string)
		if !ok {
			return nil, false
		}
		lines = append(lines, s)
	}
	return lines, ok
}

func (o object) strings(key string) []string {
	lines, _ := o.lines(key)
	return lines
}

func (o object) text(key string) string { return strings.Join(o.strings(key), "") }

// clone returns a shallow copy that is never nil.
func (o object) clone() object {
	c := object{}
	maps.Copy(c, o)
	return c
}

var errCutShort = errors.New("the file is cut short")

// decode reads one JSON value, and says where and why it is broken.
func decode(data []byte) (v any, err error) {
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	err = dec.Decode(&v)
	lineAt := func(offset int64) int { return 1 + bytes.Count(data[:offset], []byte("\n")) }
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		if bytes.Contains(data, []byte("\n<<<<<<< ")) {
			return nil, fmt.Errorf("line %d: the file holds an unresolved merge conflict", lineAt(syntax.Offset))
		}
		return nil, fmt.Errorf("line %d: not valid JSON, as a notebook must be: %w", lineAt(syntax.Offset-1), err)
	}
	switch {
	case errors.Is(err, io.EOF):
		return nil, errors.New("the file is empty")
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, fmt.Errorf("%w: it ends at line %d, in the middle of the notebook", errCutShort, lineAt(int64(len(data))))
	case err == nil && len(bytes.TrimSpace(data[dec.InputOffset():])) > 0:
		return nil, fmt.Errorf("line %d: more text follows the end of the notebook", lineAt(dec.InputOffset()))
	}
	return v, err
}

// splitLines splits text after the characters that end a line for Python, as Jupyter does when it saves.
func splitLines(text string) []string {
	lines := []string{}
	for text != "" {
		end := strings.IndexFunc(text, func(r rune) bool {
			return '\n' <= r && r <= '\r' || 0x1c <= r && r <= 0x1e || r == 0x85 || r == 0x2028 || r == 0x2029
		})
		switch _, size := utf8.DecodeRuneInString(text[max(end, 0):]); {
		case end < 0:
			end = len(text)
		case strings.HasPrefix(text[end:], "\r\n"):
			end += 2
		default:
			end += size
		}
		lines, text = append(lines, text[:end]), text[end:]
	}
	return lines
}

func isJSON(mime string) bool {
	return mime == "application/json" || strings.HasPrefix(mime, "application/") && strings.HasSuffix(mime, "+json")
}

// bundleOf returns a stored MIME bundle with each form as text.
func bundleOf(stored object) display.Bundle {
	if stored == nil {
		return nil
	}
	b := display.Bundle{}
	for mime, v := range stored {
		if isJSON(mime) {
			text, _ := json.Marshal(v) // It came from JSON.
			b[mime] = string(text)
		} else {
			b[mime] = stored.text(mime)
		}
	}
	return b
}

// storeBundle is the inverse of [bundleOf].
func storeBundle(b display.Bundle) object {
	stored := object{}
	for mime, text := range b {
		stored[mime] = text
		if isJSON(mime) {
			if v, err := decode([]byte(text)); err == nil {
				stored[mime] = v
			}
		} else if strings.HasPrefix(mime, "text/") || mime == display.SVG || mime == "application/javascript" {
			stored[mime] = splitLines(text)
		}
	}
	return stored
}
