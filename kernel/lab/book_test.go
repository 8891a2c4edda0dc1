package lab

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gophernb/gophernb/kernel/gradebook"
)

func writeReports(t *testing.T, m *Master, dir string, results []Result, roster *gradebook.Roster) (warnings string) {
	t.Helper()
	_, list, err := m.WriteReports(dir, results, roster)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(list, "\n")
}

func text(parts ...string) string { return string(must(os.ReadFile(filepath.Join(parts...)))) }

func rowsIn(dir string) [][]string {
	return must(csv.NewReader(strings.NewReader(strings.TrimPrefix(text(dir, GradebookFile), "\ufeff"))).ReadAll())
}

// cells returns some columns of the gradebook.
func cells(dir string, columns ...string) string {
	var lines []string
	rows := rowsIn(dir)
	for _, row := range rows[1:] {
		var line []string
		for _, column := range columns {
			line = append(line, row[slices.Index(rows[0], column)])
		}
		lines = append(lines, strings.Join(line, "|"))
	}
	return strings.Join(lines, "\n")
}

// typeIn edits the gradebook, and saves it as Excel does where the decimal sign is a comma.
func typeIn(t *testing.T, dir string, edits ...[3]string) {
	rows := rowsIn(dir)
	for _, edit := range edits {
		if !slices.Contains(rows[0], edit[1]) {
			for i := range rows {
				rows[i] = append(rows[i], "")
			}
			rows[0][len(rows[0])-1] = edit[1]
		}
		row := slices.IndexFunc(rows, func(row []string) bool { return row[0] == edit[0] })
		rows[row][slices.Index(rows[0], edit[1])] = edit[2]
	}
	var out strings.Builder
	w := csv.NewWriter(&out)
	w.Comma, w.UseCRLF = ';', true
	must(0, w.WriteAll(rows))
	write(t, filepath.Join(dir, GradebookFile), "\ufeff"+strings.ReplaceAll(out.String(), ".5;", ",5;"))
}

// marked is the small lab, with 10 points in all: its question has 2.5. A late day costs a tenth.
func marked(t *testing.T) *Master {
	const scheme = "// BEGIN MARK SCHEME\n// points: 2.5\n// Look for the word even.\n// END MARK SCHEME\n"
	return must(load(t, small(t, "// END SOLUTION\n", "// END SOLUTION\n"+scheme,
		"// lab: steps", "// lab: late 10\n// lab: steps")))
}

func gradeFolder(t *testing.T, m *Master, allAttempts bool, files map[string]string) []Result {
	dir := t.TempDir()
	for name, content := range files {
		write(t, filepath.Join(dir, name), content)
	}
	found := must(m.Find(allAttempts, dir))
	defer found.Close()
	return m.Best(must(m.GradeAll(t.Context(), found.Submissions, 0, func(int) {})))
}

func answering(t *testing.T, answer string, edits ...string) string {
	const solution = "// BEGIN SOLUTION\n// SECRET: parity.\n// END SOLUTION"
	return small(t, append(edits, solution, "// "+answer)...)
}

func TestCanvasRoundTrip(t *testing.T) {
	m, dir := marked(t), t.TempDir()
	right, wrong := answering(t, "It is <even>."), answering(t, textStub, doubling, "return n")
	files := map[string]string{
		"amy_1_101_small.gnb": right, "amy_1_100_notes.gnb": "", "bo_LATE_2_102_small.gnb": right,
		"cai_3_103_small.gnb": right, "cai_3_113_small-1.gnb": wrong, "dan_4_104_small.pdf": "%PDF",
		"zed_9_109_small.gnb": right,
	}
	path := write(t, filepath.Join(t.TempDir(), "roster.csv"), strings.Join([]string{
		"Student,ID,SIS User ID,SIS Login ID,Section,Quiz (7),Small (8),Current Score",
		",,,,,,Manual Posting,", "    Points Possible,,,,,5.00,20.00,(read only)",
		`"A, Amy",1,s1,amy,L1,5,,100`, `"B, Bo",2,s2,bo,L1,,,`, `"C, Cai",3,,cai,L1,,,`, `"D, Dan",4,,,L1,,,`,
		`"=E, Eve",5,,,L2,,,`,
	}, "\n"))
	roster := func() *gradebook.Roster { return must(m.ReadRoster(path, m.Name)) }
	results := gradeFolder(t, m, false, files)
	warnings := writeReports(t, m, dir, results, roster())
	if got, want := cells(dir, "name", "id", "days late", "score", "notes"), `amy|1|0|7.5|
bo|2|1|6.75|
cai|3|0|6|
dan|4|0|0|CHECK: no notebook or script was handed in, only dan_4_104_small.pdf
zed|9|0|7.5|CHECK: no student of the roster fits, or another submission fits the same one
'=E, Eve|5|0|0|Nothing was handed in.`; got != want || !strings.Contains(warnings, "in 3 of 6 rows") {
		t.Errorf("got\n%s\n%s", got, warnings)
	}
	if page := text(dir, AnswersFile); !strings.Contains(page, "It is &lt;even&gt;.") ||
		!strings.Contains(page, "word even") {
		t.Errorf("the answers are\n%s", page)
	}

	typeIn(t, dir, [3]string{"amy", "question 1", "2,5"}, [3]string{"amy", "comment", "Good <work>"},
		[3]string{"bo", "extension", "2"}, [3]string{"cai", "doubles", "0.5"}, [3]string{"dan", "score", "EX"},
		[3]string{"zed", "tutor", "Lee"})
	delete(files, "zed_9_109_small.gnb")
	for range 2 {
		writeReports(t, m, dir, gradeFolder(t, m, false, files), roster())
	}
	if got := cells(dir, "score", "tutor"); got != "10|\n7.5|\n6.5|\nEX|\n0|\n7,5|Lee" {
		t.Errorf("after a regrade the scores are\n%s", got)
	}
	if got := text(dir, "canvas.csv"); got != `Student,ID,SIS User ID,SIS Login ID,Section,Small (8)
"    Points Possible",,,,,20
"A, Amy",1,s1,amy,L1,20
"B, Bo",2,s2,bo,L1,15
"C, Cai",3,,cai,L1,13
"D, Dan",4,,,L1,EX
"'=E, Eve",5,,,L2,0
` {
		t.Errorf("Canvas gets\n%s", got)
	}
	page := text(dir, FeedbackFolder, "amy.html")
	if _, err := os.Stat(filepath.Join(dir, FeedbackFolder, "zed.html")); err == nil {
		t.Error("a stale page is left")
	} else if !strings.Contains(page, "10 of 10") || !strings.Contains(page, "Good &lt;work&gt;") ||
		strings.Contains(page, "word even") {
		t.Errorf("the page is\n%s", page)
	}

	typeIn(t, dir, [3]string{"cai", "doubles", ""})
	writeReports(t, m, dir, gradeFolder(t, m, true, files), nil)
	if got := cells(dir, "name", "score"); !strings.Contains(got, "amy|10\nbo|7.5\ncai|7.5\n") {
		t.Errorf("with the best attempts the scores are\n%s", got)
	}
	typeIn(t, dir, [3]string{"bo", "question 1", "two"})
	_, _, err := m.WriteReports(dir, must(m.KeptResults(dir)), nil)
	if !strings.Contains(fmt.Sprint(err), `bo has "two"`) {
		t.Errorf("a word for a mark gives %v", err)
	}
}

func TestMoodleRoundTrip(t *testing.T) {
	m, dir := marked(t), t.TempDir()
	results := gradeFolder(t, m, false, map[string]string{
		"Zoë Li_41_assignsubmission_file/draft.gnb": "", "Zoë Li_41_assignsubmission_file/final.gnb": small(t),
		"Ann Roe_42_assignsubmission_file_small.gnb": small(t),
	})
	const header = "Identifier,Full name,Status,Grade,Maximum Grade,Last modified (grade),Feedback comments\n"
	for roster, want := range map[string]string{
		"\ufeff" + header + "Participant 41,Zoë Li,Submitted for grading - 1 day 2 hours late,,100.00,-,\n" +
			"Participant 42,Ann Roe,Submitted for grading,,100.00,-,Kept\n" +
			"Participant 43,Al,No submission,,100.00,-,\n": header +
			"Participant 41,Zoë Li,Submitted for grading - 1 day 2 hours late,60,100.00,-,\n" +
			"Participant 42,Ann Roe,Submitted for grading,75,100.00,-,Kept\n" +
			"Participant 43,Al,No submission,0,100.00,-,\n",
		"First name,Surname,ID number\nZoe,Li,42\nAnn,Roe,7\n": "First name,Surname,ID number,small\n" +
			"Zoe,Li,42,7.5\nAnn,Roe,7,7.5\n",
	} {
		dir := t.TempDir()
		r := must(m.ReadRoster(write(t, filepath.Join(t.TempDir(), "r.csv"), roster), m.Name))
		writeReports(t, m, dir, results, r)
		if got := text(dir, r.File); got != want {
			t.Errorf("Moodle gets\n%s", got)
		}
	}
	for roster, want := range map[string]string{
		"": "is empty", "Name\n": "lists no student", "Vorname,Nachname\na,b": "in English",
		"Name\nZo\xeb": "CSV UTF-8",
	} {
		_, err := m.ReadRoster(write(t, filepath.Join(dir, "r.csv"), roster), m.Name)
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q gives %v", roster, err)
		}
	}
}

func TestWhoseFileItIs(t *testing.T) {
	m, right, wrong := marked(t), small(t), small(t, doubling, "return n")
	for want, files := range map[string]map[string]string{
		"cs_101_1_kim|7.5|\ncs_101_1_lee|6|":   {"cs_101_1_kim.gnb": right, "cs_101_1_lee.gnb": wrong},
		"a_2027_11_kim|7.5|\na_2027_12_lee|6|": {"a_2027_11_kim.gnb": right, "a_2027_12_lee.gnb": wrong},
		"jo|7.5|":                              {"jo_1_50_small.gnb": wrong, "jo_1_60_small (1).gnb": right},
		"jo|6|CHECK: a later file":             {"jo_1_50_small.gnb": wrong, "jo_1_60_final.gnb": right},
	} {
		dir := t.TempDir()
		writeReports(t, m, dir, gradeFolder(t, m, false, files), nil)
		if got := cells(dir, "name", "score", "notes"); !strings.HasPrefix(got, want) {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}

func TestTheCourseLosesNoMark(t *testing.T) {
	m, dir := marked(t), t.TempDir()
	const header = "Student,ID,Section,small (8)\n\"    Points Possible\",,,10\n"
	path := write(t, filepath.Join(dir, "r.csv"), header+"A,1,,EX\nB,2,,9\nC,3,,\nD,4,,2\n")
	roster := must(m.ReadRoster(path, m.Name))
	files := map[string]string{"a_1_11_small.gnb": small(t), "c_3_13_small.gnb": small(t)}
	writeReports(t, m, dir, gradeFolder(t, m, false, files), roster)

	// One more student hands in, and is graded alone, without the roster.
	late := gradeFolder(t, m, false, map[string]string{"d_LATE_4_14_small.gnb": small(t)})
	warnings := writeReports(t, m, dir, late, nil)
	if got := text(dir, "canvas.csv"); got != header+"A,1,,EX\nB,2,,9\nC,3,,7.5\nD,4,,6.75\n" {
		t.Errorf("Canvas gets\n%s\n%s", got, warnings)
	}
}

func TestMarksFollowTheirQuestionsAndStudents(t *testing.T) {
	const task = "// %% [markdown]\n// ```\n// Say how long it takes.\n// ```\n"
	const scheme = "// BEGIN MARK SCHEME\n// points: 2\n// END MARK SCHEME\n"
	m, dir := marked(t), t.TempDir()
	roster := must(m.ReadRoster(write(t, filepath.Join(dir, "r.csv"), "Name,Username\nJo Li,jli\nAl,al\n"), m.Name))
	writeReports(t, m, dir, gradeFolder(t, m, false, map[string]string{"al.gnb": small(t)}), roster)
	typeIn(t, dir, [3]string{"al", "question 1", "25"}, [3]string{"al", "doubles", "0"},
		[3]string{"Jo Li", "comment", "Ill"})

	m = must(load(t, task+scheme+edited(t, string(m.Data), `Test("doubles",`, `Test("twice",`)+task+scheme))
	answer := "See:\n// ```\n// 2*n\n// ```"
	script := task + answering(t, answer) + task
	results := gradeFolder(t, m, false, map[string]string{"al.gnb": script, "jli.gnb": script})
	warnings := writeReports(t, m, dir, results, nil)
	if got := cells(dir, "name", "out of", "question 1", "question 2", "comment"); got != "al|14||25|\njli|14|||Ill" ||
		!strings.Contains(warnings, `"doubles" is gone`) || !strings.Contains(warnings, "25 of 2.5") {
		t.Errorf("got\n%s\n%s", got, warnings)
	}
	if got := results[0].Answers; got[1] != strings.ReplaceAll(answer, "// ", "") {
		t.Errorf("the answers are %q", got)
	}
}

// A gradebook of the first release has no hidden copy.
func TestAReleasedGradebookKeepsItsAddedColumns(t *testing.T) {
	m, dir := marked(t), t.TempDir()
	const old = "name,score,out of,doubles,notes,feedback,oral\nkim,1,7.5,1,,feedback/kim.html,good\n"
	write(t, filepath.Join(dir, GradebookFile), old)
	writeReports(t, m, dir, gradeFolder(t, m, false, map[string]string{"kim.gnb": small(t)}), nil)
	if got := cells(dir, "score", "oral"); got != "7.5|good" || text(dir, "grades-earlier-1.csv") != old {
		t.Errorf("got %s", got)
	}
}

func TestClassReport(t *testing.T) {
	m, dir := marked(t), t.TempDir()
	const odd = `xs := map[int][]int{}
		for i := 0; i < 3; i++ { xs[i%2] = append(xs[i%2], n*i); if len(xs[0]) > 5 { delete(xs, i); break } }
		defer func() { for k, v := range xs { if k > 0 && len(v) == 0 { panic([]int{k, cap(v), -n}) } } }()
		var done = make(chan struct{}, 1); select { case <-done: return -1; default: close(done) }
		switch sum := xs[0][1] - xs[0][0]; { case sum != 0 && n != 0: return sum; default: return 0 }`
	renamed := strings.NewReplacer("xs", "table", "sum", "result", "i < 3", "i <\n3 /* turns */").Replace(odd)
	files := map[string]string{
		"ann.gnb": small(t, doubling, odd), "bob.gnb": small(t, doubling, renamed),
		"cy.gnb": small(t, doubling, "return n"), "di.gnb": small(t, doubling, "return n + 1"),
		"ed.gnb": small(t, doubling, "panic(1)") + "\n// %% [markdown]\n// func double(n int) int { return 2 * n }\n",
	}
	for i := range 5 {
		files[fmt.Sprint("plain", i, ".gnb")] = small(t)
	}
	writeReports(t, m, dir, gradeFolder(t, m, false, files), nil)
	page := text(dir, ClassFile)
	for _, want := range []string{
		"3 failed (30%)", "2 with a failure like this", "Markdown cell seems to hold the code of double",
		`ann</a></td><td><a href="feedback/bob.html">bob</a>`,
	} {
		if !strings.Contains(page, want) || strings.Count(page, "<tr>") != 2 {
			t.Fatalf("the report lacks %q, or has other pairs:\n%s", want, page[strings.Index(page, "<h1"):])
		}
	}
}

func TestPartialCreditAndLoops(t *testing.T) {
	const tests = `cases := []int{1, 2,
		// BEGIN HIDDEN TESTS
		-3,
		// END HIDDEN TESTS
	}
	for _, n := range cases {
		Test(fmt.Sprint("doubles ", n), 1, func() {
			Expect(double(n)%2 == 0)
			Credit(0.25)
			Expect(double(n) == 2*n)
		})
	}`
	m := must(load(t, small(t)+"\n// %%\n"+tests))
	r := gradeScript(t, m, small(t, doubling, "if n == 2 { return 0 }; for n == 1 { n += 0 }; return 2 * n"))
	expect(t, r, "++-+-~+", "doubles 2: 0.25 of 1")
	handout := must(m.Assign(t.Context()))
	packed := strings.Split(handout.Cells[1].Source, `"`)[1]
	const want = "The lab has 10.5 points in all. The grade also depends on 2 hidden tests, for 1.5 points."
	if got := must(unpack(packed)).Remainder; got != want {
		t.Errorf("the hand-out says %q", got)
	}
}
