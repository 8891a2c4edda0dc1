package replace

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"reflect"
	"runtime"

	"github.com/gophernb/gophernb/dsl/rt"
)

// addCallbacks adds the functions that call a cell's code in goroutines of the library's own.
// A panic there would end the process, and lose all variables, so these calls are guarded.
func addCallbacks(all map[string]any) {
	all["runtime.SetFinalizer"] = setFinalizer
	all["runtime.addCleanup"] = func(p *byte, cleanup func()) runtime.Cleanup {
		group := rt.Current().Group()
		return runtime.AddCleanup(p, func(f func()) { group.Guard(f) }, cleanup)
	}
	all["(*os/exec.Cmd).Start"] = func(cmd *exec.Cmd) error {
		defer guardStreams(cmd)()
		return cmd.Start()
	}
	all["(*os/exec.Cmd).Run"] = func(cmd *exec.Cmd) error {
		defer guardStreams(cmd)()
		return cmd.Run()
	}
	all["(*os/exec.Cmd).Output"] = func(cmd *exec.Cmd) ([]byte, error) {
		defer guardStreams(cmd)()
		return cmd.Output()
	}
	all["(*os/exec.Cmd).CombinedOutput"] = func(cmd *exec.Cmd) ([]byte, error) {
		defer guardStreams(cmd)()
		return cmd.CombinedOutput()
	}
}

func setFinalizer(object, finalizer any) {
	if f := reflect.ValueOf(finalizer); f.Kind() == reflect.Func && !f.Type().IsVariadic() && f.Type().NumIn() == 1 {
		group := rt.Current().Group()
		withoutResults := reflect.FuncOf([]reflect.Type{f.Type().In(0)}, nil, false)
		finalizer = reflect.MakeFunc(withoutResults, func(args []reflect.Value) []reflect.Value {
			group.Guard(func() { f.Call(args) })
			return nil
		}).Interface()
	}
	runtime.SetFinalizer(object, finalizer)
}

// A guardedStream is a reader or a writer whose panics are errors of a cell.
type guardedStream struct {
	group  *rt.Group
	stream any
}

var errPanicked = errors.New("the stream has panicked")

func (s guardedStream) Read(p []byte) (n int, err error) {
	err = errPanicked
	s.group.Guard(func() { n, err = s.stream.(io.Reader).Read(p) })
	return n, err
}

func (s guardedStream) Write(p []byte) (n int, err error) {
	err = errPanicked
	s.group.Guard(func() { n, err = s.stream.(io.Writer).Write(p) })
	return n, err
}

// guardStreams guards the streams that package exec will copy to and from the command, which it picks up at the start.
func guardStreams(cmd *exec.Cmd) (restore func()) {
	restoreIn, restoreOut, restoreErr := guardStream(&cmd.Stdin), guardStream(&cmd.Stdout), guardStream(&cmd.Stderr)
	return func() {
		restoreIn()
		restoreOut()
		restoreErr()
	}
}

func guardStream[Stream any](field *Stream) (restore func()) {
	stream := *field
	if _, isFile := any(stream).(*os.File); isFile || any(stream) == nil {
		return func() {}
	}
	*field = any(guardedStream{rt.Current().Group(), stream}).(Stream)
	return func() { *field = stream }
}
