package notebook

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// standard decodes data with encoding/json.
func standard(data []byte) (v any, err error) {
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	err = d.Decode(&v)
	return v, err
}

func TestDecodeAgreesWithEncodingJSON(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	words := []string{
		"[", "[", "]", "]", ",", ",", `{"a":`, `,"a":`, `,"\n":`, "}", `"a\n"`, `"a\n",`, `"é",`, `""`, `"\ud800\/"`,
		"1e400", "null", "true", "false", " ",
	}
	valid := 0
	for range 100_000 {
		var data []byte
		for range 1 + random.IntN(8) {
			data = append(data, words[random.IntN(len(words))]...)
		}
		v, err := decode(data)
		if json.Valid(data) != (err == nil) {
			t.Fatalf("%s: %v", data, err)
		} else if err != nil {
			continue
		}
		valid++
		again, _ := json.Marshal(v)
		got, _ := standard(again)
		if want, _ := standard(data); !reflect.DeepEqual(got, want) {
			t.Fatalf("%s came back as %s", data, again)
		}
	}
	if valid < 1000 {
		t.Errorf("only %d texts were JSON", valid)
	}
}

func TestLinesAreSavedAsByPython(t *testing.T) {
	want := []string{
		"a\r\n", "\r", "b\v", "\f", "\x1c", "\x1d", "\x1e", "\u0085", "\u2028", "é\u2029", "\n", "\x1f\tend",
	}
	for i := range want {
		for _, lines := range [][]string{want[i:], {"one\n", want[i]}} {
			if got := slices.Collect(linesOf(strings.Join(lines, ""))); !slices.Equal(got, lines) {
				t.Errorf("got %q, want %q", got, lines)
			}
		}
	}
	// Jupyter does not escape the separators of lines and paragraphs.
	text := mustJSON(t, &Notebook{Cells: []*Cell{{Type: Raw, Source: "a\u2028b"}}})
	if !strings.Contains(text, "\"a\u2028\",\n") {
		t.Errorf("got:\n%s", text)
	}
}
