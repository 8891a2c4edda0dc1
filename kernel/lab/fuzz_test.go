package lab

import (
	"strings"
	"testing"

	"github.com/gophernb/gophernb/kernel/notebook"
)

// No line between two markers reaches the hand-out, nor any marker, and all other lines do.
func FuzzMarkers(f *testing.F) {
	f.Add("func f() int {\n\t// BEGIN SOLUTION\n\treturn 1\n\t// END SOLUTION\n}\n/* begin hidden tests */\nx\n"+
		"### END HIDDEN_TESTS", true)
	f.Add("Why?\n=== BEGIN MARK SCHEME ===\r\nSo.\n=== END MARK SCHEME ===", false)
	f.Fuzz(func(t *testing.T, source string, isCode bool) {
		blocks, err := findBlocks(source)
		if err != nil {
			return
		}
		kept := func(text string) (lines string) {
			inside := false
			for line := range strings.Lines(text) {
				line = strings.TrimSpace(line)
				isStub := line == codeStub || line == textStub || line == `panic("not written yet")`
				if markerLine().MatchString(line) {
					inside = !inside
				} else if !inside && line != "" && !isStub {
					lines += line + "\n"
				}
			}
			return lines
		}
		handout := strip(source, blocks, isCode)
		if left, err := findBlocks(handout); left != nil || err != nil || kept(handout) != kept(source) {
			t.Errorf("%q became %q: %v", source, handout, err)
		}
	})
}

// No rule gives a limit that is not positive, and only the word for it lifts the confinement.
func FuzzRules(f *testing.F) {
	f.Add("// lab: steps 1_000\n//lab: allow encoding/json, election.L*\n// lab: no globals\n// lab: memory 64\n" +
		"// lab: forbid sort")
	f.Fuzz(func(t *testing.T, source string) {
		r, err := readRules([]page{{Type: notebook.Code, Source: source}})
		if err == nil && (min(r.Steps, r.memory, r.seconds) < 1 || r.Open && !strings.Contains(source, "unconfined")) {
			t.Errorf("%q gives %+v", source, r)
		}
	})
}
