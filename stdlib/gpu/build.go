package gpu

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/gophernb/gophernb/stdlib/gpu/internal/cl"
)

// A BuildError says why a kernel's source does not compile.
type BuildError struct {
	Problems []Problem
	// Log is the compiler's report, whose form depends on the driver.
	Log string
}

// A Problem is one of the compiler's errors. Lines and columns count from 1, within the kernel's source.
type Problem struct {
	Line, Column int
	Message      string
	// Text is that line of the source.
	Text string
}

func (e *BuildError) Error() string {
	text := "the kernel does not compile"
	if len(e.Problems) == 0 {
		return text + ":\n" + e.Log
	}
	for _, p := range e.Problems {
		before := strings.TrimLeft(p.Text[:min(max(p.Column-1, 0), len(p.Text))], " \t")
		text += fmt.Sprintf("\nline %d: %s\n    %s\n    %s^", p.Line, p.Message,
			strings.ReplaceAll(strings.TrimSpace(p.Text), "\t", " "), strings.Repeat(" ", len([]rune(before))))
	}
	return text
}

// diagnostic matches an error as clang writes it, "FILE:3:5: error: text", and as pocl does, "error: FILE:3:5: text".
var diagnostic = sync.OnceValue(func() *regexp.Regexp {
	const (
		pocl  = `(?:fatal )?error: .*?:(\d+):(\d+)(?: <.*?>)?:`
		clang = `(?:.*?:)??(\d+):(\d+): (?:fatal )?error:`
	)
	return regexp.MustCompile(`(?m)^(?:` + pocl + `|` + clang + `) (.*?)\r?$`)
})

func newBuildError(source, log string) *BuildError {
	e := &BuildError{Log: log}
	lines := strings.Split(source, "\n")
	for _, match := range diagnostic().FindAllStringSubmatch(log, -1) {
		line, _ := strconv.Atoi(match[1] + match[3])
		column, _ := strconv.Atoi(match[2] + match[4])
		inOtherFile := strings.Contains(match[0], "<built-in>:") || strings.Contains(match[0], ".h:")
		if line < 1 || line > len(lines) || inOtherFile {
			return &BuildError{Log: log}
		}
		e.Problems = append(e.Problems, Problem{line, column, match[5], strings.TrimRight(lines[line-1], "\r")})
	}
	return e
}

type programKey struct{ source, options string }

// maxPrograms bounds the compiled programs that a device keeps. One that is forgotten is compiled again when needed.
const maxPrograms = 128

// build returns the program for source, compiling it if that has not been done.
func (j *job) build(source, options string) (*cl.Program, error) {
	c, key := j.context, programKey{source, options}
	if p := c.programs[key]; p != nil {
		return p, nil
	}
	if len(c.programs) >= maxPrograms {
		c.forgetPrograms()
	}
	var log string
	var err error
	j.await("compiling a kernel", func() {
		var p *cl.Program
		p, log, err = c.queue.Build(source, options)
		if err == nil {
			c.programs[key] = p
		}
	})
	if err != nil && (log != "" || errors.Is(err, cl.BuildFailure)) {
		err = newBuildError(source, log)
	}
	return c.programs[key], err
}

func (c *context) forgetPrograms() {
	for _, p := range c.programs {
		p.Release()
	}
	clear(c.programs)
}

// kernel returns the kernel of that name in source, or its only kernel if the name is empty.
func (j *job) kernel(source, options, name string) (cl.Kernel, error) {
	var names []string
	if strings.TrimSpace(source) != "" {
		p, err := j.build(source, options)
		if err != nil {
			return cl.Kernel{}, err
		}
		for _, k := range p.Kernels {
			if k.Name == name || name == "" && len(p.Kernels) == 1 {
				return k, nil
			}
			names = append(names, k.Name)
		}
	}
	all := strings.Join(names, ", ")
	switch {
	case len(names) == 0:
		return cl.Kernel{}, errors.New(`the source has no kernel: one begins with "kernel void"`)
	case name == "":
		return cl.Kernel{}, fmt.Errorf("the source has the kernels %s: choose one with KernelNamed", all)
	}
	return cl.Kernel{}, fmt.Errorf("the source has no kernel %q, only %s", name, all)
}
