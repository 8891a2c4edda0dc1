package dsl

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

var update = flag.Bool("update", false, "write the output of the sessions in testdata again")

// chance matches what depends on the moment: where a spinning goroutine was, and how many frames fit in a traceback.
var chance = regexp.MustCompile(`(?s)A goroutine was running at.*?go statement\n[^\n]*\n`)

// TestSessions replays transcripts, which must be the same in every tier.
// Each has cells, their output, and any files that they need.
func TestSessions(t *testing.T) {
	files, _ := filepath.Glob("testdata/sessions/*.txtar")
	if len(files) == 0 {
		t.Fatal("no sessions")
	}
	for _, file := range files {
		for _, m := range []mode{interpreted, warm, compiled, midLoop, automatic} {
			t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar")+"/"+m.name, func(t *testing.T) {
				if *update && m.name != interpreted.name {
					return
				}
				t.Parallel()
				replay(t, file, m)
			})
		}
	}
}

// unpack writes the files of an archive to a new folder.
func unpack(t testing.TB, archive *txtar.Archive) string {
	dir := t.TempDir()
	files, err := txtar.FS(archive)
	if err == nil {
		err = os.CopyFS(dir, files)
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func replay(t *testing.T, file string, m mode) {
	archive, err := txtar.ParseFile(file)
	if err != nil {
		t.Fatal(err)
	}
	dir := unpack(t, archive)
	got, err := runInProcess(t, m, dir, "cells")
	got = chance.ReplaceAllString(strings.ReplaceAll(got, dir, "$DIR"), "A goroutine was running\n")
	want := &archive.Files[len(archive.Files)-1].Data
	if *update {
		*want = []byte(got)
		if err := os.WriteFile(file, txtar.Format(archive), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if err != nil || got != string(*want) {
		t.Errorf("%v\n%s", err, firstDifference(got, string(*want)))
	}
}

func firstDifference(got, want string) string {
	i := 0
	for i < len(got) && i < len(want) && got[i] == want[i] {
		i++
	}
	start := strings.LastIndex(got[:max(0, i-200)], "\n") + 1
	return "got:\n" + got[start:min(len(got), i+600)] + "\nwant:\n" + want[start:min(len(want), i+600)]
}
