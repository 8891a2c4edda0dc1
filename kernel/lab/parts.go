package lab

import (
	"go/ast"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/dsl"
	"github.com/gophernb/gophernb/dsl/cell"
)

// A part is a declaration or a statement of a master or a submission.
type part struct {
	cell.Item
	cell int // the index of its cell
}

// partsOf takes a cell apart. Magics are no parts, but Go that follows one is.
func partsOf(source string, index int) (parts []*part) {
	for _, item := range cell.Items(dsl.WithoutMagics(source)) {
		parts = append(parts, &part{item, index})
	}
	return parts
}

// call returns the call that the part is, or nil.
func (p *part) call() *ast.CallExpr {
	if p.Kind != cell.Expression {
		return nil
	}
	call, _ := p.Syntax.(*ast.ExprStmt).X.(*ast.CallExpr)
	return call
}

// isTest reports whether the part is a call of Test, or a statement with such calls.
func (p *part) isTest() bool { return p.isStatement() && slices.Contains(p.Mentions, "Test") }

func (p *part) isStatement() bool { return p.Kind == cell.Statement || p.Kind == cell.Expression }

// isHoisted reports whether the part counts in its whole cell, wherever it stands. The others run code in their turn.
func (p *part) isHoisted() bool {
	return p.Kind != cell.Statement && p.Kind != cell.Expression && p.Kind != cell.Variable
}

func (p *part) declaresAny(names map[string]bool) bool {
	return slices.ContainsFunc(p.Declares, func(name string) bool { return names[name] })
}

// owner returns the type in the name of a method, and any other name as it is. That of a dot import is "".
func owner(name string) string {
	before, _, _ := strings.Cut(name, ".")
	return before
}

func mentions(parts []*part) (names []string) {
	for _, p := range parts {
		names = append(names, p.Mentions...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// needed returns, in order, the parts that the names depend on: the last declaration of each, the methods of types,
// and those statements that are eligible and may change a variable that is needed. Its time is linear in the parts.
func needed(parts []*part, names []string, eligible func(statement *part) bool) []*part {
	last := map[string]*part{}
	for _, p := range parts {
		for _, name := range p.Declares {
			last[name] = p
		}
	}
	declaring, users := map[string][]*part{}, map[string][]*part{}
	for name, p := range last {
		declaring[owner(name)] = append(declaring[owner(name)], p)
	}
	for _, p := range parts {
		for _, name := range p.Mentions {
			users[name] = append(users[name], p)
		}
	}

	isNeeded, reaches, seen := map[*part]bool{}, map[string]bool{}, map[string]bool{}
	var need, leadsToVariable func(name string)
	include := func(p *part) {
		if !isNeeded[p] {
			isNeeded[p] = true
			for _, name := range p.Mentions {
				need(name)
			}
		}
	}
	need = func(name string) {
		if seen[name] {
			return
		}
		seen[name] = true
		for _, p := range declaring[name] {
			include(p)
			if p.Kind == cell.Variable && eligible != nil {
				leadsToVariable(name)
			}
		}
	}
	leadsToVariable = func(name string) {
		if reaches[name] {
			return
		}
		reaches[name] = true
		for _, p := range users[name] {
			if p.isStatement() && eligible(p) {
				include(p)
			}
			for _, declared := range p.Declares {
				leadsToVariable(owner(declared))
			}
		}
	}
	for _, name := range append([]string{""}, names...) {
		need(name)
	}
	return slices.DeleteFunc(slices.Clone(parts), func(p *part) bool { return !isNeeded[p] })
}

// A listing is parts joined into one cell, in which declarations may come in any order.
type listing struct {
	text   string
	parts  []*part
	starts []int // the first line of each part, from 1
}

func join(parts []*part) listing {
	l := listing{parts: parts}
	var text strings.Builder
	line := 1
	for _, p := range parts {
		l.starts = append(l.starts, line)
		text.WriteString(p.Text + "\n")
		line += 1 + strings.Count(p.Text, "\n")
	}
	l.text = text.String()
	return l
}

// at returns the part that has a line of the listing, and the number of that line in the part's cell.
func (l listing) at(line int) (p *part, lineInCell int) {
	i, _ := slices.BinarySearch(l.starts, max(line, 1)+1)
	return l.parts[i-1], l.parts[i-1].Line + 1 + line - l.starts[i-1]
}
