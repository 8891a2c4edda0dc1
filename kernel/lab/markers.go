package lab

import (
	"fmt"
	"go/ast"
	"regexp"
	"strings"
	"sync"

	"github.com/gophernb/gophernb/dsl"
	"github.com/gophernb/gophernb/dsl/cell"
)

// The kinds of block, as nbgrader spells them.
const (
	solution    = "SOLUTION"
	hiddenTests = "HIDDEN TESTS"
	markScheme  = "MARK SCHEME"
)

// What stands in a hand-out for a solution.
const (
	codeStub = "// YOUR CODE HERE"
	textStub = "YOUR ANSWER HERE"
)

// A block is the lines from a BEGIN marker to its END, as offsets in a cell.
type block struct {
	kind       string
	start, end int
}

var (
	// markerLine is lenient, since a marker that is missed gives a solution away.
	markerLine = sync.OnceValue(func() *regexp.Regexp {
		const kind = `(solution|hidden[\s\pZ_-]*test|mark[\s\pZ_-]*scheme)s?`
		return regexp.MustCompile(`(?i)^[^\pL\pN]*(begin|end)[\s\pZ_-]*` + kind + `[^\pL\pN]*$`)
	})
	markerWords = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b(BEGIN|END)[\s\pZ]+(SOLUTION|HIDDEN|MARK)`)
	})
)

// findBlocks returns the blocks of a cell, in order.
func findBlocks(source string) (blocks []block, err error) {
	var open *block
	offset, number := 0, 0
	for line := range strings.Lines(source) {
		start := offset
		offset, number = offset+len(line), number+1
		m := markerLine().FindStringSubmatch(line)
		if m == nil {
			if words := markerWords().FindString(line); words != "" {
				return nil, fmt.Errorf("line %d: a marker such as %q must have a line to itself", number, words)
			}
			continue
		}
		kind := map[string]string{"S": solution, "H": hiddenTests, "M": markScheme}[strings.ToUpper(m[2])[:1]]
		switch begins := strings.EqualFold(m[1], "begin"); {
		case begins && open == nil:
			open = &block{kind: kind, start: start}
		case open == nil:
			return nil, fmt.Errorf("line %d: END %s has no BEGIN", number, kind)
		case begins || kind != open.kind:
			return nil, fmt.Errorf("line %d: END %s must come first", number, open.kind)
		default:
			blocks, open = append(blocks, block{kind, open.start, offset}), nil
		}
	}
	if open != nil {
		return nil, fmt.Errorf("BEGIN %s has no END %[1]s in its cell", open.kind)
	}
	return blocks, nil
}

// strip returns a cell without its blocks, and with a stub for each solution.
func strip(source string, blocks []block, isCode bool) string {
	var out strings.Builder
	done := 0
	for _, b := range blocks {
		out.WriteString(source[done:b.start])
		done = b.end
		switch indent := indentOf(source[b.start:]); {
		case b.kind != solution:
		case !isCode:
			out.WriteString(textStub + "\n")
		case holdsResult(source, b):
			out.WriteString(indent + codeStub + "\n" + indent + `panic("not written yet")` + "\n")
		default:
			out.WriteString(indent + codeStub + "\n")
		}
	}
	out.WriteString(source[done:])
	if len(blocks) == 0 {
		return out.String()
	}
	return strings.Trim(out.String(), "\n")
}

func indentOf(text string) string { return text[:len(text)-len(strings.TrimLeft(text, " \t"))] }

// holdsResult reports whether a function with results would lack its last statement without the block.
func holdsResult(source string, b block) (holds bool) {
	for _, item := range cell.Items(dsl.WithoutMagics(source)) {
		if item.Syntax == nil {
			continue
		}
		offset := func(node ast.Node) int { return item.Offset + int(node.Pos()-item.Base) }
		for node := range ast.Preorder(item.Syntax) {
			var signature *ast.FuncType
			var body *ast.BlockStmt
			switch node := node.(type) {
			case *ast.FuncDecl:
				signature, body = node.Type, node.Body
			case *ast.FuncLit:
				signature, body = node.Type, node.Body
			}
			if body != nil && signature.Results != nil && len(body.List) > 0 && offset(body) < b.start {
				last := offset(body.List[len(body.List)-1])
				holds = holds || b.start <= last && last < b.end
			}
		}
	}
	return holds
}
