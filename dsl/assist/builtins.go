package assist

import (
	_ "embed"
	"strings"

	"golang.org/x/tools/txtar"
)

//go:embed builtins.txtar
var builtins []byte

// builtinDoc returns the documentation of a predeclared name, or "" if its type says all.
func builtinDoc(name string) string {
	for _, file := range txtar.Parse(builtins).Files {
		if file.Name == name {
			return strings.TrimSpace(string(file.Data))
		}
	}
	return ""
}
