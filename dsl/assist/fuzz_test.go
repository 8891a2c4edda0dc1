package assist

import (
	"go/token"
	"testing"

	"github.com/gophernb/gophernb/dsl/cell"
	"github.com/gophernb/gophernb/dsl/magic"
)

// A prompt runs no cell that does not parse, and calls none invalid that does.
func FuzzIsComplete(f *testing.F) {
	for _, seed := range []string{"for i := range 3 {\n", "x := `a\n", "f(1,\n2) /* c", "%time x +\n1", "a := b)"} {
		f.Add(seed)
	}
	magics := magic.Set{{Name: "%time", TakesGo: true}, {Name: "%%time", TakesGo: true}}
	f.Fuzz(func(t *testing.T, source string) {
		status, _ := IsComplete(source, magics)
		code, _ := magics.Code(source, -1)
		_, errs := cell.NewFiles(token.NewFileSet()).Parse(cell.Source{Text: code})
		if status == "complete" && errs != nil || status == "invalid" && errs == nil {
			t.Errorf("%q is %s, and has the errors %v", source, status, errs)
		}
	})
}
