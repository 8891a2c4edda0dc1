package cell

import (
	"go/token"
	"strings"
	"testing"
)

func FuzzParse(f *testing.F) {
	f.Add("import \"fmt\"\nx := 1\nfunc f() {}\nfmt.Println(x);")
	f.Add("package main\n//go:embed x\nfunc main() {}}")
	f.Add("!awk '/^[0-9]+-/{n=$2} /^Rss/{if($2>9)print n,$2}' " +
		"/proc/$A/$B $C $D $E $F $G $H $I $J $K $L; P=$(awk '/P/{print $2}')")
	f.Add(strings.Repeat("x := )\n", 20))
	f.Fuzz(func(t *testing.T, text string) {
		c, errs := NewFiles(token.NewFileSet()).Parse(Source{Name: "In[1]", Text: text})
		for _, e := range errs {
			if e.Cell != "In[1]" || e.Line < 1 || e.Line > strings.Count(text, "\n")+1 {
				t.Errorf("%v is outside the cell", e)
			}
		}
		if len(errs) == 0 && c.Body == nil && split(text).hasStatements {
			t.Error("the statements are lost")
		}
	})
}
