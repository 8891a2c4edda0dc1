//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// TestProtocol runs the Python tests that drive the kernel through Jupyter's own libraries. None may be skipped.
func TestProtocol(t *testing.T) {
	for _, suite := range []string{"conformance", "survival", "consoles"} {
		t.Run(suite, func(t *testing.T) {
			cmd := exec.Command("python", "-B", "-m", "unittest", "-v", suite)
			cmd.Dir = "testdata/protocol"
			cmd.Env = append(os.Environ(), "GOPHERNB="+binary)
			out, err := cmd.CombinedOutput()
			if err != nil || !strings.Contains(string(out), "\nOK\n") {
				t.Errorf("%v\n%s", err, out)
			}
		})
	}
}
