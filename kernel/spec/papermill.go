package spec

import (
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/gophernb/gophernb/kernel"
)

//go:embed papermill.py
var papermillModule string

// The module, and the folder by which Python knows it for a package with an entry point.
const (
	papermillFile = "gophernb_papermill.py"
	papermillInfo = "gophernb_papermill.dist-info"
)

// packagesFolder asks a Python where pip would put a package.
func packagesFolder(python string) (string, error) {
	cmd := exec.Command(python, "-X", "utf8", "-c", `import os, site, sysconfig
folder = sysconfig.get_path("purelib")
print(folder if os.access(folder, os.W_OK) or not site.ENABLE_USER_SITE else site.getusersitepackages())`)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("cannot ask %s for its folder of packages: %w", python, err)
	}
	return strings.TrimSpace(string(out)), nil
}

// InstallPapermill adds a small package to a Python, with which its papermill can set parameters in Go.
func InstallPapermill(python string, log io.Writer) error {
	dir, err := packagesFolder(python)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(dir, papermillInfo), 0o755); err != nil {
		return err
	}
	// The module comes first, for papermill fails on an entry point that leads nowhere.
	for _, file := range [][2]string{
		{papermillFile, papermillModule},
		{papermillInfo + "/METADATA",
			"Metadata-Version: 2.1\nName: gophernb-papermill\nVersion: " + kernel.Version + "\n"},
		{papermillInfo + "/entry_points.txt", "[papermill.engine]\ngophernb = gophernb_papermill:Engine\n"},
	} {
		if err := os.WriteFile(filepath.Join(dir, file[0]), []byte(file[1]), 0o644); err != nil {
			return err
		}
	}
	say(log, "Taught papermill Go's parameters, in %s", filepath.Join(dir, papermillFile))
	return nil
}

// UninstallPapermill removes what [InstallPapermill] wrote.
func UninstallPapermill(python string, log io.Writer) error {
	dir, err := packagesFolder(python)
	if err == nil {
		err = errors.Join(os.RemoveAll(filepath.Join(dir, papermillInfo)), os.Remove(filepath.Join(dir, papermillFile)))
	}
	if err == nil {
		say(log, "Removed %s", filepath.Join(dir, papermillFile))
	}
	return err
}
