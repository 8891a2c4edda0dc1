package notebook

import (
	"errors"
	"fmt"
	"go/parser"
	"go/scanner"
	"go/token"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
)

func lazyRegexp(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

var (
	markerRE = lazyRegexp(`^[\s\pZ]*//[\s\pZ]*%%(%*(?:[\s\pZ].*)?)$`)
	optionRE = lazyRegexp(`(?:^|\s)([a-zA-Z_][\w.-]*)\s*=\s*`)
	// commentedMagicRE matches the lines from which jupytext takes one "//" when it reads them.
	commentedMagicRE = lazyRegexp(`^(// ?)+(!\*?|%{1,3})[a-zA-Z]`)
	// commandRE captures the program in a comment such as "// !ls -l", and matches "// %time" but not "// %d".
	commandRE = lazyRegexp(`^// ?(?:!\*?([a-zA-Z]\S*)|%%?[a-z]{3})`)
	// escapedMarkerRE matches how jupytext saves a line of code that would read as a marker.
	escapedMarkerRE = lazyRegexp(`^([\s\pZ]*(?://[\s\pZ]*)*)//\s*gonb:%%`)
	// literalRE matches what hides code: magics, comments and literals. go/scanner cannot find them among magics.
	literalRE = lazyRegexp(`(?m:^[!%]+[a-zA-Z].*)|//.*|/\*(?s:.*?)(?:\*/|$)|` +
		`"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|` + "`[^`]*`?")
)

// parseScript reads jupytext's percent form. Lines end in \n.
func parseScript(text string) (*Notebook, error) {
	nb := &Notebook{Script: true, fields: object{}}
	lines := strings.Split(text, "\n")
	start := 0
	if program, ok := strings.CutPrefix(lines[0], "#!"); ok {
		defer nb.noteExecutable(program)
	}
	for _, prefix := range []string{"#!", "// -*- coding"} {
		if start < len(lines) && strings.HasPrefix(lines[start], prefix) {
			lines[start] = ""
			start++
		}
	}
	text = strings.Join(lines, "\n")
	quoted := quotedLines(text, len(lines))
	var markers []int
	for i, line := range lines {
		if !quoted[i] && strings.Contains(line, "%%") && markerRE().MatchString(line) {
			markers = append(markers, i)
		}
	}
	markers = append(markers, len(lines))
	if isGoFile(strings.Join(lines[:markers[0]], "\n"), text) {
		nb.add(&Cell{Type: Code}, lines, start, len(lines))
		return nb, nil
	}

	start, err := nb.readHeader(lines[:markers[0]], start)
	if err != nil {
		return nil, err
	}
	if strings.TrimSpace(strings.Join(lines[start:markers[0]], "")) != "" {
		nb.add(&Cell{Type: Code}, lines, start, markers[0])
	}
	for i, at := range markers[:len(markers)-1] {
		c, err := parseMarker(markerRE().FindStringSubmatch(lines[at])[1])
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", at+1, err)
		}
		for j := at + 1; j < markers[i+1]; j++ {
			if c.Type != Code {
				lines[j] = unescapeMarker(uncomment(lines[j]))
			} else if !quoted[j] {
				lines[j] = nb.readCode(lines[j], j+1)
			}
		}
		nb.add(c, lines, at+1, markers[i+1])
	}
	return nb, nil
}

// commentsMagics reports whether the header shows that jupytext wrote the script, and saved its magics as comments.
func (nb *Notebook) commentsMagics() bool {
	jupytext := nb.fields.object("metadata").object("jupytext")
	form := jupytext.object("text_representation")
	return form != nil && form.text("format_name") != "hydrogen" && jupytext["comment_magics"] != false
}

// readCode returns what a line of a marked code cell stands for. The line does not begin inside a literal.
func (nb *Notebook) readCode(line string, number int) string {
	isJupytexts := nb.commentsMagics()
	switch {
	case isJupytexts && commentedMagicRE().MatchString(line):
		line = uncomment(line)
	case looksLikeMagic(line):
		nb.commentedMagics = append(nb.commentedMagics, number)
	}
	// A cell takes gonb's "//gonb:%%" as it is, so our own scripts escape only lines that would be markers.
	if code := unescapeMarker(line); code != line && (isJupytexts || markerRE().MatchString(code)) {
		return code
	}
	return line
}

// looksLikeMagic reports whether a line is a comment that would do something without its "//".
// It tells "// !ls" from "// !ok means stop" by whether the shell would find the command.
func looksLikeMagic(line string) bool {
	match := commandRE().FindStringSubmatch(line)
	if match == nil {
		return false
	}
	command := match[1]
	isShellSyntax := slices.Contains([]string{"cd", "for", "if", "while", "export"}, command) ||
		strings.ContainsAny(command, "=/;")
	if command == "" || isShellSyntax {
		return true
	}
	_, err := exec.LookPath(command)
	return err == nil
}

// Warnings returns a line for each comment of a script that looks like a magic, since that does not run.
func (nb *Notebook) Warnings() string {
	var text strings.Builder
	for _, line := range nb.commentedMagics {
		fmt.Fprintf(&text, "%s:%d: warning: this comment looks like a magic, and does not run. "+
			"Remove the \"//\" to run it, or indent it to keep it a comment.\n", nb.Path, line)
	}
	return text.String()
}

func unescapeMarker(line string) string {
	if !strings.Contains(line, "gonb:") {
		return line
	}
	return escapedMarkerRE().ReplaceAllString(line, "$1%%")
}

// noteExecutable keeps the "#!" line in the metadata, where jupytext does.
func (nb *Notebook) noteExecutable(program string) {
	metadata := nb.fields.object("metadata").clone()
	jupytext := metadata.object("jupytext").clone()
	jupytext["executable"] = program
	metadata["jupytext"] = map[string]any(jupytext)
	nb.fields["metadata"] = map[string]any(metadata)
}

// add appends c with lines[start:end], less the blank lines around them, as its source.
func (nb *Notebook) add(c *Cell, lines []string, start, end int) {
	for start < end && strings.TrimSpace(lines[end-1]) == "" {
		end--
	}
	for start < end && strings.TrimSpace(lines[start]) == "" {
		start++
	}
	c.Source, c.Line = strings.Join(lines[start:end], "\n"), start
	nb.Cells = append(nb.Cells, c)
}

// quotedLines tells for each line whether it starts inside a raw string or block comment.
func quotedLines(text string, lines int) []bool {
	quoted := make([]bool, lines)
	line, done := 0, 0
	for _, m := range literalRE().FindAllStringIndex(text, -1) {
		line += strings.Count(text[done:m[0]], "\n")
		for range strings.Count(text[m[0]:m[1]], "\n") {
			line++
			quoted[line] = true
		}
		done = m[1]
	}
	return quoted
}

// isGoFile reports whether a script is an ordinary Go file, in which markers are only comments.
// Such a file has a package clause in its head, before the first marker, and no statements at the top level.
func isGoFile(head, whole string) bool {
	_, err := parser.ParseFile(token.NewFileSet(), "", head, parser.PackageClauseOnly)
	if err != nil || head == whole {
		return err == nil
	}
	_, err = parser.ParseFile(token.NewFileSet(), "", whole, parser.SkipObjectResolution)
	list, failed := errors.AsType[scanner.ErrorList](err)
	return !failed || !strings.HasPrefix(list[0].Msg, "expected declaration")
}

func uncomment(line string) string {
	if rest, ok := strings.CutPrefix(line, "//"); ok {
		return strings.TrimPrefix(rest, " ")
	}
	return line
}

// parseMarker reads what follows "// %%": a title, a type in brackets, and key=JSON pairs or a JSON object.
func parseMarker(options string) (*Cell, error) {
	title, metadata, err := parseOptions(options)
	if err != nil {
		return nil, err
	}
	c := &Cell{Type: Code, fields: object{"metadata": metadata}}
	title = strings.Replace(title, "[md]", "[markdown]", 1)
	for _, typ := range []string{Markdown, Raw} {
		if before, after, found := strings.Cut(title, "["+typ+"]"); found {
			c.Type, title = typ, before+after
			break
		}
	}
	if c.Type != Code && areAttachments(metadata["attachments"]) {
		c.fields["attachments"] = metadata["attachments"]
		delete(metadata, "attachments")
	}
	title = strings.TrimSpace(strings.TrimLeft(title, "%"))
	if title != "" {
		metadata["title"] = title
	}
	conform(metadata, cellSchema(c.Type))
	return c, nil
}

// parseOptions divides a marker's options into the metadata and the rest.
func parseOptions(options string) (title string, metadata map[string]any, err error) {
	title, metadata = options, map[string]any{}
	rest := ""
	if at := optionRE().FindStringIndex(options); at != nil {
		title, rest = options[:at[0]], options[at[0]:]
	}
	if at := strings.Index(title, `{"`); at >= 0 {
		v, err := decode([]byte(options[at:]))
		if err != nil {
			return "", nil, fmt.Errorf("the cell's metadata is not a JSON object: %s", options[at:])
		}
		metadata, title, rest = asObject(v), options[:at], ""
	}
	for strings.TrimSpace(rest) != "" {
		pair := optionRE().FindStringSubmatch(rest)
		if pair == nil || !strings.HasPrefix(rest, pair[0]) {
			break
		}
		d := newDecoder([]byte(rest[len(pair[0]):]))
		value, err := d.value()
		if err != nil {
			break
		}
		metadata[pair[1]], rest = value, rest[len(pair[0])+int(d.InputOffset()):]
	}
	hasTags := metadata["tags"] != nil || strings.Contains(rest, "tags=")
	if _, isList := listOf(metadata["tags"]); hasTags && !isList {
		return "", nil, fmt.Errorf(`tags must be a JSON list, as in tags=["one", "two"]: %s`,
			strings.TrimSpace(options))
	}
	return title + rest, metadata, nil // The rest may be part of a title, as in "try n=2^k".
}
