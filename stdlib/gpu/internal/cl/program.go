package cl

import "unsafe"

// A Program is compiled source.
type Program struct {
	object
	Kernels []Kernel
}

// A Kernel is an entry point of a program.
type Kernel struct {
	object
	Name   string
	Params []Param
	// Group is the size of work-group that the source requires, or zeros.
	Group [3]int
	// LocalMemory is the size in bytes of the local variables that the source declares.
	LocalMemory int
}

// A Param is a parameter of a kernel.
type Param struct {
	Name, Type string // the type has no qualifiers: "float*"
	Space      Space
	Const      bool // of what it points to
}

// A Space is where a parameter's data lie.
type Space int

const (
	Global Space = 0x119B + iota
	Local
	Constant
	Private
)

// Build compiles source, which is not empty. When that fails it also returns the compiler's log.
func (q *Queue) Build(source, options string) (p *Program, log string, err error) {
	defer keepSignals()()
	text, length := unsafe.StringData(source), len(source)
	program, err := q.create(createProgram, q.context.id, 1,
		uintptr(unsafe.Pointer(&text)), uintptr(unsafe.Pointer(&length)))
	if err != nil {
		return nil, "", err
	}
	const buildLog = 0x1183
	p = &Program{object: program}
	options = "-cl-kernel-arg-info -w " + options // Without -w, drivers print the number of warnings and no more.
	err = q.call(buildProgram, p.id, 1,
		uintptr(unsafe.Pointer(&q.device.id)), uintptr(unsafe.Pointer(cString(options))), 0, 0)
	if err != nil {
		defer p.Release()
		return nil, p.text(getProgramBuildInfo, q.device.id, buildLog), err
	}
	// Asking for the kernels' names instead crashes NVIDIA's driver when there are none.
	for _, id := range list(func(n uintptr, ids *uintptr, count *uint32) error {
		return q.call(createKernels, p.id, n, uintptr(unsafe.Pointer(ids)), uintptr(unsafe.Pointer(count)))
	}) {
		p.Kernels = append(p.Kernels, describe(object{q.table, id}, q.device))
	}
	return p, "", nil
}

func describe(kernel object, d Device) Kernel {
	const (
		name, paramCount, requiredGroup, localMemory = 0x1190, 0x1191, 0x11B1, 0x11B2
		space, typeName, qualifiers, paramName       = 0x1196, 0x1198, 0x1199, 0x119A
		constBit                                     = 1
	)
	k := Kernel{object: kernel, Name: kernel.text(getKernelInfo, name)}
	k.LocalMemory = k.number(getKernelGroupInfo, d.id, localMemory)
	groupBytes := unsafe.Slice((*byte)(unsafe.Pointer(&k.Group)), unsafe.Sizeof(k.Group))
	copy(groupBytes, k.info(getKernelGroupInfo, d.id, requiredGroup))
	for i := range uintptr(k.number(getKernelInfo, paramCount)) {
		p := Param{
			Name:  k.text(getKernelArgInfo, i, paramName),
			Type:  k.text(getKernelArgInfo, i, typeName),
			Space: Space(k.number(getKernelArgInfo, i, space)),
		}
		p.Const = p.Space == Constant || k.number(getKernelArgInfo, i, qualifiers)&constBit != 0
		k.Params = append(k.Params, p)
	}
	return k
}

// Release frees the program and its kernels.
func (p *Program) Release() {
	for _, k := range p.Kernels {
		_ = k.call(releaseKernel, k.id)
	}
	_ = p.call(releaseProgram, p.id)
}

// SetValue, SetMemory and SetLocal set argument i for the runs that follow.
func (k Kernel) SetValue(i int, value []byte) error {
	return k.call(setKernelArg, k.id, uintptr(i), uintptr(len(value)), uintptr(unsafe.Pointer(&value[0])))
}

func (k Kernel) SetMemory(i int, m Memory) error {
	return k.call(setKernelArg, k.id, uintptr(i), unsafe.Sizeof(m.id), uintptr(unsafe.Pointer(&m.id)))
}

func (k Kernel) SetLocal(i, size int) error {
	return k.call(setKernelArg, k.id, uintptr(i), uintptr(size), 0)
}
