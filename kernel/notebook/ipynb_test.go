package notebook

import (
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func mustParse(t testing.TB, name, text string) *Notebook {
	t.Helper()
	nb, err := Parse(name, []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return nb
}

func mustJSON(t testing.TB, nb *Notebook) string {
	t.Helper()
	data, err := nb.JSON()
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// saved returns a notebook that Python's nbformat wrote.
func saved(t testing.TB) string {
	data, err := os.ReadFile("testdata/saved.ipynb")
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func TestJupytersFileComesThroughByteForByte(t *testing.T) {
	nb := mustParse(t, "a.ipynb", saved(t))
	if got := mustJSON(t, nb); got != saved(t) {
		t.Errorf("got:\n%s", got)
	}
	if !nb.Cells[1].HasTag("parameters") || nb.Cells[1].Outputs[3].Text != "boom" ||
		nb.Cells[0].Attachment("dot.svg")["image/svg+xml"] != "<svg>\n</svg>" {
		t.Errorf("cells were misread: %+v, %+v", nb.Cells[0], nb.Cells[1])
	}
}

func TestEncodingsGiveTheCleanResult(t *testing.T) {
	script := "// ---\n// title: é\n// ---\n\n// %% [markdown]\n// 😀\n\n// %%\ns := `a\nb`\n"
	for name, clean := range map[string]string{"a.ipynb": saved(t), "a.gnb": script} {
		want := mustJSON(t, mustParse(t, name, clean))
		crlf := strings.ReplaceAll(clean, "\n", "\r\n")
		little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
		big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(clean)
		for i, text := range []string{crlf, "\ufeff" + clean, little, big} {
			if got := mustJSON(t, mustParse(t, name, text)); got != want {
				t.Errorf("%s, form %d: got\n%s", name, i, got)
			}
		}
	}
}

func TestIDs(t *testing.T) {
	for _, tt := range []struct {
		name, minor, cells string
		wantMinor, wantIDs int
	}{
		{"Colab has none", "0", `{"cell_type":"code","source":"1","metadata":{"id":"x"}}`, 0, 0},
		{"an id needs 4.5", "2", `{"cell_type":"raw","source":[],"id":"x"},{"cell_type":"raw","source":[]}`, 5, 2},
		{"copies get their own", "5", `{"cell_type":"raw","source":"","id":"x"}` +
			strings.Repeat(`,{"cell_type":"raw","source":"","id":"x"}`, 3), 5, 4},
	} {
		text := mustJSON(t, mustParse(t, "a.ipynb",
			`{"nbformat":4,"nbformat_minor":`+tt.minor+`,"extra":[1e400],"cells":[`+tt.cells+`]}`))
		nb := mustParse(t, "a.ipynb", text)
		ids := map[string]bool{}
		for _, c := range nb.Cells {
			ids[c.fields.text("id")] = true
		}
		delete(ids, "")
		if len(ids) != tt.wantIDs || nb.fields.int("nbformat_minor") != tt.wantMinor ||
			!strings.Contains(text, `"id": "x"`) || !strings.Contains(text, "1e400") {
			t.Errorf("%s: got\n%s", tt.name, text)
		}
	}
}

func TestBadFiles(t *testing.T) {
	const python = `{"cell_type":"code","source":"print(1)"}`
	for _, tt := range []struct{ name, text, want string }{
		{"a.ipynb", " \n", "the file is empty"},
		{"a.ipynb", "{\n\"cells\": [\n", "cut short: it ends at line 3"},
		{"a.ipynb", "\n<!DOCTYPE html>", "line 2: not valid JSON"},
		{"a.ipynb", "{\n<<<<<<< HEAD\n", "line 2: the file holds an unresolved merge conflict"},
		{"a.ipynb", "{}\n{}", "more text follows"},
		{"a.ipynb", "[]", "not a notebook"},
		{"a.ipynb", `{"nbformat":3,"worksheets":[]}`, "version 3"},
		{"a.ipynb", `{"nbformat":4}`, `no list "cells"`},
		{"a.ipynb", `{"nbformat":4,"cells":[7]}`, `cell 1 has no "cell_type"`},
		{"a.ipynb", `{"nbformat":4,"cells":[{"cell_type":"Code","source":""}]}`, `unknown type "Code"`},
		{"a.ipynb", `{"nbformat":4,"cells":[{"cell_type":"code","source":[1]}]}`, `cell 1 has no "source"`},
		{"a.ipynb", `{"nbformat":4,"cells":[` + python + `],"metadata":{"kernelspec":{"name":"python3"}}}`,
			`kernel "python3"`},
		{"a.ipynb", `{"nbformat":4,"cells":[` + python + `],"metadata":{"language_info":{"name":"julia"}}}`, `(julia)`},
		{"a.gnb", "// ---\n// jupyter:\n//   kernelspec: {name: ir, language: R}\n// ---\n1", `kernel "ir"`},
		{"a.gnb", "// ---\n// jupyter:\n//   a: b: c\n// ---\n", "header is not valid: yaml: line 3"},
		{"a.gnb", "1\n// %% tags=[one]\n", "line 2: tags must be a JSON list"},
		{"a.gnb", "1\n\"caf\xe9\"", "line 2 is not UTF-8"},
		{"a.gnb", "1\x00", "line 1 holds a NUL byte"},
		{"a.py", "print(1)", "must end in .ipynb, .gnb or .go"},
	} {
		_, err := Parse(tt.name, []byte(tt.text))
		if err == nil || !strings.HasPrefix(err.Error(), tt.name+": ") || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("%q: got %v, want %q", tt.text, err, tt.want)
		}
	}
}

func TestEveryTruncationIsNamed(t *testing.T) {
	text := strings.TrimSpace(saved(t))
	for n := 1; n < len(text); n++ {
		if _, err := Parse("a.ipynb", []byte(text[:n])); err == nil || !strings.Contains(err.Error(), "cut short") {
			t.Fatalf("cut at %d: %v", n, err)
		}
	}
}

func TestAnyTextSurvivesSaving(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	alphabet := []rune("a\n\r\f\x00\x1c\u0085\u2028\"\\<é😀")
	for range 300 {
		var text string
		for range random.IntN(12) {
			text += string(alphabet[random.IntN(len(alphabet))])
		}
		nb := &Notebook{
			Cells: []*Cell{{Type: Code, Source: text, Outputs: []*Output{{Type: Stream, Name: "stdout", Text: text}}}},
		}
		if c := mustParse(t, "a.ipynb", mustJSON(t, nb)).Cells[0]; c.Source != text || c.Outputs[0].Text != text {
			t.Fatalf("%q came back as %q and %q", text, c.Source, c.Outputs[0].Text)
		}
	}
}

func BenchmarkReadAndWrite(b *testing.B) {
	nb := mustParse(b, "a.ipynb", saved(b))
	for range 10 {
		nb.Cells = append(nb.Cells, nb.Cells...)
	}
	text := mustJSON(b, nb)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		mustJSON(b, mustParse(b, "a.ipynb", text))
	}
}
