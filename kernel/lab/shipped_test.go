package lab

import (
	"flag"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/gophernb/gophernb/stdlib/display"
)

var slow = flag.Bool("slow", false, "also grade the solutions that are marked as slow")

// A sample is an entry of a file in testdata/solutions, whose README describes the format.
type sample struct {
	name, marks, says, script string
	isSlow                    bool
}

// samplesOf skips the test if the whole lab is marked as slow.
func samplesOf(t *testing.T, m *Master) (samples []sample) {
	archive, err := txtar.ParseFile(filepath.Join("testdata", "solutions", m.Name+".txtar"))
	if err != nil {
		t.Fatalf("each lab needs solutions to be tested with: %v", err)
	}
	if strings.TrimSpace(string(archive.Comment)) == "slow" && !*slow {
		t.Skip("needs -slow")
	}
	scripts := map[string]string{"master": string(must(m.notebook.WithoutOutputs().ScriptText(nil)))}
	for _, file := range archive.Files {
		header, script, _ := strings.Cut(unixLines(string(file.Data)), "\n\n")
		s, base := sample{name: file.Name}, ""
		var edits [][2]string
		last := ""
		for line := range strings.Lines(header) {
			word, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
			switch {
			case word == "marks":
				s.marks = rest
			case word == "says":
				s.says = rest
			case word == "slow":
				s.isSlow = true
			case word == "like" && scripts[rest] != "":
				base = scripts[rest]
			case word == "-" && last != "-":
				edits = append(edits, [2]string{rest, ""})
			case word == "-":
				edits[len(edits)-1][0] += " " + rest
			case word == "+" && last == "-":
				edits[len(edits)-1][1] = rest
			case word == "+" && last == "+":
				edits[len(edits)-1][1] += "\n" + rest
			default:
				t.Fatalf("%s: cannot understand %q", s.name, line)
			}
			last = word
		}
		if base == "" && strings.TrimSpace(script) == "" {
			base = scripts["master"]
		}
		s.script = replaceLoosely(t, base+"\n// %%\n"+script, edits)
		scripts[s.name] = s.script
		samples = append(samples, s)
	}
	return samples
}

// replaceLoosely replaces the first occurrence of each text, whatever its white space.
func replaceLoosely(t *testing.T, text string, edits [][2]string) string {
	for _, edit := range edits {
		pattern := strings.Join(strings.Fields(regexp.QuoteMeta(edit[0])), `\s+`)
		at := regexp.MustCompile(pattern).FindStringIndex(text)
		if at == nil {
			t.Fatalf("there is no %q to replace", edit[0])
		}
		text = text[:at[0]] + edit[1] + text[at[1]:]
	}
	return text
}

func TestShippedLabs(t *testing.T) {
	for _, path := range must(filepath.Glob("../../notebooks/labs/*.ipynb")) {
		t.Run(stem(filepath.Base(path)), func(t *testing.T) {
			t.Parallel()
			m := must(Load(path))
			samples := samplesOf(t, m)
			if err := m.Verify(t.Context()); err != nil {
				t.Fatal(err)
			}
			untouched := must(m.Grade(t.Context(), inMemory("", "lab.ipynb", must(must(m.Assign(t.Context())).JSON()))))
			expect(t, untouched, strings.Repeat("-", len(m.Tests)), "")
			for _, s := range samples {
				t.Run(s.name, func(t *testing.T) {
					if s.isSlow && !*slow {
						t.Skip("needs -slow")
					}
					r := gradeScript(t, m, s.script)
					expect(t, r, s.marks, s.says)
					checkPictures(t, r)
				})
			}
		})
	}
}

// checkPictures checks that failures are drawn with the student's own line numbers, and without the tests' source.
func checkPictures(t *testing.T, r Result) {
	for _, o := range r.Card {
		picture := o.Figure[display.SVG]
		if strings.Contains(picture, "together(") || strings.Contains(picture, programName+":") {
			t.Errorf("%s has the picture %s", o.Name, picture)
		}
	}
}
