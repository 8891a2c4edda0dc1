package commands

import (
	"fmt"
	"go/types"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/gophernb/gophernb/dsl/cellerr"
	"github.com/gophernb/gophernb/dsl/check"
	"github.com/gophernb/gophernb/dsl/notice"
	"github.com/gophernb/gophernb/dsl/standalone"
	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/param"
)

const paramHelp = `Sets a parameter, as gophernb run -p and papermill do.
Later calls of Param(NAME, default) return the value.
A variable or constant called NAME takes it now, and keeps its type.`

// splitSetting divides the argument of %param.
func splitSetting(args string) (name, value string, ok bool) {
	name, value, ok = strings.Cut(args, "=")
	name = strings.TrimSpace(name)
	return name, strings.TrimSpace(value), ok && param.IsName(name)
}

func (r *script) param(c call) (display.Bundle, *cellerr.Error) {
	name, value, ok := splitSetting(c.Args)
	if !ok {
		return nil, c.misused()
	}
	param.Set(name, value)
	r.Commit(c.as(c.Name + " " + c.Args))

	var decl *check.Decl
	var variable reflect.Value
	r.Look(func(s standalone.Session) { decl, variable = s.Scope.Lookup(name), s.Value(name) })
	var err error
	switch {
	case decl != nil && decl.Problem == "" && decl.Kind == check.Var:
		err = param.Read(name, variable.Addr().Interface())
	case decl != nil && decl.Problem == "" && decl.Kind == check.Const:
		var source string
		source, err = redeclare(decl.Object)
		if err == nil {
			return r.RunGo(c.as(source))
		}
	case slices.ContainsFunc(param.InUse(), func(s param.Setting) bool { return s.Name == name }):
		notice.Send("Param has read " + name + " already: its cell must run again to get the new value.")
	}
	if err != nil {
		return nil, c.fail(cellerr.Parameter, "%v", err)
	}
	return nil, nil
}

// redeclare returns a declaration of a constant with the value of the parameter of its name.
func redeclare(c types.Object) (string, error) {
	basic := c.Type().Underlying().(*types.Basic)
	typ := check.TypeString(c.Type())
	var into any
	format := "%#v"
	switch info := basic.Info(); {
	case typ == "time.Duration":
		into = new(time.Duration)
	case info&types.IsBoolean != 0:
		into = new(bool)
	case info&types.IsString != 0:
		into = new(string)
	case info&types.IsUnsigned != 0:
		into = new(uint64)
	case info&types.IsInteger != 0:
		into = new(int64)
	default:
		into, format = new(float64), "1.0 * %#v" // The product keeps a whole number from becoming an integer.
	}
	if basic.Info()&types.IsUntyped != 0 {
		typ = ""
	}
	err := param.Read(c.Name(), into)
	return fmt.Sprintf("const %s %s = "+format, c.Name(), typ, reflect.ValueOf(into).Elem().Interface()), err
}
