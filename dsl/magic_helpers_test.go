package dsl_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gophernb/gophernb/dsl"
	"github.com/gophernb/gophernb/dsl/cellerr"
	"github.com/gophernb/gophernb/internal/hosting/hostingtest"
	"github.com/gophernb/gophernb/stdlib/display"
)

// A desk is a session in an empty folder, as a user sees it.
type desk struct {
	testing.TB
	*dsl.Session
	cells     int
	committed []dsl.Cell
}

func newDesk(t testing.TB, cells ...string) *desk {
	t.Chdir(t.TempDir())
	flags := flag.CommandLine // a cell that is a program replaces it
	t.Cleanup(func() { flag.CommandLine = flags })
	d := &desk{TB: t}
	session, err := dsl.New(dsl.Options{Committed: func(c dsl.Cell) { d.committed = append(d.committed, c) }})
	if err != nil {
		t.Fatal(err)
	}
	d.Session = session
	hostingtest.Install(t, d.Host())
	for _, source := range cells {
		d.prints(source)
	}
	return d
}

// try runs a cell, and returns what it printed followed by its value.
func (d *desk) try(source string) (string, *dsl.Error) {
	file, err := os.Create(filepath.Join(d.TempDir(), "out"))
	if err != nil {
		d.Fatal(err)
	}
	stdout, stderr := os.Stdout, os.Stderr
	os.Stdout, os.Stderr = file, file
	d.cells++
	result, failure := d.Run(dsl.Cell{Name: fmt.Sprintf("In[%d]", d.cells), Source: source})
	os.Stdout, os.Stderr = stdout, stderr
	_ = file.Close()
	out, _ := os.ReadFile(file.Name())
	return strings.ReplaceAll(string(out), "\r\n", "\n") + result[display.Text], failure
}

func (d *desk) prints(source string, parts ...string) string {
	d.Helper()
	out, err := d.try(source)
	if err != nil {
		d.Fatalf("%s\nfailed: %v\n%s", source, err, out)
	}
	d.has(source, out, parts)
	return out
}

func (d *desk) fails(source string, kind cellerr.Kind, parts ...string) string {
	d.Helper()
	out, err := d.try(source)
	if err == nil || err.Kind != kind {
		d.Fatalf("%s\ngave %+v, want a %s\n%s", source, err, kind, out)
	}
	d.has(source, out+err.Error(), parts)
	return out + err.Error()
}

// has checks that text has each part, or lacks it if it begins with "not ".
func (d *desk) has(source, text string, parts []string) {
	d.Helper()
	for _, part := range parts {
		if wanted, negated := strings.CutPrefix(part, "not "); strings.Contains(text, wanted) == negated {
			d.Errorf("%s\ngave\n%s\nwant %q", source, text, part)
		}
	}
}
