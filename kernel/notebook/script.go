package notebook

import (
	"encoding/json"
	"fmt"
	"go/parser"
	"go/token"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

func lazyRegexp(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

var (
	markerRE         = lazyRegexp(`^[\s\pZ]*//[\s\pZ]*%%(%*(?:[\s\pZ].*)?)$`)
	commentedMagicRE = lazyRegexp(`^(// ?)+(!\*?|%{1,3})[a-zA-Z]`)
	optionRE         = lazyRegexp(`(?:^|\s)([a-zA-Z_][\w.-]*)\s*=\s*`)
	// escapedMarkerRE matches how jupytext saves a line of code that would read as a marker.
	escapedMarkerRE = lazyRegexp(`^([\s\pZ]*(?://[\s\pZ]*)*)//\s*gonb:%%`)
	// literalRE matches what hides code: magics, comments and literals. Magics keep go/scanner from the job.
	literalRE = lazyRegexp(`(?m:^[!%]+[a-zA-Z].*)|//.*|/\*(?s:.*?)(?:\*/|$)|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|` + "`[^`]*`?")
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
	if isGoFile(strings.Join(lines[:markers[0]], "\n")) {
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
		// Only marked cells can be from jupytext. Before the first, "// !ok" is just a comment.
		for j := at + 1; j < markers[i+1]; j++ {
			if c.Type != Code || !quoted[j] && commentedMagicRE().MatchString(lines[j]) {
				lines[j] = uncomment(lines[j])
			}
			if strings.Contains(lines[j], "gonb:") && (c.Type != Code || !quoted[j]) {
				lines[j] = escapedMarkerRE().ReplaceAllString(lines[j], "$1%%")
			}
		}
		nb.add(c, lines, at+1, markers[i+1])
	}
	return nb, nil
}

// noteExecutable keeps the "#!" line in the metadata, where jupytext does.
func (nb *Notebook) noteExecutable(program string) {
	metadata := nb.fields.object("metadata").clone()
	jupytext := metadata.object("jupytext").clone()
	jupytext["executable"], metadata["jupytext"], nb.fields["metadata"] = program, map[string]any(jupytext), map[string]any(metadata)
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

func isGoFile(text string) bool {
	_, err := parser.ParseFile(token.NewFileSet(), "", text, parser.PackageClauseOnly)
	return err == nil
}

func uncomment(line string) string {
	if rest, ok := strings.CutPrefix(line, "//"); ok {
		return strings.TrimPrefix(rest, " ")
	}
	return line
}

// readHeader takes the notebook's metadata from a YAML header at lines[start], and returns the line after it.
func (nb *Notebook) readHeader(lines []string, start int) (int, error) {
	isRule := func(line string) bool { return strings.TrimSpace(line) == "// ---" }
	if start >= len(lines) || !isRule(lines[start]) {
		return start, nil
	}
	body := lines[start+1:]
	end := slices.IndexFunc(body, func(line string) bool { return isRule(line) || !strings.HasPrefix(line, "//") })
	if end < 0 || !isRule(body[end]) {
		return start, nil
	}
	// Blank lines in front make the line numbers of errors those of the file.
	plain := make([]string, start+1)
	for _, line := range body[:end] {
		plain = append(plain, uncomment(line))
	}
	text := strings.Join(plain, "\n") + "\n"
	var header map[string]any
	if err := yaml.Unmarshal([]byte(text), &header); err != nil {
		if !strings.Contains(text, "\njupyter:") {
			return start, nil // A comment between two rules.
		}
		return 0, fmt.Errorf("the header is not valid: %w", err)
	}
	jupyter := asObject(header["jupyter"])
	delete(header, "jupyter")
	maps.Copy(header, jupyter)
	if _, err := json.Marshal(header); err != nil {
		return 0, fmt.Errorf("the header cannot be notebook metadata: %w", err)
	}
	nb.fields["metadata"] = header
	return start + end + 2, nil
}

// parseMarker reads what follows "// %%": a title, a type in brackets, and key=JSON pairs or a JSON object.
func parseMarker(options string) (*Cell, error) {
	metadata := map[string]any{}
	title, rest := options, ""
	if at := optionRE().FindStringIndex(options); at != nil {
		title, rest = options[:at[0]], options[at[0]:]
	}
	if at := strings.Index(title, `{"`); at >= 0 {
		v, err := decode([]byte(options[at:]))
		if err != nil {
			return nil, fmt.Errorf("the cell's metadata is not a JSON object: %s", options[at:])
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
	_, isList := metadata["tags"].([]any)
	if _, isLines := metadata["tags"].(lineList); !isList && !isLines && (metadata["tags"] != nil || strings.Contains(rest, "tags=")) {
		return nil, fmt.Errorf(`tags must be a JSON list, as in tags=["one", "two"]: %s`, strings.TrimSpace(options))
	}
	title += rest // Such as "try n=2^k".

	c := &Cell{Type: Code, fields: object{"metadata": metadata}}
	title = strings.Replace(title, "[md]", "[markdown]", 1)
	for _, typ := range []string{Markdown, Raw} {
		if before, after, found := strings.Cut(title, "["+typ+"]"); found {
			c.Type, title = typ, before+after
			break
		}
	}
	if attachments := asObject(metadata["attachments"]); attachments != nil && c.Type != Code {
		c.fields["attachments"] = map[string]any(attachments)
		delete(metadata, "attachments")
	}
	if title = strings.TrimSpace(strings.TrimLeft(title, "%")); title != "" {
		metadata["title"] = title
	}
	return c, nil
}
