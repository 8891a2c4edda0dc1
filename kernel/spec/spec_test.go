package spec

import (
	"encoding/json"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func readSpec(t *testing.T, dir string) (spec kernelspec) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(dir, "kernel.json"))
	if err == nil {
		err = json.Unmarshal(text, &spec)
	}
	if err != nil {
		t.Fatal(err)
	}
	return spec
}

func TestWriteAndUninstall(t *testing.T) {
	t.Chdir(t.TempDir())
	dir, err := folder("a prefix")
	if err != nil || !filepath.IsAbs(dir) ||
		!strings.HasSuffix(filepath.ToSlash(dir), "/a prefix/share/jupyter/kernels/gophernb") {
		t.Fatal(dir, err)
	}
	if err := write(dir, "/opt/my tools/gophernb", "/opt/$go/bin/go"); err != nil {
		t.Fatal(err)
	}
	spec := readSpec(t, dir)
	if !slices.Equal(spec.Argv, []string{"/opt/my tools/gophernb", "kernel", "{connection_file}"}) ||
		spec.Env[goVariable] != "/opt/$$go/bin/go" {
		t.Errorf("got %+v", spec)
	}
	logo, _ := os.Open(filepath.Join(dir, "logo-64x64.png"))
	if c, err := png.DecodeConfig(logo); err != nil || c.Width != 64 {
		t.Error(c, err)
	}
	_ = logo.Close()
	if err := Uninstall("a prefix", io.Discard); err != nil {
		t.Error(err)
	}
	if err := Uninstall("a prefix", io.Discard); err == nil || !strings.Contains(err.Error(), "no kernel") {
		t.Errorf("the second time: %v", err)
	}
}

func TestTemporaryProgramIsCopied(t *testing.T) {
	for _, place := range []string{"go-build123/b001/exe", "cache/ab/" + strings.Repeat("ab", 32) + "-d"} {
		build, dir := filepath.Join(t.TempDir(), place), t.TempDir()
		program := filepath.Join(build, "gophernb")
		_ = os.MkdirAll(build, 0o755)
		_ = os.WriteFile(program, []byte("code"), 0o755)
		if err := write(dir, program, ""); err != nil {
			t.Fatal(err)
		}
		_ = os.RemoveAll(build)
		if code, err := os.ReadFile(readSpec(t, dir).Argv[0]); string(code) != "code" {
			t.Errorf("%s: %q, %v", place, code, err)
		}
	}
}

func TestUserFolder(t *testing.T) {
	data := t.TempDir()
	t.Setenv("JUPYTER_DATA_DIR", data)
	if dir, err := folder(""); dir != filepath.Join(data, "kernels", "gophernb") {
		t.Error(dir, err)
	}
}
