package cl

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unsafe"
)

// nvidiaDrivers are where NVIDIA's driver may be although no ICD file names it, as in containers.
var nvidiaDrivers = []string{"libnvidia-opencl.so.1", "/usr/local/nvidia/lib64/libnvidia-opencl.so.1"}

// Devices returns the devices of all drivers, and what went wrong with drivers that are installed but do not load.
//
// It asks the system's loader. On Linux the loader is often missing, or does not know a driver,
// so there it also asks the drivers themselves.
func Devices() (devices []Device, faults []error) {
	defer keepSignals()()
	platforms := loaderPlatforms()
	if runtime.GOOS == "linux" {
		for _, name := range registeredDrivers() {
			found, err := driverPlatforms(name)
			platforms = append(platforms, found...)
			if err != nil {
				faults = append(faults, err)
			}
		}
		for _, name := range nvidiaDrivers {
			if found, err := driverPlatforms(name); err == nil {
				platforms = append(platforms, found...)
				break
			}
		}
	}
	for _, p := range platforms {
		const allTypes = 0xFFFFFFFF
		for _, id := range list(func(n uintptr, ids *uintptr, count *uint32) error {
			return p.call(getDeviceIDs, p.id, allTypes, n, uintptr(unsafe.Pointer(ids)), uintptr(unsafe.Pointer(count)))
		}) {
			if !slices.ContainsFunc(devices, func(d Device) bool { return d.id == id }) {
				devices = append(devices, Device{object{p.table, id}, p})
			}
		}
	}
	return devices, faults
}

func loaderPlatforms() (platforms []object) {
	library, err := openLibrary(loaderName())
	if err != nil {
		return nil
	}
	t := new(table)
	for f, name := range names {
		if name == "" {
			continue
		}
		t[f] = symbol(library, name)
		if t[f] == 0 {
			return nil // older than OpenCL 1.2
		}
	}
	for _, id := range t.platforms() {
		platforms = append(platforms, object{t, id})
	}
	return platforms
}

func loaderName() string {
	switch runtime.GOOS {
	case "darwin":
		return "/System/Library/Frameworks/OpenCL.framework/OpenCL"
	case "windows":
		return "OpenCL.dll"
	}
	return "libOpenCL.so.1"
}

func (t *table) platforms() []uintptr {
	return list(func(n uintptr, ids *uintptr, count *uint32) error {
		return t.call(getPlatformIDs, n, uintptr(unsafe.Pointer(ids)), uintptr(unsafe.Pointer(count)))
	})
}

// registeredDrivers returns the libraries that a loader would open.
func registeredDrivers() []string {
	drivers := filepath.SplitList(os.Getenv("OCL_ICD_FILENAMES"))
	dir := cmp.Or(os.Getenv("OCL_ICD_VENDORS"), "/etc/OpenCL/vendors")
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".icd" {
			name, _ := os.ReadFile(filepath.Join(dir, entry.Name()))
			drivers = append(drivers, strings.TrimSpace(string(name)))
		}
	}
	return slices.DeleteFunc(drivers, func(name string) bool { return name == "" })
}

// driverPlatforms speaks to one driver as a loader does, by the extension cl_khr_icd.
func driverPlatforms(name string) (platforms []object, err error) {
	library, err := openLibrary(name)
	if err != nil {
		return nil, fmt.Errorf("the driver %s does not load: %w", name, err)
	}
	var entry table
	if lookUp := symbol(library, "clGetExtensionFunctionAddress"); lookUp != 0 {
		entry[getPlatformIDs] = invoke(lookUp, uintptr(unsafe.Pointer(cString("clIcdGetPlatformIDsKHR"))))
	}
	if entry[getPlatformIDs] == 0 {
		return nil, fmt.Errorf("%s is no OpenCL driver", name)
	}
	for _, id := range entry.platforms() {
		// A platform is a pointer to a struct that begins with a pointer to the table.
		p := object{**(***table)(unsafe.Pointer(&id)), id}
		const platformVersion = 0x0901
		if version := p.text(getPlatformInfo, platformVersion); version >= "OpenCL 1.2" { // earlier tables are shorter
			platforms = append(platforms, p)
		}
	}
	return platforms, nil
}

func cString(s string) *byte { return &append([]byte(s), 0)[0] }
