package interp

import (
	"reflect"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/layout"
)

// An instance is a text with the variables that yaegi has made for one activation.
type instance struct {
	*text
	a    *activation
	at   []unsafe.Pointer // the address of each of the text's registers
	stop *bool
	exit *int
	run  func()
}

func (a *activation) newInstance(t *text) *instance {
	in := &instance{text: t, a: a}
	in.run = t.makeVariables(in)
	return in
}

// bind is called by the text with the addresses of its variables.
func (in *instance) bind(stop *bool, exit *int, variables ...any) {
	in.stop, in.exit, in.at = stop, exit, make([]unsafe.Pointer, len(in.regs))
	for i := range in.regs {
		in.at[i] = reflect.ValueOf(variables[i]).UnsafePointer()
	}
	steps := make([]step, len(in.steps))
	for i, ops := range in.steps {
		steps[i] = step{in.a, ops}
		*variables[len(in.regs)+i].(**step) = &steps[i]
	}
}

// takeRegisters moves registers from wherever they are to the instance's variables.
// It returns the function that runs the text on those variables.
func (in *instance) takeRegisters() (run func()) {
	a := in.a
	for i, r := range in.regs {
		if a.at[r] != in.at[i] {
			layout.Move(layout.Word(a.program.typeOf(r)), in.at[i], a.at[r])
			a.at[r] = in.at[i]
		}
	}
	a.stop, a.exit = in.stop, in.exit
	return in.run
}

// runLoop runs the text of a loop.
func (a *activation) runLoop(t *text) {
	if a.loops == nil {
		a.loops = map[*text]*instance{}
	}
	if a.loops[t] == nil {
		a.loops[t] = a.newInstance(t)
	}
	a.loops[t].takeRegisters()()
}
