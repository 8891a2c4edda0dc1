package lab

import "testing"

func TestGoCellsAreGradedWhateverTheirLabel(t *testing.T) {
	m := must(Load("testdata/small.gnb"))
	const label = "// ---\n// jupyter:\n//   kernelspec: {name: python3, display_name: Python 3}\n" +
		"//   language_info: {name: python}\n// ---\n\n"
	expect(t, gradeScript(t, m, label+"// %%\n"+small(t)), "++++", "")
	expect(t, gradeScript(t, m, label+"// %%\ndef double(n):\n    return 2 * n\n// %%\nprint(double(2))"), "----",
		`for the kernel "python3"`)
}
