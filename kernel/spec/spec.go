// Package spec installs the kernelspec by which Jupyter finds gophernb.
package spec

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/gophernb/gophernb/dsl"
	"github.com/gophernb/gophernb/dsl/worker"
	"github.com/gophernb/gophernb/internal/atomicfile"
	"github.com/gophernb/gophernb/kernel"
	"github.com/gophernb/gophernb/stdlib/plot/echarts"
)

// goVariable names the environment variable that tells the evaluator where the go command is.
const goVariable = "GOPHERNB_GO"

// A kernelspec is the content of kernel.json.
type kernelspec struct {
	Argv          []string          `json:"argv"`
	DisplayName   string            `json:"display_name"`
	Language      string            `json:"language"`
	InterruptMode string            `json:"interrupt_mode"`
	Env           map[string]string `json:"env"`
}

// Install writes the kernelspec under prefix, or for the user if prefix is empty, and tells log what it does.
func Install(prefix string, log io.Writer) error {
	dir, err := folder(prefix)
	if err != nil {
		return err
	}
	program, err := os.Executable()
	if err != nil {
		return err
	}
	// The two take a while, and only one of them needs the processor.
	charts := make(chan error, 1)
	go func() { charts <- echarts.Install(context.Background(), dir) }()
	say(log, "Preparing Go's packages (slow only the first time)...")
	err = warm()
	if err == nil {
		err = write(dir, program, findGo())
	}
	chartsErr := <-charts
	if err != nil {
		return err
	}
	if chartsErr != nil {
		say(log, "Charts will be interactive only when the browser is online: %v", chartsErr)
	}
	say(log, "Installed the kernel %q in %s", kernel.DisplayName, dir)
	return nil
}

// Uninstall removes what [Install] wrote.
func Uninstall(prefix string, log io.Writer) error {
	dir, err := folder(prefix)
	if err != nil {
		return err
	}
	info, err := os.Lstat(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("no kernel is installed in %s", dir)
	} else if err != nil {
		return err
	}
	// The folder has only files. RemoveAll would need a call that Wine 8 lacks.
	if info.IsDir() {
		files, _ := os.ReadDir(dir) // If this fails, so does what follows.
		for _, file := range files {
			if err := os.Remove(filepath.Join(dir, file.Name())); err != nil {
				return err
			}
		}
	}
	if err := os.Remove(dir); err != nil {
		return err
	}
	say(log, "Removed %s", dir)
	return nil
}

func say(log io.Writer, format string, args ...any) { _, _ = fmt.Fprintf(log, format+"\n", args...) }

// folder returns where the kernelspec goes, by the rules of jupyter_core.
func folder(prefix string) (string, error) {
	var data string
	switch xdg := os.Getenv("XDG_DATA_HOME"); {
	case prefix != "":
		data = filepath.Join(prefix, "share", "jupyter")
	case os.Getenv("JUPYTER_DATA_DIR") != "":
		data = os.Getenv("JUPYTER_DATA_DIR")
	case runtime.GOOS == "windows":
		appData, err := os.UserConfigDir()
		if err != nil {
			return "", err
		}
		data = filepath.Join(appData, "jupyter")
	case runtime.GOOS != "darwin" && xdg != "":
		data = filepath.Join(xdg, "jupyter")
	default:
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		data = filepath.Join(home, ".local", "share", "jupyter")
		if runtime.GOOS == "darwin" {
			data = filepath.Join(home, "Library", "Jupyter")
		}
	}
	return filepath.Abs(filepath.Join(data, "kernels", kernel.Name))
}

// findGo returns the path of the real go command, not of a version manager's shim. It is empty if there is none.
func findGo() string {
	if path := os.Getenv(goVariable); path != "" {
		return path
	}
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return ""
	}
	path, _ := exec.LookPath(filepath.Join(strings.TrimSpace(string(root)), "bin", "go"))
	return path
}

// write fills dir with a kernelspec that starts program.
func write(dir, program, goCommand string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if temporary(program) {
		code, err := os.ReadFile(program)
		if err != nil {
			return err
		}
		program = filepath.Join(dir, filepath.Base(program))
		if err := replace(program, code, 0o755); err != nil {
			return err
		}
	}
	spec := kernelspec{
		[]string{program, "kernel", "{connection_file}"}, kernel.DisplayName, kernel.LanguageInfo().Name, "signal",
		map[string]string{},
	}
	if runtime.GOOS == "windows" {
		spec.InterruptMode = "message"
	}
	if goCommand != "" {
		spec.Env[goVariable] = strings.ReplaceAll(goCommand, "$", "$$") // Jupyter expands variables here
	}
	for name, picture := range Logos() {
		if err := replace(filepath.Join(dir, name), picture, 0o644); err != nil {
			return err
		}
	}
	text, err := json.MarshalIndent(spec, "", "  ")
	if err != nil {
		return err
	}
	return replace(filepath.Join(dir, "kernel.json"), append(text, '\n'), 0o644)
}

// temporary reports whether "go run" built the program, which is then in a folder that will be deleted.
func temporary(program string) bool {
	return regexp.MustCompile(`/(go-build\d+/.+|[0-9a-f]{64}-d)/[^/]+$`).MatchString(filepath.ToSlash(program))
}

// replace writes a file in one step. That works also for a program that is running.
func replace(path string, data []byte, mode fs.FileMode) error {
	if err := atomicfile.Write(path, data); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return os.Chmod(path, mode)
}

// warm runs a cell, so that the evaluator's cache is built now and not under a student's first cell.
func warm() error {
	w, err := worker.Start(worker.Options{})
	if err != nil {
		return err
	}
	defer func() { _ = w.Close() }()
	if _, err := w.Run(dsl.Cell{Name: "install", Source: `fmt.Sprint(1)`}, worker.IO{}); err != nil {
		return err
	}
	_ = dsl.PrepareCompiler() // Without a compiler cells are interpreted, and doctor says why.
	return nil
}
