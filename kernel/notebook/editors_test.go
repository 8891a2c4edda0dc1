package notebook

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
)

// TestEachEditorsFileHasTheSameCells reads one notebook in the shapes that editors give it, and saves each as it came.
func TestEachEditorsFileHasTheSameCells(t *testing.T) {
	const kernelspec = `"kernelspec": {"display_name": "Go (gophernb)", "language": "go", "name": "gophernb"}, `
	want := mustParse(t, "a.gnb", "// %% [markdown]\n// é\n// %% tags=[\"parameters\"]\nn := 1\nn").SourceHash()
	for name, shape := range map[string]struct {
		minors                  []int
		top, cell, meta, source string
	}{
		"JupyterLab": {minors: []int{0, 1, 2, 3, 4}, top: kernelspec, meta: `"collapsed": false, `,
			source: `["n := 1\n", "n"]`},
		"JupyterLab, ids": {minors: []int{5}, top: kernelspec, cell: `"id": "a-%d", `,
			meta: `"jupyter": {"source_hidden": true}, `, source: `["n := 1\n", "n"]`},
		"VS Code, Windows": {minors: []int{2}, top: kernelspec + `"orig_nbformat": 4, `,
			meta: `"vscode": {"languageId": "go"}, `, source: `["n := 1\r\n", "n"]`},
		"Colab": {minors: []int{0}, top: kernelspec + `"colab": {"provenance": []}, `,
			meta: `"id": "x_Y", "executionInfo": {"timestamp": 1700000000000}, `, source: `["n := 1\n", "n"]`},
		"one string": {minors: []int{4}, top: kernelspec, source: `"n := 1\nn"`},
	} {
		for _, minor := range shape.minors {
			id := func(i int) string {
				if shape.cell == "" {
					return ""
				}
				return fmt.Sprintf(shape.cell, i)
			}
			file := func(source string) string {
				return fmt.Sprintf(`{"nbformat": 4, "nbformat_minor": %d,
					"metadata": {%s"language_info": {"name": "go"}}, "cells": [
					{%s"cell_type": "markdown", "metadata": {}, "source": ["\u00e9"]},
					{%s"cell_type": "code", "execution_count": null, "outputs": [],
					 "metadata": {%s"tags": ["parameters"]}, "source": %s}]}`,
					minor, shape.top, id(1), id(2), shape.meta, source)
			}
			nb := mustParse(t, "Übung 1 (copy).IPYNB", file(shape.source))
			if nb.SourceHash() != want || !nb.Cells[1].HasTag(Parameters) || !throughScript(t, nb) {
				t.Errorf("%s, 4.%d: got %q", name, minor, essence(nb))
			}
			lines, _ := json.Marshal(splitLines(nb.Cells[1].Source))
			var before, after any
			if json.Unmarshal([]byte(file(string(lines))), &before) != nil ||
				json.Unmarshal([]byte(mustJSON(t, nb)), &after) != nil || !reflect.DeepEqual(before, after) {
				t.Errorf("%s, 4.%d was saved as\n%s", name, minor, mustJSON(t, nb))
			}
		}
	}
}

func TestPythonsLabelAloneRefusesNothing(t *testing.T) {
	const label = `"kernelspec": {"name": "python3", "display_name": "Python 3"}, "language_info": {"name": "python"}`
	const marked = `{"cell_type": "code", "source": "1", "metadata": {"vscode": {"languageId": "go"}}}`
	for cells, isGo := range map[string]bool{
		`{"cell_type": "markdown", "source": "a"}, {"cell_type": "code", "source": []}`: true,
		marked: true,
		marked + `, {"cell_type": "code", "source": "import os"}`: false,
	} {
		file := `{"nbformat": 4, "metadata": {` + label + `}, "cells": [` + cells + `]}`
		nb, err := Parse("a.ipynb", []byte(file))
		if (err == nil) != isGo {
			t.Fatalf("%s: %v", cells, err)
		}
		if !isGo {
			continue
		}
		if !throughScript(t, nb) || !strings.Contains(mustJSON(t, nb), "python3") {
			t.Errorf("%s was saved as\n%s", cells, mustJSON(t, nb))
		}
		edited := mustParse(t, "a.ipynb", spell(nb.Joined()))
		edited.Cells = append(edited.Cells, &Cell{Type: Code, Source: "2"})
		mustParse(t, "a.ipynb", mustJSON(t, edited))
	}
}
