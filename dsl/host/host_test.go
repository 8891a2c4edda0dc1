package host

import (
	"os/exec"
	regexp "regexp"
	strings "strings"
	"testing"

	"github.com/gophernb/gophernb/dsl/effects"
)

func TestLibraryIsUpToDate(t *testing.T) {
	if out, err := exec.Command("go", "run", "./gen", "-check").CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, out)
	}
}

func TestEveryLinkedNameIsClassified(t *testing.T) {
	for _, path := range Paths() {
		if system[path] != nil { // Most of these names are not in the table, and so have every effect.
			continue
		}
		for name := range tableOf(path)() {
			if effects.Of(path+"."+name) == effects.Any {
				t.Errorf("%s.%s is not in the table of effects: run go generate ./dsl/host", path, name)
			}
		}
	}
}

// The language reaches the library through package hosting. Only the generated tables and the prelude name its parts.
func TestTheLanguageImportsNoSimulator(t *testing.T) {
	const format = `{{range .Imports}}{{$.ImportPath}} {{.}}{{"\n"}}{{end}}`
	out, err := exec.Command("go", "list", "-f", format, "../...").Output()
	if err != nil {
		t.Fatal(err)
	}
	exempt := regexp.MustCompile(`/dsl/(host|prelude)[ /]|/stdlib/(display|interrupt|param)\b`)
	for line := range strings.Lines(string(out)) {
		if strings.Contains(line, "gophernb/stdlib/") && !exempt.MatchString(line) {
			t.Errorf("the first package imports the second: %s", line)
		}
	}
}
