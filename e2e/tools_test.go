//go:build e2e

package e2e

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gophernb/gophernb/kernel/notebook"
	"github.com/gophernb/gophernb/stdlib/display"
)

const writeUp = "../notebooks/write-up.ipynb"

// pipe runs a program with some input, and returns its standard output.
func pipe(t *testing.T, input, name string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), name, args...)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s%s", name, args, err, out, &stderr)
	}
	return string(out)
}

func TestJupytextRoundTripsOurScripts(t *testing.T) {
	dir := t.TempDir()
	scripts, _ := filepath.Glob("../notebooks/scripts/*.gnb")
	for _, path := range []string{writeUp, "../notebooks/tour.ipynb"} {
		scripts = append(scripts, filepath.Join(dir, filepath.Base(path)+".gnb"))
		mustRun(t, binary, "convert", path, scripts[len(scripts)-1])
	}
	for _, path := range scripts {
		script := readText(t, path)
		theirs := pipe(t, script, "jupytext", "--from", "go:percent", "--to", "ipynb")
		back := pipe(t, theirs, "jupytext", "--from", "ipynb", "--to", "go:percent")
		if strings.TrimPrefix(back, "// -*- coding: utf-8 -*-\n") != script { // It adds that line to all but ASCII.
			t.Errorf("%s came back as\n%s", path, back)
		}
		// Both tools see the same cells and tags in it.
		got, err := notebook.Parse("theirs.ipynb", []byte(theirs))
		want := readNotebook(t, path)
		if err != nil || got.SourceHash() != want.SourceHash() || len(got.Cells) != len(want.Cells) {
			t.Fatalf("jupytext reads %s in another way: %v", path, err)
		}
		for i, c := range want.Cells {
			for _, tag := range []string{notebook.Parameters, notebook.RaisesException} {
				if got.Cells[i].HasTag(tag) != c.HasTag(tag) {
					t.Errorf("%s: the tag %s of cell %d is not the same", path, tag, i+1)
				}
			}
		}
	}
}

func TestNbconvertExportsOurFigures(t *testing.T) {
	dir := t.TempDir()
	nbconvert := func(path, format string, options ...string) {
		args := []string{"nbconvert", "--to", format, "--output-dir", dir, "--output", "out", path}
		mustRun(t, "jupyter", append(args, options...)...)
	}
	nbconvert(lecture, "html")
	b := startBrowser(t)
	b.open("file://" + filepath.Join(dir, "out.html"))
	want := expectedFigures(t, lecture)
	want.Live, want.Charts = want.Live-want.Charts, 0 // With no network there is no ECharts, and charts are pictures.
	awaitFigures(b, want)

	const prefer = "--NbConvertBase.display_data_priority="
	nbconvert(writeUp, "markdown", prefer+"image/svg+xml", prefer+"text/markdown", prefer+"text/plain")
	nbconvert(writeUp, "latex", "--SVG2PDFPreprocessor.command="+binary+" convert {from_filename} {to_filename}")
	for document, figure := range map[string]string{"out.md": ".svg", "out.tex": ".pdf"} {
		files, _ := filepath.Glob(filepath.Join(dir, "out_files", "*"+figure))
		if len(files) != countPictures(t, writeUp) {
			t.Errorf("the %s figures are %q", figure, files)
		}
		for _, file := range files {
			if !strings.Contains(readText(t, filepath.Join(dir, document)), filepath.Base(file)) {
				t.Errorf("%s does not use %s", document, file)
			}
		}
	}
}

func countPictures(t *testing.T, path string) (n int) {
	for _, c := range readNotebook(t, path).Cells {
		for _, o := range c.Outputs {
			if o.Data[display.SVG] != "" {
				n++
			}
		}
	}
	return n
}

const parameterised = `// %%
wait := Param("wait", time.Second).String()

// %% tags=["parameters"]
n := 8 // nodes
rate, name := 0.5, "plain"
const Loud = false
sizes := []int{1}

// %%
fmt.Printf("%v %v %q %v %v %v\n", n, rate/2, name, Loud, sizes, wait)
fmt.Fprintln(os.Stderr, "a remark")
bar := plot.NewProgress("slow", 1)
time.Sleep(400 * time.Millisecond)
bar.Add(1)
bar.Done()
sim.RandomRing(n).Run(election.LCR)

// %%
display.Measurement(time.Now())
`

func TestPapermillSetsParameters(t *testing.T) {
	dir := t.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	python := in("env/bin/python")
	papermill, err := exec.LookPath("papermill")
	if err != nil {
		t.Fatal(err)
	}
	papermillsPython := filepath.Join(filepath.Dir(papermill), "python")
	mustRun(t, papermillsPython, "-m", "venv", "--system-site-packages", "--without-pip", in("env"))
	mustRun(t, binary, "install", "--prefix", in("env"), "--papermill", python)
	writeFile(t, in("in.gnb"), parameterised)
	mustRun(t, binary, "convert", in("in.gnb"))

	help := pipe(t, "", python, "-m", "papermill", "--help-notebook", in("in.ipynb"))
	if !containsAll(help, "nodes", "Loud") {
		t.Errorf("papermill's help is\n%s", help)
	}
	const name = `é "x" \ y`
	mustRun(t, python, "-m", "papermill", in("in.ipynb"), in("theirs.ipynb"),
		"-p", "n", "5", "-p", "rate", "1", "-p", "name", name,
		"-p", "Loud", "True", "-p", "wait", "2m", "-y", "sizes: [8, 16]")
	const want = `5 0.5 "é \"x\" \\ y" true [8 16] 2m0s` + "\n"
	if got := readNotebook(t, in("theirs.ipynb")).Cells[4].Outputs[0].Text; got != want {
		t.Errorf("papermill gave %q, want %q", got, want)
	}
	got := pipe(t, "", binary, "run", in("in.ipynb"),
		"-p", "n=5", "-p", "rate=1", "-p", "name="+name, "-p", "Loud=true", "-p", "wait=2m", "-p", "sizes=8,16")
	if !strings.HasPrefix(got, want) {
		t.Errorf("gophernb gave %q, want %q", got, want)
	}
	// What Jupyter's tools have saved can be checked: its progress bar and its time do not count, and its figure does.
	mustRun(t, binary, "run", in("theirs.ipynb"), "--check")
	out, err := exec.Command(binary, "run", in("theirs.ipynb"), "--check", "-p", "n=6").Output()
	if err == nil || !strings.Contains(string(out), "ring of 6") {
		t.Errorf("with another n, the check gave %v\n%s", err, out)
	}

	mustRun(t, binary, "uninstall", "--prefix", in("env"), "--papermill", python)
	if left, _ := filepath.Glob(in("env/lib/*/site-packages/gophernb*")); left != nil {
		t.Errorf("uninstall left %q", left)
	}
}

func TestCodeCanBeHiddenOnThePage(t *testing.T) {
	page := filepath.Join(t.TempDir(), "page.html")
	mustRun(t, binary, "run", writeUp, "-p", "seeds=5", "-p", "largest=32", "-o", page)
	b := startBrowser(t)
	b.open("file://" + page)
	visible := func(selector string) int {
		all := `[...document.querySelectorAll("` + selector + `")]`
		return evaluate[int](b, all+`.filter((e) => e.checkVisibility()).length`)
	}
	figures := visible(".gophernb-figure")
	if visible(".code") == 0 || visible("math[display] mfrac") == 0 || figures == 0 {
		t.Fatal("the page lacks code, formulas or figures")
	}
	evaluate[bool](b, `!document.querySelector(".switch").click()`)
	if visible(".code") != 0 || visible(".gophernb-figure") != figures {
		t.Error("the switch does not hide just the code")
	}
}
