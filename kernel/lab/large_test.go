package lab

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestMasterWithTooMuchCodeIsToldSo(t *testing.T) {
	path := filepath.Join(t.TempDir(), "master.gnb")
	text := "func f() {\n// BEGIN SOLUTION\n// END SOLUTION\n}\n// %%\nTest(\"t\", 1, f)\n// %%\nconst c = 1 // " +
		strings.Repeat("x", maxCode)
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	if err := must(Load(path)).Verify(t.Context()); err == nil || !strings.Contains(err.Error(), "1 MiB") {
		t.Errorf("got %v", err)
	}
}
