package grid

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"

	"github.com/gophernb/gophernb/stdlib/param"
)

// An axis is the same when its values are written out, and none of them leads a file into another folder.
func FuzzAxis(f *testing.F) {
	const everyInt = "-9223372036854775808..9223372036854775807"
	for _, seed := range []string{"1..3, 8,x", `[[1,2],"../a"]`, everyInt, "., .", " [1,2", " "} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		all, err := points([]param.Setting{{Name: "n", Value: text}})
		if err != nil {
			return
		}
		var written []string
		for _, p := range all {
			written = append(written, p[0].Value)
			if name := p.fill("{n}"); strings.ContainsAny(name, `/\`) || strings.Contains(name, "..") {
				t.Errorf("%q gives the name %q", text, name)
			}
		}
		list := strings.Join(written, ",")
		if strings.HasPrefix(strings.TrimSpace(text), "[") {
			list = "[" + list + "]"
		}
		again, err := values(param.Setting{Name: "n", Value: list})
		if err != nil || len(all) > maxPoints || !slices.Equal(again, written) {
			t.Errorf("%q is %q, and %q is %q: %v", text, written, list, again, err)
		}
	})
}

// Whatever the points print, the table is CSV with a row for each.
func FuzzMergedTable(f *testing.F) {
	f.Add("a,b\n1,-2.5", "a,b\n\"=x\n\",3")
	f.Fuzz(func(t *testing.T, first, second string) {
		table := mergedTable([]point{{{Name: "n", Value: "1"}}, {{Name: "n", Value: "2"}}}, []string{first, second})
		rows, err := csv.NewReader(strings.NewReader(table)).ReadAll()
		if err != nil || len(rows) < 3 || rows[1][0] != "1" || rows[len(rows)-1][0] != "2" {
			t.Errorf("the table is %q: %v", table, err)
		}
	})
}
