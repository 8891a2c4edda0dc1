// Package gpu runs code on graphics processors, through the OpenCL driver of any vendor.
//
//	dev, err := gpu.Default()
//	scale, err := dev.Kernel(`kernel void scale(global float *x, float a) { x[get_global_id(0)] *= a; }`)
//	timing, err := scale.Run(gpu.Items(len(xs)), xs, 2.5)
//
// Data are slices of numbers, matrices, and Buffers. A slice or matrix is copied to the device for one call,
// and copied back if the call may have changed it. A [Buffer] stays on the device.
// [Device.Mul], [Device.MatVec] and [Reduce] are ready-made kernels.
//
// Each call returns when the device has finished, with a [Timing] that keeps transfer and computation apart.
// Calls from several goroutines take turns.
package gpu

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gophernb/gophernb/internal/origin"
	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/gpu/internal/cl"
	"github.com/gophernb/gophernb/stdlib/plot"
)

// A Device is a processor that runs kernels. The methods of a nil Device return [ErrNoDevice].
type Device struct {
	Name   string
	Kind   Kind
	Driver string
	// Units is the number of compute units: the multiprocessors of a GPU, or the hardware threads of a CPU.
	Units int
	// Memory is the size of global memory, and LocalMemory that of one work-group's, in bytes.
	Memory, LocalMemory int
	// MaxGroup is the most work-items in a work-group.
	MaxGroup int
	// Float64 says that kernels may use double.
	Float64 bool

	handle   cl.Device
	turn     chan struct{}          // holds a token while a call has the device
	leftover atomic.Pointer[string] // what an interrupted call has left running
	held     atomic.Int64           // bytes allocated
	context  *context               // made when first needed
}

// A Kind is a class of device. [Devices] lists them in this order.
type Kind int

const (
	DiscreteGPU   Kind = iota // has memory of its own
	IntegratedGPU             // shares the CPU's memory
	CPU
	Accelerator // anything else, which is most often an emulator of an FPGA
)

func (k Kind) String() string {
	switch k {
	case DiscreteGPU:
		return "GPU"
	case IntegratedGPU:
		return "integrated GPU"
	case CPU:
		return "CPU"
	}
	return "accelerator"
}

// ErrNoDevice says that this machine has no OpenCL device.
var ErrNoDevice = errors.New("gpu: no OpenCL device")

// choiceVariable names the environment variable that chooses the default device.
const choiceVariable = "GOPHERNB_GPU"

// Default returns the first of [Devices], which is a real GPU if there is one. The environment variable GOPHERNB_GPU
// chooses another, by its number in that list or a part of its name; "none" hides them all.
// The error matches [ErrNoDevice] and says what to install.
func Default() (*Device, error) { return Devices().choose(os.Getenv(choiceVariable)) }

// A List is a list of devices. It shows as a table.
type List []*Device

// Devices returns this machine's devices, best first. The first call loads their drivers.
func Devices() List {
	origin.Note(origin.Machine)
	if os.Getenv(choiceVariable) == "none" {
		return nil
	}
	devices, _ := discover()
	return slices.Clone(devices)
}

var discover = sync.OnceValues(func() (devices List, faults []error) {
	handles, faults := cl.Devices()
	for _, h := range handles {
		if h.Number(cl.DeviceAvailable) != 0 && h.Number(cl.DeviceHasCompiler) != 0 {
			devices = append(devices, newDevice(h))
		}
	}
	devices.rank()
	return devices, faults
})

func newDevice(h cl.Device) *Device {
	kind := Accelerator
	switch bits := h.Number(cl.DeviceType); {
	case bits&cl.TypeCPU != 0:
		kind = CPU
	case bits&cl.TypeGPU != 0 && h.Number(cl.DeviceUnifiedMemory) != 0:
		kind = IntegratedGPU
	case bits&cl.TypeGPU != 0:
		kind = DiscreteGPU
	}
	return &Device{
		Name:        h.Text(cl.DeviceName),
		Kind:        kind,
		Driver:      h.Platform() + " " + h.Text(cl.DeviceDriverVersion),
		Units:       h.Number(cl.DeviceComputeUnits),
		Memory:      h.Number(cl.DeviceMemory),
		LocalMemory: h.Number(cl.DeviceLocalMemory),
		MaxGroup:    h.Number(cl.DeviceMaxGroupSize),
		Float64:     h.Number(cl.DeviceDoubleConfig) != 0,
		handle:      h,
		turn:        make(chan struct{}, 1),
	}
}

func (l List) rank() {
	slices.SortStableFunc(l, func(a, b *Device) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(b.Units, a.Units))
	})
}

func (l List) choose(choice string) (*Device, error) {
	if len(l) == 0 {
		return nil, fmt.Errorf("%w: %s", ErrNoDevice, whyNone())
	}
	isNumber := len(choice) == 1 && '0' <= choice[0] && choice[0] <= '9' // "4090" is part of a name
	var names []string
	for i, d := range l {
		inName := strings.Contains(strings.ToLower(d.Name), strings.ToLower(choice))
		if choice == strconv.Itoa(i) || !isNumber && inName {
			return d, nil
		}
		names = append(names, fmt.Sprintf("%d is %s", i, d.Name))
	}
	return nil, fmt.Errorf("%w matches %s=%s: %s", ErrNoDevice, choiceVariable, choice, strings.Join(names, ", "))
}

func whyNone() string {
	if os.Getenv(choiceVariable) == "none" {
		return choiceVariable + "=none hides them"
	}
	advice := "install your graphics card's driver"
	if runtime.GOOS == "linux" {
		advice += " with its OpenCL part, or pocl, which runs kernels on the CPU (apt install pocl-opencl-icd)"
	}
	advice += ", then start again"
	_, faults := discover()
	for _, fault := range faults {
		advice += "; " + fault.Error()
	}
	return advice
}

// Display shows a row for each device, or what to install.
func (l List) Display() display.Bundle {
	if len(l) == 0 {
		return display.Measurement("No OpenCL device: " + whyNone() + ".").Display()
	}
	t := plot.NewTable("", "device", "kind", "units", "memory", "local memory", "largest group", "float64", "driver")
	for i, d := range l {
		doubles := "no"
		if d.Float64 {
			doubles = "yes"
		}
		memory, local := bytesText(d.Memory), bytesText(d.LocalMemory)
		t.Add(i, d.Name, d.Kind.String(), d.Units, memory, local, d.MaxGroup, doubles, d.Driver)
	}
	t.Measured = true
	return t.Display()
}

func (l List) String() string { return l.Display()[display.Text] }

func (d *Device) String() string {
	if d == nil {
		return display.Measurement("no device").String()
	}
	text := fmt.Sprintf("%s (%v, %d units, %s)", d.Name, d.Kind, d.Units, bytesText(d.Memory))
	return display.Measurement(text).String()
}

func bytesText(n int) string {
	size, units := float64(n), []string{"B", "KiB", "MiB", "GiB", "TiB"}
	for ; size >= 1000 && len(units) > 1; size /= 1024 {
		units = units[1:]
	}
	return fmt.Sprintf("%.3g %s", size, units[0])
}
