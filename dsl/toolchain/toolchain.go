// Package toolchain finds the go command and the folder in which to keep what it builds.
package toolchain

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
)

// ErrNoGo says that there is no go command.
var ErrNoGo = errors.New("there is no go command on PATH, and GOPHERNB_GO names none")

// Find returns the path of the go command: the one that GOPHERNB_GO names, or the one on PATH.
func Find() (string, error) {
	for _, name := range []string{os.Getenv("GOPHERNB_GO"), "go"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", ErrNoGo
}

// Version is the release of Go that built this binary. Whatever is to fit the binary must come from the same.
func Version() string {
	version, _, _ := strings.Cut(runtime.Version(), " ")
	version, _, _ = strings.Cut(version, "-X:")
	return version
}

// Setting returns one of the settings that this binary was built with, such as "-trimpath" or "CGO_ENABLED".
func Setting(key string) string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, s := range info.Settings {
			if s.Key == key {
				return s.Value
			}
		}
	}
	return ""
}

// CanLoadPlugins returns the reason why this binary can never load a plugin, or nil.
func CanLoadPlugins() error {
	switch {
	case runtime.GOOS == "windows":
		return errors.New("Go cannot load code on Windows; use WSL for the speed")
	case Setting("CGO_ENABLED") == "0":
		return errors.New("this gophernb was built without cgo; install a C compiler and build it again")
	case Setting("-race") == "true":
		return errors.New("this gophernb was built with -race")
	}
	return nil
}

// Command returns a go command that builds as this binary was built.
func Command(ctx context.Context, dir string, args ...string) (*exec.Cmd, error) {
	path, err := Find()
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir = dir
	flags := "-buildvcs=false"
	if Setting("-trimpath") == "true" {
		flags += " -trimpath"
	}
	cmd.Env = append(cmd.Environ(), "GOTOOLCHAIN="+Version(), "GOFLAGS="+flags, "GOWORK=off", "GO111MODULE=on",
		"GOOS="+runtime.GOOS, "GOARCH="+runtime.GOARCH)
	for _, key := range []string{"GOAMD64", "GOARM64", "GOEXPERIMENT"} {
		cmd.Env = append(cmd.Env, key+"="+Setting(key))
	}
	return cmd, nil
}

// Go runs [Command] and returns its standard output.
func Go(ctx context.Context, dir string, args ...string) ([]byte, error) {
	cmd, err := Command(ctx, dir, args...)
	if err != nil {
		return nil, err
	}
	return Output(cmd)
}

// Output runs cmd. An error has what it wrote to standard error.
func Output(cmd *exec.Cmd) ([]byte, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		if text := complaint(stderr.String()); text != "" {
			err = errors.New(text)
		}
	}
	return out, err
}

// complaint returns the start of what the go command has written, without its notes of progress.
// The rest is left out because, with no network, the command repeats one message for each package.
func complaint(stderr string) string {
	const most = 10
	isProgress := func(line string) bool { return strings.HasPrefix(line, "go: downloading ") }
	lines := slices.DeleteFunc(slices.Collect(strings.Lines(stderr)), isProgress)
	return strings.TrimSpace(strings.Join(lines[:min(len(lines), most)], ""))
}

// CheckCC returns an error if the command, a C compiler with its flags, is not there.
func CheckCC(cc []string) error {
	if len(cc) > 0 {
		if _, err := exec.LookPath(cc[0]); err == nil {
			return nil
		}
	}
	return errors.New("there is no C compiler; install gcc or clang")
}

// FindCC is [CheckCC] for the C compiler that the go command would use.
func FindCC() error {
	cc, err := Go(context.Background(), "", "env", "CC")
	if err != nil {
		return err
	}
	return CheckCC(strings.Fields(string(cc)))
}
