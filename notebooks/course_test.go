package notebooks

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

func TestAllIsOfferedAndNoSolution(t *testing.T) {
	for _, pattern := range []string{"[a-z]*.ipynb", "[a-z]*/*.ipynb", "[a-z]*/*.gnb"} {
		names, _ := fs.Glob(os.DirFS("."), pattern)
		for _, name := range names {
			data, err := Read(name)
			if err != nil {
				t.Fatal(err)
			}
			hasTitle := func(item Item) bool { return item.Path == name && item.Title != path.Base(name) }
			if !slices.ContainsFunc(List(), hasTitle) {
				t.Errorf("%s is not listed with a title", name)
			}
			text := string(data)
			if strings.Contains(text, "BEGIN SOLUTION") || strings.Contains(text, "BEGIN HIDDEN TESTS") {
				t.Errorf("%s is handed out as a master", name)
			}
		}
	}
}

func TestOnlyTheCourseIsEmbedded(t *testing.T) {
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		listed := slices.ContainsFunc(List(), func(item Item) bool { return item.Path == name })
		if strings.Contains("/"+name, "/.") && name != "." || !entry.IsDir() && !listed {
			t.Errorf("%s is embedded", name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
