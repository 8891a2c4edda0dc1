package toolchain

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAnErrorOfflineNamesItsCause(t *testing.T) {
	t.Setenv("GOPROXY", "off")
	dir := t.TempDir()
	const sum = " h1:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=\n"
	for name, text := range map[string]string{
		"go.mod": "module m\ngo 1.26\nrequire example.com/absent v1.0.0\n",
		"go.sum": "example.com/absent v1.0.0" + sum + "example.com/absent v1.0.0/go.mod" + sum,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	_, err := Go(t.Context(), dir, "list", "example.com/absent")
	if err == nil || !strings.Contains(err.Error(), "GOPROXY=off") || strings.Contains(err.Error(), "downloading") {
		t.Error(err)
	}
}
