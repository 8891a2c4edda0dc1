package commands

import (
	"cmp"
	"fmt"
	"go/types"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/gophernb/gophernb/dsl/cellerr"
	"github.com/gophernb/gophernb/dsl/check"
	"github.com/gophernb/gophernb/dsl/standalone"
	"github.com/gophernb/gophernb/stdlib/display"
)

// briefWidth is how many characters %who shows of a type or a value.
const briefWidth = 48

const whoHelp = `Lists what the cells have declared.
Each name has its type, the start of its value, and its cell, or the reason why it cannot be used.`

func (r *script) who(call) (display.Bundle, *cellerr.Error) {
	r.Look(printDeclarations)
	return nil, nil
}

var kindNames = [...]string{
	check.Import: "import",
	check.Const:  "const",
	check.Type:   "type",
	check.Func:   "func",
	check.Method: "method",
	check.Var:    "var",
}

func printDeclarations(s standalone.Session) {
	decls := slices.SortedFunc(s.Scope.Decls(), func(a, b *check.Decl) int { return strings.Compare(a.Name, b.Name) })
	if len(decls) == 0 {
		fmt.Println("Nothing is declared.")
		return
	}
	rows := [][]string{{"Name", "Kind", "Type", "Cell", "Value"}}
	for _, d := range decls {
		var typ, value string
		switch obj := d.Object.(type) {
		case nil:
		case *types.PkgName:
			value = obj.Imported().Path()
		case *types.Const:
			typ, value = check.TypeString(obj.Type()), obj.Val().String()
		case *types.TypeName:
			typ = check.TypeString(obj.Type().Underlying())
		default:
			typ, value = check.TypeString(obj.Type()), brief(s.Value(d.Name), 3)
		}
		problem := strings.Join(strings.Fields(d.Problem), " ")
		rows = append(rows, []string{d.Name, kindNames[d.Kind], shorten(typ), d.Cell, cmp.Or(problem, shorten(value))})
	}
	printColumns(rows)
}

func shorten(text string) string {
	if runes := []rune(text); len(runes) > briefWidth {
		return string(runes[:briefWidth-1]) + "…"
	}
	return text
}

// brief writes the start of a value.
// A goroutine may be changing the value, so brief calls none of its methods and reads the entries of no map.
func brief(v reflect.Value, depth int) string {
	list := func(n int, item func(int) reflect.Value) (text string) {
		for i := 0; i < n && len(text) <= briefWidth; i++ {
			text += " " + brief(item(i), depth-1)
		}
		return strings.TrimPrefix(text, " ")
	}
	switch kind := v.Kind(); {
	case kind == reflect.Invalid:
		return ""
	case depth < 0:
		return "…"
	case scalar(v) != "":
		return scalar(v)
	case kind == reflect.Struct:
		return "{" + list(v.NumField(), v.Field) + "}"
	case kind != reflect.Array && v.IsNil():
		return "nil"
	case kind == reflect.Array || kind == reflect.Slice:
		text := "[" + list(v.Len(), v.Index) + "]"
		if len(text) > briefWidth {
			text = fmt.Sprintf("(%d) %s", v.Len(), text)
		}
		return text
	case kind == reflect.Map:
		return fmt.Sprintf("map of %d", v.Len())
	case kind == reflect.Chan:
		return fmt.Sprintf("holds %d of %d", v.Len(), v.Cap())
	case kind == reflect.Pointer:
		return "&" + brief(v.Elem(), depth-1)
	case kind == reflect.Interface:
		return brief(v.Elem(), depth)
	}
	return v.Kind().String()
}

// scalar writes a number, a boolean, a time or the start of a string. For any other value it returns "".
func scalar(v reflect.Value) string {
	switch kind := v.Kind(); {
	case v.Type() == reflect.TypeFor[time.Duration]():
		return time.Duration(v.Int()).String()
	case v.Type() == reflect.TypeFor[time.Time]() && v.CanInterface():
		return v.Interface().(time.Time).Format(time.DateTime)
	case v.CanInt():
		return fmt.Sprint(v.Int())
	case v.CanUint():
		return fmt.Sprint(v.Uint())
	case v.CanFloat():
		return fmt.Sprintf("%.6g", v.Float())
	case v.CanComplex():
		return fmt.Sprintf("%.6g", v.Complex())
	case kind == reflect.Bool:
		return fmt.Sprint(v.Bool())
	case kind == reflect.String:
		return fmt.Sprintf("%.*q", briefWidth, v.String())
	}
	return ""
}
