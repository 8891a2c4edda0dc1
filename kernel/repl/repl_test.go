package repl

import (
	"strings"
	"testing"

	"github.com/gophernb/gophernb/dsl/worker"
)

func TestMain(m *testing.M) {
	worker.Main()
	m.Run()
}

func TestPiped(t *testing.T) {
	const input = "func twice(n int) int {\r\n\r\n\treturn 2 * n\r\n}\r\n" + `
var n int
fmt.Print("n? "); fmt.Scan(&n); fmt.Print("read")
21
twice(n)
missing
twice?
for {`
	var stdout, stderr strings.Builder
	err := runPiped(strings.NewReader(input), &stdout, &stderr)
	if err == nil || err.Error() != "2 of the cells failed" {
		t.Errorf("got the error %v", err)
	}
	if got := stdout.String(); !strings.HasPrefix(got, "n? read\n42\n") || !strings.Contains(got, "twice(n int) int") {
		t.Errorf("stdout:\n%s", got)
	}
	got := stderr.String()
	if !strings.Contains(got, "In[5]") || !strings.Contains(got, "undefined: missing") ||
		!strings.Contains(got, "In[7]") {
		t.Errorf("stderr:\n%s", got)
	}
}
