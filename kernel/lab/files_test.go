package lab

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"debug/elf"
	"encoding/binary"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/gophernb/gophernb/kernel/notebook"
)

// zipOf takes pairs of a name and a content.
func zipOf(files ...string) string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for pair := range slices.Chunk(files, 2) {
		must(must(w.Create(pair[0])).Write([]byte(pair[1])))
	}
	must(0, w.Close())
	return out.String()
}

func namesIn(t *testing.T, m *Master, paths ...string) (names []string) {
	found := must(m.Find(false, paths...))
	t.Cleanup(found.Close)
	for _, s := range found.Submissions {
		data, err := s.Read()
		if err != nil {
			data = []byte("unreadable")
		}
		names = append(names, s.Name+s.ID+"="+string(data))
	}
	return append(names, found.Skipped...)
}

func TestFind(t *testing.T) {
	dir := t.TempDir()
	at := func(name string) string { return filepath.Join(dir, filepath.FromSlash(name)) }
	m := must(Load(write(t, at("class/small.gnb"), small(t))))
	for name, text := range map[string]string{
		"class/b/small.ipynb": "b", "class/b/lecture.ipynb": "",
		"class/b/.ipynb_checkpoints/small-checkpoint.ipynb": "",
		"class/a a/small/Small.IPYNB":                       "a", "class/c.gnb": "c", "class/C.go": "C",
		"class/d/report.pdf": "",
		"class/.DS_Store":    "",
		"class/e.zip":        zipOf("small.ipynb", "e", "deeper.zip", ""), "class/f.zip": "no zip",
		"canvas.zip": zipOf("doejane_41_907_small-2.ipynb", "d", "roeann_LATE_42_908_mine.ipynb", "r"),
		"moodle.zip": zipOf("Jane Doe_41_assignsubmission_file_/small.ipynb", "d",
			"Ann Roe_42_assignsubmission_file/small.zip", zipOf("small/small.gnb", "r")),
		"scope.zip": zipOf("assignment_7_export/submission_41/small.ipynb", "d",
			"assignment_7_export/submission_42/small.gnb", "r", "assignment_7_export/submission_metadata.yml", ""),
		"all.zip": zipOf("lab 1/", "", "lab 1/Zoe\u0308.ipynb", "z", "__MACOSX/lab 1/._x.ipynb", "",
			`lab 1\Jos`+"\x82"+`\small.gnb`, "j", "lab 1/x/../../lab 1/y.go", "y"),
	} {
		write(t, at(name), text)
	}
	for _, c := range [][2][]string{
		{{"class"}, {"C=C", "a a=a", "b=b", "c (2)=c", "d=unreadable", "e=e", "f=unreadable", "d/report.pdf",
			"e.zip/deeper.zip", "b/lecture.ipynb"}},
		{{"all.zip"}, {"José=j", "Zoë=z", "y=y"}},
		{{"canvas.zip"}, {"doejane41=d", "roeann42=r"}},
		{{"moodle.zip"}, {"Ann Roe42=r", "Jane Doe41=d"}},
		{{"scope.zip"}, {"submission_41=d", "submission_42=r", "assignment_7_export/submission_metadata.yml"}},
		{{"class/c.gnb"}, {"c=c"}},
		{{"class/a a", "class/b/small.ipynb"}, {"a a=a", "b=b"}},
	} {
		var paths []string
		for _, name := range c[0] {
			paths = append(paths, at(name))
		}
		if got := namesIn(t, m, paths...); !slices.Equal(got, c[1]) {
			t.Errorf("in %s got %q, want %q", c[0], got, c[1])
		}
	}
	if _, err := m.Find(false, at("absent")); err == nil {
		t.Error("a path that does not exist gives no error")
	}
	write(t, at("linked/own.gnb"), "own")
	if os.Symlink(at("class/small.gnb"), at("linked/small.gnb")) == nil {
		if got := namesIn(t, m, at("linked")); !slices.Equal(got, []string{"own=own", "small.gnb"}) {
			t.Errorf("with a link to the master got %q", got)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	m := must(Load("testdata/small.gnb"))
	nb := must(notebook.Parse("a.gnb", m.Data))
	slices.Reverse(nb.Cells)
	for _, c := range nb.Cells {
		c.Source = strings.ReplaceAll(c.Source, "\n", "\r\n")
	}
	moved := "\ufeff" + strings.ReplaceAll(string(must(nb.JSON())), "\n", "\r\n")
	for _, c := range []struct{ file, text, marks, words string }{
		{"moved.ipynb", moved, "++++", ""},
		{"windows.gnb", "\ufeff" + strings.ReplaceAll(small(t), "\n", "\r\n"), "++++", ""},
		{"program.go", "package main\n\nimport (\n\t\"fmt\"\n\t\"os\"\n)\n\n" +
			"func main() { fmt.Println(double(len(os.Args))) }\n\nfunc double(n int) int { return 2 * n }\n", "+-+-",
			"does not declare total"},
		{"cut.ipynb", moved[:len(moved)/2], "----", "cut short"},
		{"empty.gnb", "", "----", "does not declare double"},
		{"long.gnb", strings.Repeat("x++\n", maxCode/3), "----", "longer than the limit"},
	} {
		expect(t, must(m.Grade(t.Context(), inMemory("", c.file, []byte(c.text)))), c.marks, c.words)
	}
}

func TestReports(t *testing.T) {
	m, dir := must(Load("testdata/small.gnb")), t.TempDir()
	graded := gradeScript(t, m, small(t, doubling, `panic("<script>alert(1)</script>")`, "election.Announce(c)", ""))
	var results []Result
	for _, name := range []string{
		"=1+1", "007", "1e5", "March 3", "1 PM", "../up", "_._up", "<b>Zoë, \"Z\"</b>", "2nd try",
	} {
		var r Result
		must(0, json.Unmarshal([]byte(asJSON(graded)), &r))
		r.Name = name
		results = append(results, r)
	}
	writeReports(t, m, dir, results, nil)
	gradebook := strings.TrimPrefix(string(must(os.ReadFile(filepath.Join(dir, GradebookFile)))), "\ufeff")
	rows := must(csv.NewReader(strings.NewReader(gradebook)).ReadAll())
	if got := strings.Join(rows[0], "|") + "\n" + strings.Join(rows[2], "|"); got !=
		"name|score|out of|doubles|adds costs|doubles any number|elects|notes|feedback|id|days late|extension|"+
			"question 1|comment\n"+
			"'007|2|7.5|0|2|0|0||feedback/007.html||0|||" {
		t.Errorf("got %s", got)
	}
	for i, want := range []string{
		"'=1+1", "'007", "'1e5", "'March 3", "'1 PM", "../up", "_._up", "<b>Zoë, \"Z\"</b>", "2nd try",
	} {
		page := string(must(os.ReadFile(filepath.Join(dir, rows[i+1][8]))))
		if !strings.Contains(page, "check.Replay(") || !strings.Contains(page, "fields that change") {
			t.Errorf("the page lacks the steps:\n%s", page)
		}
		if rows[i+1][0] != want || strings.Contains(page, "<script") || strings.Contains(page, "<b>Zo") ||
			!strings.Contains(page, "2 of 7.5") || !strings.Contains(page, `<img src="data:image/svg`) {
			t.Errorf("got the name %q, want %q, and the page\n%s", rows[i+1][0], want, page)
		}
	}
	if pages := must(os.ReadDir(filepath.Join(dir, FeedbackFolder))); len(pages) != len(results) {
		t.Errorf("%d pages for %d results", len(pages), len(results))
	}

	var report struct {
		Score  float64
		Output string
		Tests  []struct{ Status, Visibility string }
	}
	must(0, json.Unmarshal(must(m.Gradescope([]Result{m.unanswered("draft", ""), graded})), &report))
	if report.Score != 2 || report.Output != "Graded: student" || report.Tests[1].Status != "passed" ||
		report.Tests[1].Visibility != "visible" || report.Tests[2].Visibility != "after_published" {
		t.Errorf("got %+v", report)
	}
	must(0, json.Unmarshal(must(m.Gradescope(nil)), &report))
	if report.Score != 0 || !strings.Contains(report.Output, "No notebook") {
		t.Errorf("with no file got %+v", report)
	}
}

// A submission is taken apart in the process that grades the whole class, so no text may make that panic.
func FuzzProgram(f *testing.F) {
	m := must(Load("testdata/small.gnb"))
	for _, c := range m.notebook.Cells {
		f.Add(c.Source)
	}
	for _, seed := range []string{
		"import (\n. \"a\"; b \"c@v1\"\n)", "func () () {}", "var (a, b = 1; _ int)\ntype ()", "}\nL: for ;; {",
		"%%time\nx := `", strings.Repeat("(", 200_000),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		g, err := m.newProgram(&notebook.Notebook{Cells: []*notebook.Cell{{Type: notebook.Code, Source: source}}},
			func(int, int) string { return "" })
		if err != nil {
			return
		}
		for i, p := range g.running.parts {
			if found, _ := g.running.at(g.running.starts[i]); found != p || p.Err != nil {
				t.Errorf("the listing has lost track of %q", p.Text)
			}
		}
		g.lack(m.rules.Shared)
	})
}

func TestAutograderWithARelease(t *testing.T) {
	m := must(Load("testdata/small.gnb"))
	release := func(name string, machine elf.Machine) string {
		var packed bytes.Buffer
		zipped := gzip.NewWriter(&packed)
		program := must(binary.Append(nil, binary.LittleEndian,
			elf.Header64{Ident: [16]byte{0x7f, 'E', 'L', 'F', 2, 1, 1}, Machine: uint16(machine), Version: 1}))
		archive := tar.NewWriter(zipped)
		if err := errors.Join(archive.AddFS(fstest.MapFS{name: {Data: program}}), archive.Close(),
			zipped.Close()); err != nil {
			t.Fatal(err)
		}
		return packed.String()
	}
	for data, words := range map[string]string{
		release("gophernb", elf.EM_X86_64):  "",
		release("gophernb", elf.EM_AARCH64): "for another system",
		release("README.md", elf.EM_X86_64): "no file named gophernb",
		"PK, as for Windows":                "no release archive",
	} {
		out, err := m.Autograder(write(t, filepath.Join(t.TempDir(), "release.tar.gz"), data))
		if words != "" {
			if err == nil || !strings.Contains(err.Error(), words) {
				t.Errorf("got %v, want %q", err, words)
			}
			continue
		}
		archive := must(zip.NewReader(bytes.NewReader(must(out, err)), int64(len(out))))
		if string(must(fs.ReadFile(archive, "program.tar.gz"))) != data {
			t.Error("the autograder does not hold the release")
		}
	}
}
