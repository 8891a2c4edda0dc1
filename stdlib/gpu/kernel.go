package gpu

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/stdlib/gpu/internal/cl"
)

// A Kernel is a function in OpenCL C that a device runs once for each work-item.
type Kernel struct {
	device       *Device
	source, name string
	params       []param
}

// Kernel compiles source, which holds one kernel. If that fails, the error is a [*BuildError] with the lines at fault.
func (d *Device) Kernel(source string) (*Kernel, error) { return d.KernelNamed("", source) }

// KernelNamed is [Device.Kernel] for one of several kernels in source, which is compiled only once for them all.
func (d *Device) KernelNamed(name, source string) (k *Kernel, err error) {
	_, err = d.do(func(j *job) error {
		compiled, err := j.kernel(source, "", name)
		if err != nil {
			return err
		}
		params, err := paramsOf(compiled, source)
		if err == nil {
			k = &Kernel{d, source, compiled.Name, params}
		}
		return err
	})
	return k, err
}

// String returns the kernel's signature.
func (k *Kernel) String() string {
	if k == nil {
		return "no kernel"
	}
	texts := make([]string, len(k.params))
	for i, p := range k.params {
		texts[i] = p.String()
	}
	return k.name + "(" + strings.Join(texts, ", ") + ")"
}

// Local is the argument for a pointer to local memory: that many elements for each work-group.
type Local int

// Run runs the kernel on a grid and waits for it. There is an argument for each parameter:
//
//   - for a number, any Go number that its type can hold
//   - for a global or constant pointer, a slice, matrix or [Buffer] of exactly that type of element.
//     Slices and matrices are copied to the device, and back again unless the pointer is to const.
//   - for a local pointer, a [Local]
//
// A write just past the end of an array is an error, and then no slice is changed.
func (k *Kernel) Run(grid Grid, args ...any) (Timing, error) {
	if k == nil {
		return Timing{}, errors.New("gpu: the kernel is nil: look at the error that Device.Kernel returned with it")
	}
	return k.device.do(func(j *job) error {
		compiled, err := j.kernel(k.source, "", k.name)
		if err != nil {
			return err
		}
		if len(args) != len(k.params) {
			return fmt.Errorf("%v takes %d arguments after the grid, not %d", k, len(k.params), len(args))
		}
		grid, err = grid.fit(compiled, j.Device)
		if err != nil {
			return err
		}
		c := call{job: j, kernel: compiled, local: compiled.LocalMemory}
		for i, p := range k.params {
			if err := c.bind(i, p, args[i]); err != nil {
				return fmt.Errorf("argument %d of %s, for %v: %w", i+1, k.name, p, err)
			}
		}
		if c.local > j.LocalMemory {
			return fmt.Errorf("%s needs %s of local memory for each group, and %s has %s",
				k.name, bytesText(c.local), j.Name, bytesText(j.LocalMemory))
		}
		if err := j.launch(compiled, grid, nil); err != nil {
			return err
		}
		return c.finish(grid)
	})
}

// A call is one run of a user's kernel.
type call struct {
	*job
	kernel cl.Kernel
	arrays []binding
	local  int // bytes
}

// A binding is an array that a kernel has been given.
type binding struct {
	array
	memory  *memory
	name    string
	written bool
}

func (c *call) bind(i int, p param, arg any) error {
	n, isLocal := arg.(Local)
	switch {
	case p.Space == cl.Local && (!isLocal || n < 1 || n > 1<<30):
		const format = "local memory is given by its number of elements, as in gpu.Local(256), not as %s"
		return fmt.Errorf(format, describe(arg))
	case p.Space == cl.Local:
		size := int(n) * p.width * p.element.size()
		c.local += size
		if c.local > c.LocalMemory {
			return nil // Run reports the error, once it knows the sum.
		}
		return c.kernel.SetLocal(i, size)
	case isLocal:
		return errors.New("gpu.Local is only for a pointer to local memory")
	case p.Space == cl.Private:
		value, err := p.element.encode(arg)
		if err != nil {
			return err
		}
		return c.kernel.SetValue(i, value)
	}
	m, err := c.bindArray(p, arg)
	if err != nil {
		return err
	}
	return c.kernel.SetMemory(i, m.Memory)
}

func (c *call) bindArray(p param, arg any) (*memory, error) {
	parse := resultOf
	if p.Const {
		parse = arrayOf
	}
	a, err := parse(arg)
	if err != nil {
		return nil, err
	}
	if a.element.name != p.element.name {
		const format = "it holds %v, which is OpenCL's %s; use %v, or change the kernel"
		return nil, fmt.Errorf(format, a.element, a.element.name, p.element)
	}
	// A slice that is passed twice is one array on the device too.
	if i := slices.IndexFunc(c.arrays, func(b binding) bool { return b.sameHost(a) }); i >= 0 {
		c.arrays[i].written = c.arrays[i].written || !p.Const
		return c.arrays[i].memory, nil
	}
	for _, b := range c.arrays {
		if b.written && !p.Const && b.overlaps(a) {
			const format = "it overlaps %s, and both would be copied back; declare the one that is only read as const"
			return nil, fmt.Errorf(format, b.name)
		}
	}
	m, err := c.place(a, true)
	if err != nil {
		return nil, err
	}
	c.arrays = append(c.arrays, binding{a, m, p.Name, !p.Const})
	return m, c.guard(m)
}

// finish looks for writes past the arrays' ends, and copies the results back.
func (c *call) finish(grid Grid) error {
	written := slices.DeleteFunc(c.arrays, func(b binding) bool { return !b.written })
	var first error
	for _, b := range written {
		offset, err := c.overrun(b.memory)
		if err != nil {
			return err
		}
		if offset >= 0 && first == nil {
			const hint = "test the index in the kernel, as in if (i < n)"
			first = fmt.Errorf("%s, run as %v, wrote %s[%d], past the end of its %d elements: %s",
				c.kernel.Name, grid, b.name, offset/b.element.size(), b.len(), hint)
		}
	}
	for _, b := range written {
		if first == nil {
			first = c.download(b.array, b.memory)
		}
	}
	return first
}

// describe names an argument for a message, without the elements of one that may be large.
func describe(arg any) string {
	if v := reflect.ValueOf(arg); arg == nil || v.Kind() <= reflect.Complex128 {
		return fmt.Sprint(arg)
	}
	return fmt.Sprintf("a %T", arg)
}
