package modules

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/layout"
)

const embedDirective = "//go:embed"

// embedFiles supplies the variables that have a go:embed directive.
func (p *loaded) embedFiles() error {
	for _, file := range p.Files {
		for _, decl := range file.Decls {
			group, ok := decl.(*ast.GenDecl)
			if !ok || group.Tok != token.VAR {
				continue
			}
			previous := previousEnd(file, group)
			for _, spec := range group.Specs {
				name := spec.(*ast.ValueSpec).Names[0]
				if err := p.embed(name, embedPatterns(file, previous, name.Pos())); err != nil {
					return fmt.Errorf("go:embed for %s.%s: %w", p.ImportPath, name, err)
				}
				previous = spec.End()
			}
		}
	}
	return nil
}

// previousEnd returns the end of what stands before the declaration in its file.
func previousEnd(file *ast.File, decl ast.Decl) token.Pos {
	if i := slices.Index(file.Decls, decl); i > 0 {
		return file.Decls[i-1].End()
	}
	return file.Name.End()
}

var embedArgument = regexp.MustCompile("\"(\\\\.|[^\"\\\\])*\"|`[^`]*`|\\S+")

// embedPatterns returns the patterns of the directives between two positions.
func embedPatterns(file *ast.File, from, to token.Pos) (patterns []string) {
	for _, group := range file.Comments {
		if group.Pos() < from || group.End() > to {
			continue
		}
		for _, comment := range group.List {
			arguments, isDirective := strings.CutPrefix(comment.Text, embedDirective)
			if !isDirective {
				continue
			}
			for _, pattern := range embedArgument.FindAllString(arguments, -1) {
				if unquoted, err := strconv.Unquote(pattern); err == nil {
					pattern = unquoted
				}
				patterns = append(patterns, pattern)
			}
		}
	}
	return patterns
}

func (p *loaded) embed(name *ast.Ident, patterns []string) error {
	if len(patterns) == 0 {
		return nil
	}
	contents, text := map[string]string{}, ""
	for _, file := range p.EmbedFiles {
		if !slices.ContainsFunc(patterns, func(pattern string) bool { return embeds(pattern, file) }) {
			continue
		}
		data, err := os.ReadFile(filepath.Join(p.Dir, file))
		if err != nil {
			return err
		}
		text = string(data)
		contents[file] = text
	}
	switch t := p.Info.Defs[name].Type(); {
	case types.Unalias(t).String() == "embed.FS":
		p.Supplied[name.Name] = unsafe.Pointer(new(layout.EmbeddedFS(contents)))
	case len(contents) != 1:
		return fmt.Errorf("a %s holds one file, and the patterns match %d", t, len(contents))
	case types.Identical(t.Underlying(), types.Typ[types.String]):
		p.Supplied[name.Name] = unsafe.Pointer(&text)
	case types.Identical(t.Underlying(), types.NewSlice(types.Typ[types.Byte])):
		p.Supplied[name.Name] = unsafe.Pointer(new([]byte(text)))
	default:
		return fmt.Errorf("a %s cannot hold a file", t)
	}
	return nil
}

// embeds reports whether the pattern matches the file or a folder above it.
// Inside such a folder, names that begin with a dot or an underscore count only if the pattern begins with "all:".
func embeds(pattern, file string) bool {
	pattern, takesHidden := strings.CutPrefix(pattern, "all:")
	for ; file != "."; file = path.Dir(file) {
		if matches, _ := path.Match(pattern, file); matches {
			return true
		}
		if strings.ContainsAny(path.Base(file)[:1], "._") && !takesHidden {
			return false
		}
	}
	return false
}
