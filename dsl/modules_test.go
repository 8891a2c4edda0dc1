package dsl

import (
	"flag"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

var download = flag.Bool("download", false, "also run the tests that download large modules")

// moduleWithPrograms unpacks testdata/modules.txtar, and downloads the modules that its programs need.
func moduleWithPrograms(t testing.TB) (dir string, archive *txtar.Archive) {
	archive, err := txtar.ParseFile("testdata/modules.txtar")
	if err != nil {
		t.Fatal(err)
	}
	dir = unpack(t, archive)
	cmd := exec.Command("go", "list", "-mod=mod", "-deps", "./...")
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return dir, archive
}

func TestPopularModulesGiveGosResults(t *testing.T) {
	if !*download {
		t.Skip("it needs a download; give -download")
	}
	dir, archive := moduleWithPrograms(t)
	for _, file := range archive.Files {
		name, isProgram := strings.CutSuffix(file.Name, "/main.go")
		if !isProgram {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cmd := goRun(file.Name)
			cmd.Dir = dir
			want, err := cmd.CombinedOutput()
			if err != nil {
				t.Fatalf("%v\n%s", err, want)
			}
			if got, err := runInProcess(t, automatic, dir, file.Name); err != nil || got != string(want) {
				t.Errorf("%v\n%s", err, firstDifference(got, string(want)))
			}
		})
	}
}

// BenchmarkModules compares the hot code of modules with the same program compiled by Go.
func BenchmarkModules(b *testing.B) {
	needCompiler(b)
	dir, archive := moduleWithPrograms(b)
	var programs []txtar.File
	for _, file := range archive.Files {
		if name, ok := strings.CutPrefix(file.Name, "speed/"); ok {
			programs = append(programs, txtar.File{Name: name, Data: file.Data})
		}
	}
	b.Chdir(dir)
	compareSet(b, programs, automatic, 20_000, 1000, goRun)
}
