package notebook

import (
	"encoding/json"
	"maps"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/gophernb/gophernb/kernel"
	"github.com/gophernb/gophernb/stdlib/display"
)

// An object is a JSON object as a [decoder] has read it.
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

// listOf returns the items of any JSON list, and false for another value.
func listOf(v any) ([]any, bool) {
	lines, isLines := v.(lineList)
	if !isLines {
		items, ok := v.([]any)
		return items, ok
	}
	var items []any
	for _, line := range lines.strings() {
		items = append(items, line)
	}
	return items, true
}

func (o object) int(key string) int {
	number, _ := o[key].(jsontext.Value)
	n, _ := strconv.Atoi(string(number))
	return n
}

// strings returns a member that is a string or a list of strings, and nil for any other.
func (o object) strings(key string) []string {
	switch v := o[key].(type) {
	case string:
		return []string{v}
	case lineList:
		return v.strings()
	case []any:
		list := make([]string, len(v))
		for i, item := range v {
			text, ok := item.(string)
			if !ok {
				return nil
			}
			list[i] = text
		}
		return list
	}
	return nil
}

func (o object) text(key string) string {
	if l, ok := o[key].(lineList); ok {
		return l.text
	}
	return strings.Join(o.strings(key), "")
}

// clone returns a shallow copy that is never nil.
func (o object) clone() object {
	c := object{}
	maps.Copy(c, o)
	return c
}

// bundleOf returns a stored MIME bundle with each form as text.
func bundleOf(stored object) display.Bundle {
	if stored == nil {
		return nil
	}
	b := display.Bundle{}
	for mime, v := range stored {
		if kernel.IsJSON(mime) {
			text, _ := json.Marshal(v) // It came from JSON.
			b[mime] = string(text)
		} else {
			b[mime] = stored.text(mime)
		}
	}
	return b
}

// storeBundle is the inverse of [bundleOf].
func storeBundle(b display.Bundle, form textForm) object {
	stored := object{}
	for mime, text := range b {
		stored[mime] = text
		if kernel.IsJSON(mime) {
			if v, err := decode([]byte(text)); err == nil {
				stored[mime] = v
			}
		} else if strings.HasPrefix(mime, "text/") || mime == display.SVG || mime == "application/javascript" {
			stored[mime] = form(text)
		}
	}
	return stored
}
