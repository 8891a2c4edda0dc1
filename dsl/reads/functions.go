package reads

import (
	"os"
	"reflect"
	"regexp"
	"strings"
	"sync"
)

// followed has the linked functions whose first argument names their sources.
var followed = sync.OnceValue(func() map[string]Kind {
	kinds := map[string]Kind{}
	for kind, names := range map[Kind]string{
		Content: `os.Open os.OpenFile os.ReadFile os.ReadDir io/ioutil.ReadFile io/ioutil.ReadDir archive/zip.OpenReader
			linalg.LoadCSR linalg.LoadDense sched.ReadFiles`,
		Status:   "os.Stat os.Lstat",
		Matches:  "path/filepath.Glob",
		Variable: "os.Getenv os.LookupEnv",
		written:  "os.Create os.WriteFile io/ioutil.WriteFile",
	} {
		for name := range strings.FieldsSeq(names) {
			kinds[name] = kind
		}
	}
	return kinds
})

// unfollowed matches the other linked functions that can reach files, the environment, programs or the network.
var unfollowed = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\(\*?)?(os/exec|os/user|net|net/(http|rpc|smtp|textproto)[\w/]*|crypto/tls|debug/\w+|go/(build|importer|parser))\.` +
		`|^syscall\.|^os\.(DirFS|Environ|ExpandEnv|Link|NewFile|Open\w*Root|Readlink|Rename|StartProcess|Symlink|User)|^path/filepath\.(Walk|Eval)|\.Parse(Files|Glob)$`)
})

// Watched returns what a cell gets for the linked function f with that full name.
func Watched(name string, f any) any {
	if !watching() {
		return f
	}
	kind, ok := followed()[strings.TrimPrefix(name, "github.com/gophernb/gophernb/stdlib/")]
	if !ok && !unfollowed().MatchString(name) {
		return f
	}
	real := reflect.ValueOf(f)
	return reflect.MakeFunc(real.Type(), func(args []reflect.Value) []reflect.Value {
		switch {
		case !ok:
			Note(Unknown, "")
		case name == "os.OpenFile" && int(args[1].Int())&os.O_WRONLY != 0:
		case args[0].Kind() == reflect.Slice:
			for _, path := range args[0].Seq2() {
				Note(kind, path.String())
			}
		default:
			Note(kind, args[0].String())
		}
		if real.Type().IsVariadic() {
			return real.CallSlice(args)
		}
		return real.Call(args)
	}).Interface()
}
