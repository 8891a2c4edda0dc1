package server

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"html/template"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/gophernb/gophernb/internal/npm"
	"github.com/gophernb/gophernb/kernel/export"
)

const (
	// libraryPatience is how long a notebook's page waits for the first fetch before it does without libraries.
	libraryPatience = 15 * time.Second
	modulePrefix    = "npm-"
)

// pageLibraries are the same for every server of a process.
var pageLibraries = &libraries{firstTry: make(chan struct{})}

// libraries holds the files that the notebook page has from package npm.
type libraries struct {
	firstTry chan struct{} // is closed when the first attempt to get the files has ended

	mu      sync.Mutex
	files   map[string][]byte // by their names under /static, or nil
	loading bool
	failure error // of the last attempt
}

// load starts to get the files, unless they are there or on their way. It returns firstTry.
func (l *libraries) load() <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.files != nil || l.loading {
		return l.firstTry
	}
	l.loading = true
	go func() {
		files, err := getLibraries()
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.failure == nil {
			close(l.firstTry)
		}
		l.files, l.failure, l.loading = files, err, false
	}()
	return l.firstTry
}

func moduleName(module npm.File) string { return modulePrefix + module.Stem() + ".js" }

func getLibraries() (map[string][]byte, error) {
	contents, err := npm.Get(context.Background(), slices.Concat(npm.Modules, export.FormulaFiles())...)
	if err != nil {
		return nil, err
	}
	script, style := export.FormulaCode(contents)
	files := map[string][]byte{"formulas.js": []byte(script), "formulas.css": []byte(style)}
	for _, module := range npm.Modules {
		files[moduleName(module)] = contents[module]
	}
	return files, nil
}

// file returns nil if there is no such file, or not yet.
func (l *libraries) file(name string) []byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.files[name]
}

// describe gives notebook.html its import map and the reason why libraries are missing, if they are.
// It also lets that map through the page's policy.
func (l *libraries) describe(header http.Header, data object) {
	l.mu.Lock()
	defer l.mu.Unlock()
	imports := map[string]string{"/static/libraries.js": "/static/plain.js"}
	switch {
	case l.files != nil:
		clear(imports)
		for _, module := range npm.Modules {
			imports[module.Package] = "/static/" + moduleName(module)
		}
		data["Modules"] = imports
	case l.failure != nil:
		data["Missing"] = l.failure.Error()
	default:
		data["Missing"] = "npm is still fetching them"
	}
	importMap, _ := json.Marshal(object{"imports": imports}, json.Deterministic(true)) // It has only strings.
	// The whole element is given, since the policy has the hash of its exact text.
	data["ImportMap"] = template.HTML(`<script type="importmap">` + string(importMap) + "</script>")
	sum := sha256.Sum256(importMap)
	scripts := "script-src 'self' 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	header.Set("Content-Security-Policy", strings.Replace(pagePolicy, "script-src 'self'", scripts, 1))
}
