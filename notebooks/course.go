// Package notebooks holds the course, so that the program can hand it out.
package notebooks

import (
	"embed"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/gophernb/gophernb/kernel/lab"
	"github.com/gophernb/gophernb/kernel/notebook"
)

// The patterns leave out the hidden files that editors put beside a notebook, and Jupyter's Untitled.ipynb.
//
//go:embed [a-z]*.ipynb labs/[a-z]*.ipynb scripts/[a-z]*.gnb
var files embed.FS

// order is how the lessons follow each other. The others come after them, by name.
var order = []string{
	"tour", "races-and-deadlocks", "channels", "sjf-scheduler", "parallel-loops", "tasks", "parallel-sorting",
	"linear-algebra", "caches", "pipelines", "gpu-model", "gpu",
	"ring-election", "async-election", "clocks", "snapshots", "mutual-exclusion", "failure-detectors",
	"model-checking", "rpc", "collectives", "commit", "quorums", "gossip",
	"consensus", "raft", "paxos", "hashicorp-raft", "write-up",
}

// An Item is a lesson, a lab or a script.
type Item struct {
	// Path is the name for [Read], such as "tour.ipynb" or "scripts/sjf.gnb".
	Path string `json:"path"`
	// Title is the first heading.
	Title string `json:"title"`
}

// List returns the course in its order.
func List() []Item { return slices.Clone(list()) }

var list = sync.OnceValue(func() (items []Item) {
	_ = fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, _ error) error { // An embedded walk cannot fail.
		if data, err := files.ReadFile(name); err == nil {
			if nb, err := notebook.Parse(name, data); err == nil {
				items = append(items, Item{name, strings.Clone(title(nb))}) // The clone lets the notebook be freed.
			}
		}
		return nil
	})
	rank := func(item Item) int {
		if i := slices.Index(order, strings.TrimSuffix(item.Path, ".ipynb")); i >= 0 {
			return i
		}
		return len(order)
	}
	slices.SortStableFunc(items, func(a, b Item) int { return rank(a) - rank(b) })
	return items
})

// Read returns a file of the course as a student gets it: a lab is its hand-out, without solutions or hidden tests.
func Read(name string) ([]byte, error) {
	data, err := files.ReadFile(name)
	if err != nil || !strings.HasPrefix(name, "labs/") {
		return data, err
	}
	master, err := lab.Parse(name, data)
	if err != nil {
		return nil, err
	}
	handout, err := master.Handout()
	if err != nil {
		return nil, err
	}
	return handout.JSON()
}

func title(nb *notebook.Notebook) string {
	for _, c := range nb.Cells {
		if heading, ok := strings.CutPrefix(c.Source, "# "); ok && c.Type == notebook.Markdown {
			heading, _, _ = strings.Cut(heading, "\n")
			return strings.TrimSpace(heading)
		}
	}
	return path.Base(nb.Path)
}
