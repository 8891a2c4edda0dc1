package kernel

import (
	"runtime"
	"strings"
)

// Version is the version of gophernb.
const Version = "0.1.0"

// Name is the name of the kernelspec, and DisplayName what menus call it.
const (
	Name        = "gophernb"
	DisplayName = "Go (gophernb)"
)

// A Language describes the cells' language, in kernel_info replies and in a notebook's metadata.
type Language struct {
	Name           string `json:"name"`
	Version        string `json:"version"`
	MIMEType       string `json:"mimetype"`
	FileExtension  string `json:"file_extension"`
	PygmentsLexer  string `json:"pygments_lexer"`
	CodeMirrorMode string `json:"codemirror_mode"`
}

// LanguageInfo describes Go.
func LanguageInfo() Language {
	return Language{"go", strings.TrimPrefix(runtime.Version(), "go"), "text/x-go", ".go", "go", "go"}
}

// Banner is what a console prints first.
func Banner() string {
	return "gophernb " + Version + ", Go " + LanguageInfo().Version +
		". Type %help for help, and name? for a name's documentation."
}
