package param_test

import (
	"reflect"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/gophernb/gophernb/stdlib/param"
)

// A value that has been read comes back from its text. The origin of a page and the points of a grid rely on that.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"1e3", "-0x_40", "1.5s", `"a,b"`, "8, 16", `["x",1]`, `{"A":1}`, "[[1],[2]]", "true",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, zero := range []any{
			0, uint8(0), float32(0), false, "", time.Second,
			[]int{}, []string{}, []float64{}, [][]int{}, []time.Duration{}, map[string]int{}, struct{ A int }{},
		} {
			v, err := param.Parse(reflect.TypeOf(zero), text)
			if err != nil {
				continue
			}
			written, err := param.Format(v)
			back, backErr := param.Parse(v.Type(), written)
			again, _ := param.Format(back)
			if err != nil || backErr != nil || again != written && utf8.ValidString(text) {
				t.Errorf("the %T %q is written %s, and comes back as %s: %v, %v",
					zero, text, written, again, err, backErr)
			}
		}
	})
}
