package notebook

import (
	"slices"
	"strings"
	"testing"
)

const writtenScript = `#!/usr/bin/env gophernb
// ---
// title: Rings   # a remark
// ---

//%% [md]
// # Rings
//
// Text.
// %% Setup tags=["parameters"] seed=12345678901234567890
%time n := 3


// %%
n + 1
`

func TestScriptText(t *testing.T) {
	code := func(source string) *Cell { return &Cell{Type: Code, Source: source} }
	for name, test := range map[string]struct {
		before string
		edit   func(*Notebook)
		want   string
	}{
		"unchanged": {writtenScript, func(*Notebook) {}, writtenScript},
		"CRLF": {"a\r\n\r\n// %%\r\nb\r\n", func(nb *Notebook) { nb.Cells[1].Source = "c\nd" },
			"a\r\n\r\n// %%\r\nc\r\nd\r\n"},
		"one cell edited": {writtenScript, func(nb *Notebook) { nb.Cells[1].Source = "n := 4\n" },
			strings.Replace(writtenScript,
				"tags=[\"parameters\"] seed=12345678901234567890\n%time n := 3\n\n",
				"seed=12345678901234567890 tags=[\"parameters\"]\nn := 4\n", 1)},
		"moved": {"// %%\na\n\n// %%\nb", func(nb *Notebook) { slices.Reverse(nb.Cells) },
			"// %%\nb\n\n// %%\na\n\n"},
		"no markers": {"#!/bin/gophernb\na\n", func(nb *Notebook) { nb.Cells[0].Source = "b" },
			"#!/bin/gophernb\nb\n"},
		"text comes first": {"a\n", func(nb *Notebook) { nb.Cells[0].Type = Markdown }, "// %% [markdown]\n// a\n"},
		"a program grows": {"package main\n", func(nb *Notebook) { nb.Cells = append(nb.Cells, code("var a int")) },
			"// %%\npackage main\n\n// %%\nvar a int\n"},
		"odd key": {`// %% T {"a":1,"b c":2}` + "\na\n", func(nb *Notebook) { nb.Cells[0].Source = "b" },
			`// %% T {"a":1,"b c":2}` + "\nb\n"},
		"jupytext's magics": {jupytextHeader, func(nb *Notebook) { nb.Cells = []*Cell{code("//gonb:%%\n!ls\n// !ok")} },
			jupytextHeader + "// %%\n//gonb:%%\n// !ls\n// // !ok\n"},
		"gonb's escape": {"", func(nb *Notebook) { nb.Cells = []*Cell{code("//gonb:%%\na")} }, "// %%\n//gonb:%%\na\n"},
		"look-alikes": {"",
			func(nb *Notebook) { nb.Cells = []*Cell{code("// !ok\n// %% x\ns := `\n// %%\n`"), code("")} },
			"// %%\n// !ok\n// // gonb:%% x\ns := `\n// %%\n`\n\n// %%\n"},
	} {
		nb, err := Parse("a.gnb", []byte(test.before))
		if err != nil {
			t.Fatal(err)
		}
		test.edit(nb)
		if got, err := nb.ScriptText([]byte(test.before)); err != nil || string(got) != test.want {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, test.want)
		}
	}

	unclosed := &Notebook{Cells: []*Cell{code("a"), code("s := `"), code("b")}}
	if _, err := unclosed.ScriptText(nil); err == nil || !strings.Contains(err.Error(), "cell 2") {
		t.Errorf("a raw string that swallows the next marker gave %v", err)
	}
}
