package echarts

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

func TestOtherScriptIsRefused(t *testing.T) {
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipped)
	content := fstest.MapFS{"package/dist/" + File: {Data: []byte("other")}}
	if err := errors.Join(files.AddFS(content), files.Close(), zipped.Close()); err != nil {
		t.Fatal(err)
	}
	if script, err := extract(&archive); script != nil || err == nil || !strings.Contains(err.Error(), "has the hash") {
		t.Errorf("got %q, %v", script, err)
	}
}

func TestDamagedCacheAndNoNpm(t *testing.T) {
	for _, name := range []string{"PATH", "HOME", "XDG_CACHE_HOME", "LocalAppData"} {
		t.Setenv(name, t.TempDir())
	}
	if err := write(cacheDir(), []byte("half a script")); err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := Install(t.Context(), dir); !errors.Is(err, exec.ErrNotFound) {
		t.Errorf("got %v", err)
	}
	if _, err := os.Stat(filepath.Join(dir, File)); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a script was installed: %v", err)
	}
}
