package textfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a")
	for _, data := range []string{"é1", "\ufeffé1", "\xff\xfe\xe9\x001\x00"} {
		_ = os.WriteFile(path, []byte(data), 0o666)
		if text, err := Read(path); text != "é1" {
			t.Errorf("%q is read as %q: %v", data, text, err)
		}
	}
	_ = os.Truncate(path, MaxSize+1)
	if _, err := Read(path); err == nil || !strings.Contains(err.Error(), "limit of 64 MiB") {
		t.Error(err)
	}
}
