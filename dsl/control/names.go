package control

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/layout"
)

// A story calls goroutines, variables, locks and channels by the names that the source gives them.

// A variable is memory that has a name in the source.
type variable struct {
	address unsafe.Pointer
	name    string
	t       reflect.Type
}

// timerName is the name of a goroutine that a timer starts.
const timerName = "timer"

// startedFunction matches a line that starts a function which has a name, or a literal that only calls one.
var startedFunction = regexp.MustCompile(`(?:\bgo\s+|\.Go\()` +
	`(?:func\(\)(?: error)? \{ (?:return )?([\pL_][\pL\pN_]*)\([^;{}]*\) \}|([\pL_][\pL\pN_.]*))`)

// nameGoroutine names a goroutine after its go statement.
func nameGoroutine(start Place) string {
	all := startedFunction.FindAllStringSubmatch(start.Text, -1)
	if len(all) == 1 && all[0][2] != "func" {
		return all[0][1] + all[0][2]
	}
	return fmt.Sprint("func at line ", start.Line)
}

// unique adds a number to a name that has been given before.
func (s *Story) unique(name string) string {
	s.names[name]++
	if n := s.names[name]; n > 1 {
		return fmt.Sprintf("%s #%d", name, n)
	}
	return name
}

// Declare follows the making of a variable that has a name.
func Declare(p unsafe.Pointer, site *Site) {
	if s := active.result.Story; s != nil {
		s.variables = append(s.variables, variable{p, site.Name, site.Type})
	}
}

// DeclareElements follows the making of a slice that has a name.
func DeclareElements(slice layout.Slice, site *Site) {
	if s := active.result.Story; s != nil {
		s.variables = append(s.variables, variable{slice.Data, site.Name, reflect.ArrayOf(slice.Cap, site.Type)})
	}
}

// nameAt names the memory at p by the variable that holds it, or else as the operation's source does.
func (s *Story) nameAt(p unsafe.Pointer, site *Site) string {
	for _, v := range slices.Backward(s.variables) {
		if offset := uintptr(p) - uintptr(v.address); offset < v.t.Size() {
			return v.name + pathTo(v.t, offset, site.Type)
		}
	}
	if site.Name == "" {
		return "an unnamed value"
	}
	return site.Name
}

// pathTo returns the selectors and indices from a value of type t to its part of the wanted type at an offset.
func pathTo(t reflect.Type, offset uintptr, wanted reflect.Type) string {
	switch {
	case t == wanted && offset == 0 || !isUsers(t):
	case t.Kind() == reflect.Array:
		size := t.Elem().Size()
		return fmt.Sprintf("[%d]%s", offset/size, pathTo(t.Elem(), offset%size, wanted))
	case t.Kind() == reflect.Struct:
		for field := range t.Fields() {
			if offset-field.Offset < field.Type.Size() {
				return "." + field.Name + pathTo(field.Type, offset-field.Offset, wanted)
			}
		}
	}
	return ""
}

// nameObject names a lock or the like when it is first used.
func (s *Story) nameObject(p unsafe.Pointer, hint *Site) string { return s.unique(s.nameAt(p, hint)) }

// madeContext matches a line that gives a new context a name.
var madeContext = regexp.MustCompile(`([\pL_][\pL\pN_.]*), *[\pL\pN_.]+ *:?= *context\.With`)

// nameChannel names a channel where it is made. If that fails, its first use names it.
func (s *Story) nameChannel(site *Site) string {
	if site.Name != "" {
		return s.unique(site.Name)
	}
	if match := madeContext.FindStringSubmatch(here().Text); match != nil {
		return s.unique(match[1] + ".Done()")
	}
	return ""
}
