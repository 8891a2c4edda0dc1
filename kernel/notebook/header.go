package notebook

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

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
	header, err := decodeHeader(text)
	if err != nil && !strings.Contains(text, "\njupyter:") {
		return start, nil // A comment between two rules.
	}
	if err != nil {
		return 0, fmt.Errorf("the header is not valid: %w", err)
	}
	jupyter := asObject(header["jupyter"])
	delete(header, "jupyter")
	maps.Copy(header, jupyter)
	if _, err := json.Marshal(header); err != nil {
		return 0, fmt.Errorf("the header cannot be notebook metadata: %w", err)
	}
	conform(header, notebookSchema)
	nb.fields["metadata"] = header
	return start + end + 2, nil
}

func decodeHeader(text string) (header map[string]any, err error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil || len(document.Content) == 0 {
		return nil, err
	}
	keepSpelling(document.Content[0])
	err = document.Decode(&header)
	return header, err
}

// keepSpelling makes a title such as 1.10 or 2024-05-01 the text that was written, and not a number or a date.
func keepSpelling(mapping *yaml.Node) {
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		key, value := mapping.Content[i].Value, mapping.Content[i+1]
		switch {
		case key == "jupyter":
			keepSpelling(value)
		case key == "title" && value.Kind == yaml.ScalarNode && value.Tag != "!!null":
			value.Tag = "!!str"
		}
	}
}
