package notebook

import (
	"encoding/json"
	"reflect"
	"testing"
	"unicode/utf8"
)

// The decoder takes what encoding/json takes, and makes the same of it.
func FuzzDecode(f *testing.F) {
	f.Add([]byte(`{"a": ["b\n", "\ud800\u00e9", 1e400], "a": [["\n"], {"": null}], "c": true}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		v, err := decode(data)
		if err != nil || !utf8.Valid(data) {
			if err != nil && json.Valid(data) {
				t.Errorf("%q: %v", data, err)
			}
			return
		}
		again, _ := json.Marshal(v)
		got, _ := standard(again)
		if want, err := standard(data); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q came back as %s: %v", data, again, err)
		}
	})
}
