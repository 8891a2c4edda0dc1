package notebook

import (
	"encoding/json"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// essence is what a conversion must keep of each cell.
func essence(nb *Notebook) (cells []string) {
	for _, c := range nb.Cells {
		metadata := c.fields.object("metadata").clone()
		conform(metadata, cellSchema(c.Type))
		cells = append(cells, spell([]any{c.Type, c.trimmed(), metadata, c.fields.object("attachments").clone()}))
	}
	return cells
}

// throughScript checks that a notebook is the same after a trip through a script.
// It reports whether a script can hold the notebook.
func throughScript(t *testing.T, nb *Notebook) bool {
	t.Helper()
	script, err := nb.AsScript()
	if err != nil {
		return false
	}
	back := mustParse(t, "a.ipynb", mustJSON(t, mustParse(t, "a.gnb", string(script))))
	if got, want := essence(back), essence(nb); !slices.Equal(got, want) || back.Title() != nb.Title() {
		t.Fatalf("got  %q\nwant %q\nthrough\n%s", got, want, script)
	}
	return true
}

func TestSavedNotebooksComeThroughAScript(t *testing.T) {
	saved, _ := filepath.Glob("testdata/*.ipynb")
	shipped, _ := filepath.Glob("../../notebooks/*.ipynb")
	for _, path := range append(saved, shipped...) {
		if nb, err := Read(path); err != nil || !throughScript(t, nb) {
			t.Errorf("%s cannot be a script: %v", path, err)
		}
	}
}

func TestAnyCellsComeThroughAScript(t *testing.T) {
	pieces := strings.Split("a|\n|\n|\n| |//|// |%%|%time|!ls|\"|'|---|#!|"+
		"package main|[markdown]|tags=|=|{\"|é|\u00a0|\t|`x\n// %%\n`", "|")
	random := rand.New(rand.NewPCG(1, 2))
	text := func() (s string) {
		for range random.IntN(7) {
			s += pieces[random.IntN(len(pieces))]
		}
		return s
	}
	for range 1000 {
		var cells []object
		for range 1 + random.IntN(3) {
			cells = append(cells, object{"cell_type": []string{Code, Markdown, Raw}[random.IntN(3)], "source": text(),
				"metadata": object{
					"tags": []string{"t" + text()}, []string{"title", "a b", "x"}[random.IntN(3)]: "t" + text(),
				}})
		}
		data, _ := json.Marshal(object{"nbformat": 4, "metadata": object{"title": text()}, "cells": cells})
		// A quote that is not closed can hide the start of the raw string.
		if nb := mustParse(t, "a.ipynb", string(data)); !throughScript(t, nb) && !strings.Contains(string(data), "`") {
			_, err := nb.AsScript()
			t.Fatalf("%v: %s", err, data)
		}
	}
}

const fullScript = "#!/bin/x\n// ---\n// title: a\n// n: [1, 2.5]\n// ---\n// %% T [markdown] tags=[\"a\"]\n// b\n" +
	"// %% {\"a\": 1}\n// %time `\n`"

// survive checks that whatever is read can be saved, and is then read as the same.
func survive(t *testing.T, data []byte, script bool) {
	nb, err := Parse(map[bool]string{false: "a.ipynb", true: "a.gnb"}[script], data)
	if err != nil {
		return
	}
	saved := mustJSON(t, nb)
	if again := mustJSON(t, mustParse(t, "a.ipynb", saved)); again != saved {
		t.Fatalf("%q was saved as\n%s\nand then as\n%s", data, saved, again)
	}
	throughScript(t, nb)
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(saved(f)), false)
	f.Add([]byte(fullScript), true)
	f.Fuzz(survive)
}

// TestDamagedFiles moves pieces of files about.
func TestDamagedFiles(t *testing.T) {
	for script, whole := range map[bool]string{false: saved(t), true: fullScript} {
		random := rand.New(rand.NewPCG(3, 4))
		for range 1000 {
			text := whole
			for range 1 + random.IntN(3) {
				at, from := random.IntN(len(text)), random.IntN(len(whole))
				text = text[:at] + whole[from:min(len(whole), from+1+random.IntN(12))] +
					text[min(len(text), at+random.IntN(12)):]
			}
			survive(t, []byte(text), script)
		}
	}
}

func TestAScriptWithMagicsTellsJupytextToLeaveThem(t *testing.T) {
	first, _ := mustParse(t, "a.gnb", "// %%\n%who").AsScript()
	second, _ := mustParse(t, "a.ipynb", mustJSON(t, mustParse(t, "a.gnb", string(first)))).AsScript()
	if !strings.Contains(string(first), "comment_magics: false") || string(second) != string(first) {
		t.Errorf("got\n%s\nand then\n%s", first, second)
	}
}
