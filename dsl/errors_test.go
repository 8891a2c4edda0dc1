package dsl_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/gophernb/gophernb/dsl/cellerr"
)

// Programs such as the grader learn what failed, and where, without reading the text of an error.
func TestErrorsHaveKindsAndPlaces(t *testing.T) {
	d := newDesk(t, "type T struct{}\nfunc fail(message string) {\n\tpanic(message)\n}")
	for _, c := range []struct {
		source string
		kind   cellerr.Kind
		places []string
	}{
		{"absent()\nvar _ fmt.Stringer = T{}", cellerr.Compile, []string{"In[2] 1 1 absent", "In[2] 2 22 .String"}},
		{"\nfail(`x\nIn[9]:9, in forged`)", cellerr.Panic, []string{"In[1] 3 0 ", "In[3] 2 0 "}},
		{"1\n%nothing", cellerr.Usage, []string{"In[4] 2 0 "}},
		{"os.Exit(3)", cellerr.Exit, []string{"In[5] 1 0 "}},
	} {
		_, err := d.try(c.source)
		if err == nil {
			t.Fatalf("%q did not fail", c.source)
		}
		var places []string
		for _, p := range err.Places {
			places = append(places, fmt.Sprint(p.Cell, " ", p.Line, p.Column, " ", p.Missing))
		}
		if err.Kind != c.kind || !slices.Equal(places, c.places) {
			t.Errorf("%q: got a %s at %q, want a %s at %q", c.source, err.Kind, places, c.kind, c.places)
		}
	}
}
