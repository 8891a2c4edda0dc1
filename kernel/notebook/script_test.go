package notebook

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
)

const jupytextHeader = "// ---\n// jupyter:\n//   jupytext: {text_representation: {format_name: percent}}\n// ---\n"

func TestOnlyJupytextsCommentsRun(t *testing.T) {
	const cell = "// %%\n// !ok means count > limit"
	for head, runs := range map[string]bool{
		"":                          false,
		"#!/usr/bin/env gophernb\n": false,
		"// ---\n// a: 1\n// ---\n": false,
		"// ---\n// jupyter:\n//   jupytext: {formats: 'ipynb,go'}\n// ---\n": false,
		strings.Replace(jupytextHeader, "percent", "hydrogen", 1):             false,
		strings.Replace(jupytextHeader, "}}", "}, comment_magics: false}", 1): false,
		jupytextHeader: true,
	} {
		nb := mustParse(t, "a.gnb", head+cell)
		if strings.HasPrefix(nb.Cells[0].Source, "!") != runs || len(nb.Warnings()) > 0 {
			t.Errorf("after %q got %q and the warnings %q", head, nb.Cells[0].Source, nb.Warnings())
		}
		if !throughScript(t, nb) {
			t.Errorf("%q cannot be converted", head)
		}
	}
}

// The first release saved magics as comments, with no header. Both upgrade steps bring them back.
func TestCommentedMagicsCanBeUpgraded(t *testing.T) {
	const stored = "// %%\n// %time n := 3\n// %d is a verb\n\n// %%\n// !go version\n"
	warnings := slices.Collect(strings.Lines(mustParse(t, "a.gnb", stored).Warnings()))
	if len(warnings) != 2 || !strings.HasPrefix(warnings[0], "a.gnb:2: ") ||
		!strings.HasPrefix(warnings[1], "a.gnb:6: ") {
		t.Errorf("got %q", warnings)
	}
	uncommented := strings.NewReplacer("// %time", "%time", "// !", "!").Replace(stored)
	for _, upgraded := range []string{uncommented, jupytextHeader + stored} {
		nb := mustParse(t, "a.gnb", upgraded)
		isWhole := strings.HasPrefix(nb.Cells[0].Source, "%time n := 3\n") && nb.Cells[1].Source == "!go version"
		if !isWhole || len(nb.Warnings()) > 0 {
			t.Errorf("%q gave %q and the warnings %q", upgraded, essence(nb), nb.Warnings())
		}
	}
}

func TestScriptsBecomeValidNotebooks(t *testing.T) {
	for written, want := range map[string]string{
		"authors: Ada":                 `{"authors":[{"name":"Ada"}]}`,
		"authors: {name: Ada}":         `{"authors":[{"name":"Ada"}]}`,
		"title: 2024":                  `{"title":"2024"}`,
		"jupyter: {title: 1.10}":       `{"title":"1.10"}`,
		"title: 2024-05-01":            `{"title":"2024-05-01"}`,
		"title:":                       `{}`,
		"kernelspec: gophernb":         `{"kernelspec":{"display_name":"Go (gophernb)","name":"gophernb"}}`,
		"language_info: {mimetype: 1}": `{"language_info":{"mimetype":"1","name":"go"}}`,
		"orig_nbformat: four":          `{"invalid_orig_nbformat":"four"}`,
	} {
		if got := spell(mustParse(t, "a.gnb", "// ---\n// "+written+"\n// ---\n").fields["metadata"]); got != want {
			t.Errorf("%s: got %s, want %s", written, got, want)
		}
	}
	for written, want := range map[string]string{
		`tags=["a", "a", "b, a", 1, ""]`:  `{"metadata":{"tags":["a","b","1"]}}`,
		`name=1 collapsed="yes"`:          `{"metadata":{"invalid_collapsed":"yes","name":"1"}}`,
		`[markdown] attachments={"a": 1}`: `{"metadata":{"attachments":{"a":1}}}`,
	} {
		script := "// %% " + written + "\n"
		nb := mustParse(t, "a.gnb", script)
		if got := spell(nb.Cells[0].fields); got != want {
			t.Errorf("%s: got %s, want %s", written, got, want)
		}
		if again, err := nb.ScriptText([]byte(script)); string(again) != script {
			t.Errorf("%s was saved as %q, %v", written, again, err)
		}
	}
}

func TestScripts(t *testing.T) {
	for _, tt := range []struct {
		name, text string
		want       []string // Type, lines before, source and metadata.
	}{
		{"empty", "\n", nil},
		{"no markers", "a\n\nb\n", []string{"code 0 a\n\nb"}},
		{"code before a marker", "a\n//%%\n\nb\n\n\n  // %%\n", []string{"code 0 a", "code 3 b", "code 7 "}},
		{"markdown and raw", "// %% [markdown]\n// # T `\n//\n//  x\n// %% [raw]\n// r\n// %% [md]\n// %% \n// c",
			[]string{"markdown 1 # T `\n\n x", "raw 5 r", "markdown 7 ", "code 8 // c"}},
		{"raw string", "s := `\n// %%\n`\n// %%\nb", []string{"code 0 s := `\n// %%\n`", "code 4 b"}},
		{"escaped marker", "// %%\n// //gonb:%%", []string{"code 1 // %%"}},
		{"no-break spaces", "//\u00a0%%\u00a0[raw]\n// a", []string{"raw 1 a"}},
		{"block comment", "/*\n// %%\n*/\n// %%\nb", []string{"code 0 /*\n// %%\n*/", "code 4 b"}},
		{"quotes that open nothing", "f('`', \"`/*\\\"\", '\"') // `\n!ls /*\n// %%\nb",
			[]string{"code 0 f('`', \"`/*\\\"\", '\"') // `\n!ls /*", "code 3 b"}},
		{"magics", "// %%\n%%time\n!ls\n// !ok\n// %reset", []string{"code 1 %%time\n!ls\n// !ok\n// %reset"}},
		{"a package clause before cells", "package main\n// %%\nf()", []string{"code 0 package main", "code 2 f()"}},
		{"gonb's escape", "// %%\n//gonb:%%\nf()", []string{"code 1 //gonb:%%\nf()"}},
		{"jupytext's magics", jupytextHeader + "// %%\n// %%time\n// !ls\n// // !kept\n\t// !ok\n`\n// %who\n`",
			[]string{"code 5 %%time\n!ls\n// !kept\n\t// !ok\n`\n// %who\n`"}},
		{"a comment is no command", "// !ok means stop\n", []string{"code 0 // !ok means stop"}},
		{"program", "// Doc.\npackage main\n\n// %% of all\n// !ok\nfunc main() {}\n",
			[]string{"code 0 // Doc.\npackage main\n\n// %% of all\n// !ok\nfunc main() {}"}},
		{"program in a cell", "// %%\npackage main\n// %%\nb", []string{"code 1 package main", "code 3 b"}},
		{"shebang", "#!/usr/bin/env gophernb\npackage main\n// %%", []string{"code 1 package main\n// %%"}},
		{"header", "#!/bin/x\n// -*- coding: utf-8 -*-\n// ---\n// jupyter:\n//   a: 1\n// ---\n\n// %%\na",
			[]string{"code 8 a"}},
		{"rules that are no header", "// ---\n// Just words\n// ---\na",
			[]string{"code 0 // ---\n// Just words\n// ---\na"}},
		{"options", `// %% Set up [markdown] tags=["a b", "c=d"] n=12345678901234567890`,
			[]string{`markdown 1  {"n":12345678901234567890,"tags":["a b","c=d"],"title":"Set up"}`}},
		{"JSON options", `// %% {"tags": ["a"]}`, []string{`code 1  {"tags":["a"]}`}},
		{"a title with an equals sign", "// %% try n=size", []string{`code 1  {"title":"try n=size"}`}},
	} {
		var got []string
		for _, c := range mustParse(t, "a.gnb", tt.text).Cells {
			text := fmt.Sprint(c.Type, " ", c.Line, " ", c.Source)
			if m := c.fields.object("metadata"); len(m) > 0 {
				data, _ := json.Marshal(m)
				text += " " + string(data)
			}
			got = append(got, text)
		}
		if !slices.Equal(got, tt.want) {
			t.Errorf("%s:\ngot  %q\nwant %q", tt.name, got, tt.want)
		}
	}
}

func TestHeaderBecomesMetadata(t *testing.T) {
	nb := mustParse(t, "a.go", "// ---\n// title: Rings\n// jupyter:\n//   kernelspec:\n"+
		"//     display_name: Mine\n//     name: gophernb\n// ---\n")
	if text := mustJSON(t, nb); nb.Title() != "Rings" || !strings.Contains(text, `"display_name": "Mine"`) {
		t.Errorf("got\n%s", text)
	}
}

func BenchmarkScript(b *testing.B) {
	text := strings.Repeat("// %% [markdown]\n// Some words.\n\n"+
		"// %%\nfor i := range 3 {\n\tfmt.Println(\"i\", i) // Count.\n}\n\n", 5000)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		mustParse(b, "a.gnb", text)
	}
}
