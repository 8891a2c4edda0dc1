package gpu

import (
	"embed"
	"fmt"

	"github.com/gophernb/gophernb/stdlib/gpu/internal/cl"
)

// The ready kernels are written for a type T, which is defined when they are compiled.
//
//go:embed kernels/*.cl
var kernels embed.FS

// Source returns the OpenCL C of a ready kernel: "matvec", "reduce", or the name of a [Rung]. It panics on other names.
// T stands for the type of the elements.
func Source(name string) string {
	text, err := kernels.ReadFile("kernels/" + name + ".cl")
	if err != nil {
		panic(fmt.Sprintf("gpu: there is no ready kernel %q", name))
	}
	return string(text)
}

// ready returns a ready kernel for a type of element, with its arguments set.
// Each argument is a *memory, or an int, which is passed as an int32.
func (j *job) ready(name string, element scalar, macros string, args ...any) (cl.Kernel, error) {
	if element.name == "double" && !j.Float64 {
		return cl.Kernel{}, fmt.Errorf("%s has no float64: use float32", j.Name)
	}
	options := fmt.Sprintf("-D T=%[1]s -D T4=%[1]s4 -D T8=%[1]s8 %s", element.name, macros)
	k, err := j.kernel(Source(name), options, "")
	if err != nil {
		return k, err
	}
	for i, arg := range args {
		if m, ok := arg.(*memory); ok {
			err = k.SetMemory(i, m.Memory)
		} else {
			var value []byte
			value, err = scalarFor[int32]("int").encode(arg)
			if err == nil {
				err = k.SetValue(i, value)
			}
		}
		if err != nil {
			return k, err
		}
	}
	return k, nil
}

// maxElements keeps every index in a ready kernel within an int, with room for tiles that reach past the edge.
const maxElements = 1<<31 - 1<<20

// operands checks the arguments of a product: result, then the two factors. It names them in errors.
func operands(names string, args ...any) (arrays [3]array, err error) {
	for i, parse := range []func(any) (array, error){resultOf, arrayOf, arrayOf} {
		a, err := parse(args[i])
		arrays[i] = a
		switch {
		case err != nil:
			return arrays, fmt.Errorf("cannot use %c: %w", names[i], err)
		case !a.element.isFloat():
			return arrays, fmt.Errorf("%c holds %v, and a product needs float32 or float64", names[i], a.element)
		case a.element != arrays[0].element:
			return arrays, fmt.Errorf("%c holds %v but %c holds %v", names[0], arrays[0].element, names[i], a.element)
		case a.len() > maxElements:
			return arrays, fmt.Errorf("%c has %d elements, and the limit is %d", names[i], a.len(), maxElements)
		case i > 0 && a.buffer != nil && a.buffer == arrays[0].buffer:
			const format = "%c and %c are one buffer, which would be overwritten while it is read"
			return arrays, fmt.Errorf(format, names[0], names[i])
		}
	}
	return arrays, nil
}

// product places the operands on the device, calls compute, and fetches the result.
func (j *job) product(arrays [3]array, compute func(result, left, right *memory) error) (err error) {
	var m [3]*memory
	for i, a := range arrays {
		if i == 2 && a.sameHost(arrays[1]) {
			m[2] = m[1]
			continue
		}
		isFactor := i > 0
		m[i], err = j.place(a, isFactor)
		if err != nil {
			return err
		}
	}
	if err := compute(m[0], m[1], m[2]); err != nil {
		return err
	}
	return j.download(arrays[0], m[0])
}

// groupSize returns the size of work-group for one-dimensional ready kernels, a power of two.
func (d *Device) groupSize() int {
	size := 256
	for size > max(d.MaxGroup, 1) {
		size /= 2
	}
	return size
}
