package replace

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"log/slog"
	"os"
	"reflect"
	"text/tabwriter"
	"text/template"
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

// addPrinting adds the functions through which cells print, with their writers [Routed].
func addPrinting(all map[string]any) {
	all["fmt.Print"] = func(v ...any) (int, error) { return fmt.Fprint(Routed(os.Stdout), v...) }
	all["fmt.Println"] = func(v ...any) (int, error) { return fmt.Fprintln(Routed(os.Stdout), v...) }
	all["fmt.Printf"] = func(format string, v ...any) (int, error) {
		return fmt.Fprintf(Routed(os.Stdout), format, v...)
	}
	all["fmt.Fprint"] = func(w io.Writer, v ...any) (int, error) { return fmt.Fprint(Routed(w), v...) }
	all["fmt.Fprintln"] = func(w io.Writer, v ...any) (int, error) { return fmt.Fprintln(Routed(w), v...) }
	all["fmt.Fprintf"] = func(w io.Writer, format string, v ...any) (int, error) {
		return fmt.Fprintf(Routed(w), format, v...)
	}
	all["io.WriteString"] = func(w io.Writer, text string) (int, error) { return io.WriteString(Routed(w), text) }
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
	all["io.Copy"] = func(w io.Writer, r io.Reader) (int64, error) { return io.Copy(Routed(w), r) }
	all["bufio.NewWriter"] = func(w io.Writer) *bufio.Writer { return bufio.NewWriter(Routed(w)) }
	all["encoding/json.NewEncoder"] = func(w io.Writer) *json.Encoder { return json.NewEncoder(Routed(w)) }
	all["(*text/template.Template).Execute"] = func(t *template.Template, w io.Writer, data any) error {
		return t.Execute(Routed(w), data)
	}
	// These are called seldom, so reflection costs nothing that matters.
	for name, function := range map[string]any{
		"bufio.NewWriterSize":      bufio.NewWriterSize,
		"encoding/csv.NewWriter":   csv.NewWriter,
		"text/tabwriter.NewWriter": tabwriter.NewWriter,
		"log.New":                  log.New,
		"log.SetOutput":            log.SetOutput,
		"log/slog.NewTextHandler":  slog.NewTextHandler,
		"log/slog.NewJSONHandler":  slog.NewJSONHandler,
	} {
		all[name] = withRoutedWriter(function)
	}
}

// withRoutedWriter wraps a function whose first parameter is an io.Writer.
func withRoutedWriter(function any) any {
	f := reflect.ValueOf(function)
	return reflect.MakeFunc(f.Type(), func(args []reflect.Value) []reflect.Value {
		if w, ok := args[0].Interface().(io.Writer); ok {
			args[0] = reflect.ValueOf(Routed(w))
		}
		return f.Call(args)
	}).Interface()
}
