package notebooks

import (
	"io/fs"
	"path"
	"slices"
	"strings"
	"testing"
)

func TestAllIsOfferedAndNoSolution(t *testing.T) {
	for _, pattern := range []string{"*.ipynb", "*/*.ipynb", "*/*.gnb"} {
		names, _ := fs.Glob(files, pattern)
		for _, name := range names {
			data, err := Read(name)
			if err != nil {
				t.Fatal(err)
			}
			if !slices.ContainsFunc(List(), func(item Item) bool { return item.Path == name && item.Title != path.Base(name) }) {
				t.Errorf("%s is not listed with a title", name)
			}
			if text := string(data); strings.Contains(text, "BEGIN SOLUTION") || strings.Contains(text, "BEGIN HIDDEN TESTS") {
				t.Errorf("%s is handed out as a master", name)
			}
		}
	}
}
