package kernel

import (
	"encoding/json"
	"strings"

	"github.com/gophernb/gophernb/stdlib/display"
)

// IsJSON reports whether Jupyter holds data of this MIME type as a JSON value, and not as a string.
func IsJSON(mime string) bool {
	return mime == "application/json" || strings.HasPrefix(mime, "application/") && strings.HasSuffix(mime, "+json")
}

// wireBundle returns a bundle as a message carries it. Text that claims to be JSON and is not stays a string.
func wireBundle(b display.Bundle) object {
	forms := object{}
	for mime, text := range b {
		forms[mime] = text
		if IsJSON(mime) && json.Valid([]byte(text)) {
			forms[mime] = json.RawMessage(strings.ToValidUTF8(text, "\uFFFD"))
		}
	}
	return forms
}
