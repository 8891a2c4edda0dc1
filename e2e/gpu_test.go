//go:build e2e && linux

package e2e

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// These tests need Debian's pocl-opencl-icd.

func TestKernelSurvivesOpenCL(t *testing.T) {
	cmd := exec.Command("python", "-B", "-m", "unittest", "-v", "devices")
	cmd.Dir = "testdata/protocol"
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "\nOK\n") {
		t.Errorf("%v\n%s", err, out)
	}
}

// runWithVariables returns the output of a notebook or script, which has to succeed with these environment variables.
func runWithVariables(t *testing.T, path string, variables ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), binary, "run", path)
	cmd.Env = append(os.Environ(), variables...)
	return outputOf(t, cmd)
}

func TestGPUNotebookWithAndWithoutADevice(t *testing.T) {
	const lesson = "../notebooks/gpu.ipynb"
	out := runWithVariables(t, lesson)
	for _, want := range []string{
		"[12 24 36 48 60]", "line 3: ", "wrote y[100]", "agrees with the CPU: true", "[64 64 64 64 44]",
	} {
		if !strings.Contains(out, want) || strings.Contains(out, "Skipped") {
			t.Fatalf("with a device, want %q and nothing skipped:\n%s", want, out)
		}
	}
	if out := runWithVariables(t, lesson, "GOPHERNB_GPU=none"); !strings.Contains(out, "Skipped the ladder") {
		t.Errorf("with no device:\n%s", out)
	}
}

// Here pocl plays NVIDIA's driver, which no ICD file names.
func TestADriverWithNoICDFileIsFound(t *testing.T) {
	pocl, _ := filepath.Glob("/usr/lib/*/libpocl.so.2")
	if len(pocl) == 0 {
		t.Fatal("pocl is not installed")
	}
	root := t.TempDir()
	dir := filepath.Join(root, "lib", "nvidia")
	// It looks for its own parts from where it was loaded.
	if err := errors.Join(os.MkdirAll(dir, 0o755), os.Symlink("/usr/share", filepath.Join(root, "share")),
		os.Symlink(filepath.Join(filepath.Dir(pocl[0]), "pocl"), filepath.Join(dir, "pocl"))); err != nil {
		t.Fatal(err)
	}
	script, driver := filepath.Join(dir, "sum.gnb"), filepath.Join(dir, "libnvidia-opencl.so.1")
	writeFile(t, script, `dev, err := gpu.Default()
sum, _, _ := gpu.Reduce(dev, gpu.Sum, []int{1, 2, 3})
fmt.Println(sum, err)`)
	writeFile(t, driver, "no library")
	writeFile(t, filepath.Join(dir, "stale.icd"), "libuninstalled.so\r\n")
	variables := []string{"OCL_ICD_VENDORS=" + dir, "OCL_ICD_FILENAMES=", "LD_LIBRARY_PATH=" + dir, "GOPHERNB_GPU="}
	out := runWithVariables(t, script, variables...)
	if !containsAll(out, "apt install pocl-opencl-icd", "libuninstalled.so does not load") {
		t.Errorf("with no driver: %s", out)
	}
	if err := errors.Join(os.Remove(driver), os.Symlink(pocl[0], driver)); err != nil {
		t.Fatal(err)
	}
	if out := runWithVariables(t, script, variables...); out != "6 <nil>\n" {
		t.Errorf("with the driver: %s", out)
	}
}
