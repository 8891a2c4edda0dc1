// Command release writes the release archives. Run it as .ci/package DIR [OS/ARCH...].
//
// Each archive has one binary, which carries the types of Go's libraries and the browser's libraries themselves,
// and so needs neither Go nor npm.
// The binary can load compiled cells only if it was built with cgo. That takes either the target system itself,
// or a C cross-compiler for it.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/dsl/bundle"
	"github.com/gophernb/gophernb/dsl/toolchain"
)

var targets = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64"}

// crossCompilers has the names that Debian gives to C compilers for other processors.
var crossCompilers = map[string]string{"linux/amd64": "x86_64-linux-gnu-gcc", "linux/arm64": "aarch64-linux-gnu-gcc"}

func main() {
	log.SetFlags(0)
	if len(os.Args) < 2 || strings.HasPrefix(os.Args[1], "-") {
		log.Fatalf("usage: .ci/package DIR [OS/ARCH...]\nThe targets are %s.", strings.Join(targets, ", "))
	}
	chosen := targets
	if len(os.Args) > 2 {
		chosen = os.Args[2:]
	}
	for _, target := range chosen {
		if !slices.Contains(targets, target) {
			log.Fatalf("%s is not one of %s", target, strings.Join(targets, ", "))
		}
	}
	for _, target := range chosen {
		if err := release(os.Args[1], target); err != nil {
			log.Fatalf("%s: %v", target, err)
		}
	}
}

func release(dir, target string) error {
	scratch, err := os.MkdirTemp("", "gophernb-release-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()

	goos, goarch, _ := strings.Cut(target, "/")
	name, program, extension := "gophernb_"+goos+"_"+goarch, "gophernb", ".tar.gz"
	if goos == "windows" {
		program, extension = "gophernb.exe", ".zip"
	}
	settings := append([]string{"GOOS=" + goos, "GOARCH=" + goarch}, cgoSettings(target)...)
	content := filepath.Join(scratch, "content")
	if err := build(scratch, filepath.Join(content, program), settings); err != nil {
		return err
	}
	if err := addTexts(content, program); err != nil {
		return err
	}
	path := filepath.Join(dir, name+extension)
	if err := writeArchive(path, os.DirFS(content)); err != nil {
		return err
	}
	if slices.Contains(settings, "CGO_ENABLED=0") {
		path += " (cells are always interpreted)"
	}
	fmt.Println(path)
	return nil
}

func cgoSettings(target string) []string {
	if target == runtime.GOOS+"/"+runtime.GOARCH && runtime.GOOS != "windows" && toolchain.FindCC() == nil {
		return []string{"CGO_ENABLED=1"}
	}
	if cc, err := exec.LookPath(crossCompilers[target]); err == nil {
		return []string{"CGO_ENABLED=1", "CC=" + cc}
	}
	return []string{"CGO_ENABLED=0"}
}

// build compiles the binary. The files that it embeds are given as an overlay, so the checkout is not changed.
func build(scratch, program string, settings []string) error {
	types := filepath.Join(scratch, "bundle.zip")
	libraries := filepath.Join(scratch, "files.zip")
	overlay := filepath.Join(scratch, "overlay.json")
	replacements, err := json.Marshal(struct{ Replace map[string]string }{map[string]string{
		"dsl/bundle/_bundle.zip": types, "internal/npm/_files.zip": libraries,
	}})
	err = errors.Join(err, os.WriteFile(overlay, replacements, 0o644), writeLibraries(libraries),
		bundle.Write(filepath.Join(scratch, "source"), types, settings...))
	if err != nil {
		return err
	}
	cmd, err := toolchain.Command(context.Background(), "",
		"build", "-tags=release", "-overlay="+overlay, "-ldflags=-w", "-o", program, "./cmd/gophernb")
	if err != nil {
		return err
	}
	cmd.Env = append(cmd.Env, settings...)
	_, err = toolchain.Output(cmd)
	return err
}
