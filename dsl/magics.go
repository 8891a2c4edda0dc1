package dsl

import (
	"github.com/gophernb/gophernb/dsl/cell"
	"github.com/gophernb/gophernb/dsl/commands"
	"github.com/gophernb/gophernb/dsl/modules"
	"github.com/gophernb/gophernb/dsl/prelude/explorer"
	"github.com/gophernb/gophernb/dsl/rt"
	"github.com/gophernb/gophernb/dsl/standalone"
	"github.com/gophernb/gophernb/stdlib/display"
)

// WithoutMagics returns the Go in a cell, at the same offsets.
func WithoutMagics(source string) string {
	code, _ := commands.Specs().Code(source, -1)
	return code
}

// runMagics evaluates a cell that may have magics.
func (s *Session) runMagics(x *execution, c Cell) (display.Bundle, *Error) {
	source := cell.Source{Name: c.Name, Text: c.Source, Line: c.Line}
	return commands.Run(&magicSession{s, c, x}, x.group, source)
}

// restoreMagic repeats a magic that was committed, and reports false if c is Go.
func (s *Session) restoreMagic(c Cell) bool {
	return commands.Restore(&magicSession{session: s}, c.Source)
}

// A magicSession is the [commands.Session] for one cell. Each part of the cell is an execution of its own.
type magicSession struct {
	session *Session
	cell    Cell
	current *execution
}

func (m *magicSession) Begin() *rt.Group {
	next := &execution{group: rt.NewGroup()}
	next.group.Late = m.current.group.Late
	m.current = next
	m.session.running.Store(next)
	return next.group
}

func (m *magicSession) RunGo(source cell.Source) (display.Bundle, *Error) {
	return m.session.runGo(m.current, m.part(source))
}

func (m *magicSession) Explore(source cell.Source, flags explorer.Flags) (display.Bundle, *Error) {
	return m.session.exploreCell(m.current, m.part(source), flags)
}

func (m *magicSession) Look(f func(standalone.Session)) {
	s := m.session
	s.mu.Lock()
	defer s.mu.Unlock()
	f(standalone.Session{Files: s.files, Scope: s.scope, Value: s.lowerer.Value})
}

func (m *magicSession) Modules() *modules.Loader { return m.session.modules }

func (m *magicSession) Reset() {
	m.session.mu.Lock()
	defer m.session.mu.Unlock()
	m.session.reset()
}

func (m *magicSession) Commit(source cell.Source) {
	if committed := m.session.options.Committed; committed != nil {
		committed(m.part(source))
	}
}

// part returns a piece of the cell, or a file that it loads, as a cell with the same settings.
func (m *magicSession) part(source cell.Source) Cell {
	c := m.cell
	c.Name, c.Source, c.Line = source.Name, source.Text, source.Line
	return c
}
