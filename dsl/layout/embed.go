package layout

import (
	"cmp"
	"embed"
	"path"
	"reflect"
	"slices"
	"strings"
	"unsafe"
)

// An embeddedFile is an entry of an [embed.FS]. The name of a folder ends in a slash.
type embeddedFile struct {
	name, data string
	_          [16]byte // a hash, which nothing reads
}

// EmbeddedFS returns what the compiler makes of a go:embed directive, for files with the given names and contents.
func EmbeddedFS(contents map[string]string) embed.FS {
	var files []embeddedFile
	for name, data := range contents {
		files = append(files, embeddedFile{name: name, data: data})
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			files = append(files, embeddedFile{name: dir + "/"})
		}
	}
	slices.SortFunc(files, func(a, b embeddedFile) int {
		x, y := strings.TrimSuffix(a.name, "/"), strings.TrimSuffix(b.name, "/")
		return cmp.Or(strings.Compare(path.Dir(x), path.Dir(y)), strings.Compare(path.Base(x), path.Base(y)))
	})
	list := new(slices.Compact(files))
	return *(*embed.FS)(unsafe.Pointer(&list))
}

func probeEmbeddedFiles() bool {
	t := reflect.TypeFor[embed.FS]()
	if t.NumField() != 1 || t.Field(0).Type.String() != "*[]embed.file" {
		return false
	}
	if t.Field(0).Type.Elem().Elem().Size() != unsafe.Sizeof(embeddedFile{}) {
		return false
	}
	data, _ := EmbeddedFS(map[string]string{"a/b": "1", "c": "2"}).ReadFile("a/b")
	return string(data) == "1"
}
