package dsl

import "github.com/gophernb/gophernb/stdlib/display"

// Complete offers completions at a byte offset of source.
func (s *Session) Complete(source string, offset int) Completion { return Completion{} }

// Inspect documents the name at a byte offset of source, with its source if detail is set. It returns nil if there is none.
func (s *Session) Inspect(source string, offset int, detail bool) display.Bundle { return nil }

// IsComplete tells a console whether source is "complete", "incomplete" or "invalid", and how to indent the next line.
func IsComplete(source string) (status, indent string) { return "complete", "" }
