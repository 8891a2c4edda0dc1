package dsl

import (
	"github.com/gophernb/gophernb/dsl/assist"
	"github.com/gophernb/gophernb/dsl/commands"
	"github.com/gophernb/gophernb/stdlib/display"
)

// assist calls f with the session to itself. Unfinished code that trips a stage gets no help.
func (s *Session) assist(f func(assist.Assistant)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer func() { _ = recover() }()
	f(assist.Assistant{Source: s.modules.Source, Files: s.files, Scope: s.scope, Magics: commands.Specs()})
}

// Complete offers completions at a byte offset of source. It may be called while a cell runs.
func (s *Session) Complete(source string, offset int) Completion {
	offset = max(0, min(offset, len(source)))
	found := Completion{Start: offset, End: offset}
	s.assist(func(a assist.Assistant) { found.Start, found.Matches = a.Complete(source, offset) })
	return found
}

// Inspect documents the name at a byte offset of source, with its source if detail is set.
// It returns nil if there is no such name. It may be called while a cell runs.
func (s *Session) Inspect(source string, offset int, detail bool) (doc display.Bundle) {
	s.assist(func(a assist.Assistant) {
		if text := a.Inspect(source, max(0, min(offset, len(source))), detail); text != "" {
			doc = display.Bundle{display.Text: text}
		}
	})
	return doc
}

// IsComplete tells a console whether source is "complete", "incomplete" or "invalid", and how to indent the next line.
func IsComplete(source string) (status, indent string) {
	return assist.IsComplete(source, commands.Specs())
}
