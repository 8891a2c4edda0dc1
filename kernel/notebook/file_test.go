//go:build unix

package notebook

import (
	"os"
	"strings"
	"testing"
)

func check(t *testing.T, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestWriteFollowsLinksAndKeepsPermissions(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.Mkdir("sub", 0o777), os.WriteFile("old", []byte("old"), 0o600), os.Chmod("old", 0o662),
		os.Symlink("../old", "sub/link"), os.Symlink("sub/link", "chain"), os.Symlink("new", "sub/dangling"))
	reader, err := os.Open("old")
	check(t, err, WriteFile("chain", []byte("one")), WriteFile("sub/dangling", []byte("two")),
		CheckWritable("sub/never"))
	defer reader.Close()

	for path, want := range map[string]string{"old": "one", "sub/new": "two"} {
		if got, _ := os.ReadFile(path); string(got) != want {
			t.Errorf("%s holds %q, want %q", path, got, want)
		}
	}
	if info, _ := os.Stat("old"); info.Mode() != 0o662 {
		t.Errorf("mode is %v", info.Mode())
	}
	seen := make([]byte, 3)
	if _, err := reader.Read(seen); string(seen) != "old" {
		t.Errorf("an earlier reader saw %q, %v: the file was written in place", seen, err)
	}
	if entries, _ := os.ReadDir("sub"); len(entries) != 3 {
		t.Errorf("files were left behind: %v", entries)
	}
}

func TestBadTargets(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.Mkdir("dir", 0o777), os.WriteFile("locked", nil, 0o444), os.Symlink("loop", "loop"))
	for path, want := range map[string]string{
		"dir": "it is a folder", "locked": "read-only", "no/a": "folder no does not exist", "loop": "too many levels",
		"locked/a": "not a directory",
	} {
		for _, err := range []error{CheckWritable(path), WriteFile(path, nil)} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %q", path, err, want)
			}
		}
	}
}

func TestOversizedFile(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.WriteFile("big.ipynb", nil, 0o666), os.Truncate("big.ipynb", MaxSize+1))
	if _, err := Read("big.ipynb"); err == nil ||
		err.Error() != "big.ipynb: the file is larger than the limit of 256 MiB" {
		t.Errorf("got %v", err)
	}
}
