package npm

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func needNpm(t *testing.T) {
	if _, err := exec.LookPath("npm"); err != nil {
		t.Skip(err)
	}
}

func emptyCache(t *testing.T) {
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "LocalAppData"} {
		t.Setenv(name, t.TempDir())
	}
}

func TestManifestHasAllThatModulesImport(t *testing.T) {
	needNpm(t)
	contents, err := Get(t.Context(), All()...)
	if err != nil && strings.HasPrefix(err.Error(), "npm pack") {
		t.Skip(err) // There is no network.
	} else if err != nil {
		t.Fatal(err)
	}
	imports := regexp.MustCompile(`(?m)^(?:import|export) .* from ['"](.*)['"];?$`)
	for _, f := range Modules {
		for _, match := range imports.FindAllStringSubmatch(string(contents[f]), -1) {
			if !slices.ContainsFunc(Modules, func(other File) bool { return other.Package == match[1] }) {
				t.Errorf("%s imports %s, which is not in the manifest", f.Package, match[1])
			}
		}
	}
}

// startRegistry serves the package @made/up, and points npm's configuration at it.
func startRegistry(t *testing.T, script string) {
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	entries := tar.NewWriter(zipped)
	content := fstest.MapFS{
		"package/package.json": {Data: []byte(`{"name": "@made/up", "version": "1.0.0"}`)},
		"package/dist/a.js":    {Data: []byte(script)},
	}
	if err := errors.Join(entries.AddFS(content), entries.Close(), zipped.Close()); err != nil {
		t.Fatal(err)
	}
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/up.tgz" {
			_, _ = w.Write(archive.Bytes())
			return
		}
		fmt.Fprintf(w, `{"name": "@made/up", "versions": {"1.0.0":
			{"name": "@made/up", "version": "1.0.0", "dist": {"tarball": "http://%s/up.tgz"}}}}`, r.Host)
	}))
	t.Cleanup(registry.Close)
	t.Setenv("npm_config_registry", registry.URL)
	t.Setenv("npm_config_noproxy", "127.0.0.1")
	t.Setenv("npm_config_cache", t.TempDir())
}

func TestFetchChecksAndCaches(t *testing.T) {
	needNpm(t)
	emptyCache(t)
	startRegistry(t, "pinned")
	pinned := File{"@made/up", "1.0.0", "dist/a.js", hash([]byte("pinned"))}
	other := File{"@made/up", "1.0.0", "dist/a.js", hash([]byte("other"))}
	if _, err := Get(t.Context(), other); err == nil || !strings.Contains(err.Error(), "has the hash "+pinned.Hash) {
		t.Errorf("a file with another hash gave %v", err)
	}
	if pinned.Local() != nil {
		t.Error("a file that was refused is in the cache")
	}
	if got, err := Get(t.Context(), pinned); err != nil || string(got[pinned]) != "pinned" {
		t.Fatalf("got %q, %v", got, err)
	}
	t.Setenv("PATH", t.TempDir())
	if got, err := Get(t.Context(), pinned); err != nil || string(got[pinned]) != "pinned" {
		t.Errorf("from the cache, got %q, %v", got, err)
	}
}

func TestDamagedCacheAndNoNpm(t *testing.T) {
	emptyCache(t)
	t.Setenv("PATH", t.TempDir())
	if err := ECharts.keep([]byte("half a script")); err != nil {
		t.Fatal(err)
	}
	if got, err := Get(t.Context(), ECharts); got != nil || !errors.Is(err, exec.ErrNotFound) {
		t.Errorf("got %q, %v", got, err)
	}
}
