package layout

import (
	"reflect"
	"testing"
)

func TestCheck(t *testing.T) {
	if err := Check(); err != nil {
		t.Fatal(err)
	}
}

func TestEmbeddedAndNamedFieldsDiffer(t *testing.T) {
	field := reflect.StructField{Name: "Kind", Type: reflect.TypeFor[reflect.Kind](), Tag: `json:"k"`}
	named := StructOf([]reflect.StructField{field})
	field.Anonymous = true
	embedded := StructOf([]reflect.StructField{field})
	if named.Field(0).Anonymous || !embedded.Field(0).Anonymous || embedded.Field(0).Tag != field.Tag {
		t.Errorf("got fields %+v and %+v", named.Field(0), embedded.Field(0))
	}
	if want := `struct { reflect.Kind "json:\"k\"" }`; embedded.String() != want {
		t.Errorf("got %s, want %s", embedded, want)
	}
}
