package lab

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"debug/elf"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/gophernb/gophernb/dsl/bundle"
)

// Gradescope returns the results.json for one student's files. Of several, the best counts.
// Hidden tests show once the grades are published.
func (m *Master) Gradescope(results []Result) ([]byte, error) {
	type test struct {
		Name         string  `json:"name"`
		NameFormat   string  `json:"name_format"`
		Score        float64 `json:"score"`
		MaxScore     float64 `json:"max_score"`
		Status       string  `json:"status"`
		Output       string  `json:"output"`
		OutputFormat string  `json:"output_format"`
		Visibility   string  `json:"visibility"`
	}
	var report struct {
		Score        float64 `json:"score"`
		Output       string  `json:"output"`
		OutputFormat string  `json:"output_format"`
		Tests        []test  `json:"tests"`
	}
	best := m.unanswered("", "Nothing was graded.")
	report.Output, report.OutputFormat = "No notebook (.ipynb) or script (.gnb, .go) was handed in.", "text"
	for i, r := range results {
		if earned, _ := r.Total(); i == 0 || earned > report.Score {
			best, report.Score = r, earned
			report.Output = strings.Join(append([]string{"Graded: " + r.Name}, r.Notes...), "\n")
			if len(r.Flags) > 0 {
				report.Output += "\nAsk your instructor to check this grade: " + strings.Join(r.Flags, "; ")
			}
		}
	}
	for i, o := range best.Card {
		output := strings.TrimSpace(o.Details() + "\n\n" + o.Transcript)
		t := test{o.Name, "text", o.Earned(), o.Points, "failed", output, "text", "visible"}
		if o.Passed {
			t.Status = "passed"
		}
		if m.Tests[i].Hidden {
			t.Visibility = "after_published"
		}
		report.Tests = append(report.Tests, t)
	}
	return json.MarshalIndent(report, "", "  ")
}

// GradescopeMemory is the limit in MiB for a submission that fits, with the grader, in Gradescope's default of 768 MB.
const GradescopeMemory = 600

// The scripts of an autograder.
// Gradescope unpacks it into /autograder/source, and runs the second from a copy in /autograder.
const (
	setupScript = `#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")"
if [ -f program.tar.gz ]; then
	mkdir unpacked
	tar -xzf program.tar.gz -C unpacked
	ln -s "$(find unpacked -type f -name gophernb -print -quit)" gophernb
fi
chmod +x gophernb
# A master that does not work here fails now, and not on the first submission.
GOPHERNB_CACHE=$PWD/cache ./gophernb lab grade master/* master/* -o "$(mktemp -d)" --memory %d
`
	runScript = `#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")"
mkdir -p results
GOPHERNB_CACHE=$PWD/source/cache exec source/gophernb lab grade source/master/* submission \
  --gradescope results/results.json --memory %d
`
)

// Autograder returns the zip that Gradescope takes, which needs no Go and no network there. It holds this very program,
// or the release archive for Linux on amd64 whose path is given.
func (m *Master) Autograder(release string) ([]byte, error) {
	copies := [][2]string{{"program.tar.gz", release}}
	if release != "" {
		if err := checkRelease(release); err != nil {
			return nil, fmt.Errorf("%s is no release archive for Linux on amd64: %w", release, err)
		}
	} else {
		if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
			return nil, errors.New("an autograder runs on Linux on amd64, and this program does not: " +
				"give --release gophernb_linux_amd64.tar.gz")
		}
		program, err1 := os.Executable()
		types, err2 := bundle.Path()
		if err := errors.Join(err1, err2); err != nil {
			return nil, err
		}
		copies = [][2]string{{"gophernb", program}, {"cache/bundles/" + filepath.Base(types), types}}
	}
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	add := func(name string, data []byte) error {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate}
		header.SetMode(0o755)
		w, err := archive.CreateHeader(header)
		if err == nil {
			_, err = w.Write(data)
		}
		return err
	}
	memory, isSet := m.Memory()
	if !isSet {
		memory = GradescopeMemory
	}
	err := errors.Join(add("setup.sh", fmt.Appendf(nil, setupScript, memory)),
		add("run_autograder", fmt.Appendf(nil, runScript, memory)),
		add("master/"+filepath.Base(m.notebook.Path), m.Data))
	for _, c := range copies {
		data, readErr := os.ReadFile(c[1])
		if readErr != nil {
			return nil, fmt.Errorf("cannot make the autograder: %w", readErr)
		}
		err = errors.Join(err, add(c[0], data))
	}
	err = errors.Join(err, archive.Close())
	return out.Bytes(), err
}

// checkRelease looks whether an archive holds a program that an autograder can run.
func checkRelease(file string) error {
	packed, err := os.Open(file)
	if err != nil {
		return err
	}
	defer packed.Close()
	unpacked, err := gzip.NewReader(packed)
	if err != nil {
		return err
	}
	for archive := tar.NewReader(unpacked); ; {
		entry, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return errors.New("it has no file named gophernb")
		} else if err != nil {
			return err
		} else if path.Base(entry.Name) != "gophernb" || entry.Typeflag != tar.TypeReg {
			continue
		}
		data, err := io.ReadAll(archive)
		if err != nil {
			return err
		}
		if program, err := elf.NewFile(bytes.NewReader(data)); err != nil || program.Machine != elf.EM_X86_64 {
			return errors.New("its program is for another system")
		}
		return nil
	}
}
