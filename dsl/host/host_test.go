package host

import (
	"os/exec"
	"testing"
)

func TestLibraryIsUpToDate(t *testing.T) {
	if out, err := exec.Command("go", "run", "./gen", "-check").CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, out)
	}
}
