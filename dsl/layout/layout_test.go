package layout

import (
	"go/build"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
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

func TestSourceOfThisGoDeclaresThePrivateNames(t *testing.T) {
	for name := range privateNames {
		pkgPath := name[:strings.LastIndex(name, ".")]
		pkg, err := build.Import(pkgPath, "", 0)
		if err != nil {
			t.Fatal(err)
		}
		if err := CheckSource(pkgPath, pkg.Dir, pkg.GoFiles); err != nil {
			t.Error(err)
		}
	}
}

func TestChangedPrivateNameIsReported(t *testing.T) {
	dir := t.TempDir()
	source := "package maps\n\nfunc clone(m any, deep bool) any\n"
	if err := os.WriteFile(filepath.Join(dir, "maps.go"), []byte(source), 0o644); err != nil {
		t.Fatal(err)
	}
	err := CheckSource("maps", dir, []string{"maps.go"})
	if err == nil || !strings.Contains(err.Error(), "maps.clone") {
		t.Errorf("got %v", err)
	}
}

func TestParseStack(t *testing.T) {
	got := parseStack(`goroutine 7 [chan receive, 2 minutes]:
main.(*T).wait(0xc000012345, {0x1, 0x2})
	C:/my src/main.go:12 +0x1d
...30 frames elided...
main.f[...](...)
	f3:5
created by main.main in goroutine 1
	/src/main.go:5 +0x25`)
	frames := []Frame{{"main.(*T).wait", "C:/my src/main.go"}, {"main.f[...]", "f3"}}
	want := Stack{ID: 7, Wait: OnChannel, Frames: frames, IsCut: true, Creator: "main.main", Parent: 1}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestIsBeingRead(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	defer w.Close()
	if IsBeingRead(r) {
		t.Error("a new pipe is being read")
	}
	go func() { _, _ = r.Read(make([]byte, 1)) }()
	for !IsBeingRead(r) {
		runtime.Gosched()
	}
}

func BenchmarkProbeStacks(b *testing.B) {
	for b.Loop() {
		probeStacks()
	}
}
