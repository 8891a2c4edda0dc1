package replace

import (
	"fmt"
	"io"
	"os"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/rt"
)

// The process's own standard files, whatever a cell assigns to os.Stdout and os.Stderr.
var stdout, stderr = os.Stdout, os.Stderr

// A standardFile is stdout or stderr. What a goroutine writes to it goes to the cell that started the goroutine.
type standardFile os.File

func (f *standardFile) Write(text []byte) (int, error) {
	return rt.Current().Group().CellRun.Write((*os.File)(f), text)
}

// Routed returns w, unless that is standard output or error.
// For those it returns a writer that sends each goroutine's text to the cell that started the goroutine.
func Routed(w io.Writer) io.Writer {
	if f, ok := w.(*os.File); ok && (f == stdout || f == stderr) {
		return (*standardFile)(f)
	}
	return w
}

// addPrinting adds the functions that print without a parameter of type io.Writer.
// Package lower sees to it that every argument and receiver of that type is [Routed].
func addPrinting(all map[string]any) {
	all["fmt.Print"] = func(v ...any) (int, error) { return fmt.Fprint(Routed(os.Stdout), v...) }
	all["fmt.Println"] = func(v ...any) (int, error) { return fmt.Fprintln(Routed(os.Stdout), v...) }
	all["fmt.Printf"] = func(format string, v ...any) (int, error) {
		return fmt.Fprintf(Routed(os.Stdout), format, v...)
	}
	all["(*os.File).Write"] = func(f *os.File, text []byte) (int, error) { return Routed(f).Write(text) }
	all["(*os.File).WriteString"] = func(f *os.File, text string) (int, error) {
		return Routed(f).Write(unsafe.Slice(unsafe.StringData(text), len(text))) // with no copy, as package os does
	}
	all["io.MultiWriter"] = func(writers ...io.Writer) io.Writer {
		routed := make([]io.Writer, len(writers))
		for i, w := range writers {
			routed[i] = Routed(w)
		}
		return io.MultiWriter(routed...)
	}
}
