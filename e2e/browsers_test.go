//go:build e2e

package e2e

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// TestPageInOtherBrowsers needs Firefox with geckodriver, and WebKitGTK's driver with a display.
// It skips a browser that is missing.
func TestPageInOtherBrowsers(t *testing.T) {
	t.Setenv("GOPHERNB_CDN", "off")
	for name, driver := range map[string]string{"firefox": "geckodriver", "webkit": "WebKitWebDriver"} {
		t.Run(name, func(t *testing.T) {
			if _, err := exec.LookPath(driver); err != nil || name == "webkit" && os.Getenv("DISPLAY") == "" {
				t.Skip("there is no " + driver + ", or no display for it")
			}
			s, exported := startServe(t), filepath.Join(t.TempDir(), "lecture.html")
			mustRun(t, binary, "run", lecture, "-o", exported)
			address := s.url + "?token=" + s.token
			cmd := exec.CommandContext(t.Context(), "python3", "testdata/browsers.py", name, address, s.dir, exported)
			if out, err := cmd.CombinedOutput(); err != nil || !bytes.Contains(out, []byte("all is well")) {
				t.Fatalf("%v\n%s", err, out)
			}
		})
	}
}
