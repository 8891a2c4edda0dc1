// Package cl calls OpenCL 1.2 without cgo. It finds the drivers, and gives their C functions Go signatures.
package cl

import (
	"encoding/binary"
	"fmt"
	"runtime"
	"strings"
	"unsafe"
)

// A function is one of OpenCL's. Its value is its place in a driver's dispatch table, as cl_icd.h gives it.
type function int

const (
	getPlatformIDs        function = 0
	getPlatformInfo       function = 1
	getDeviceIDs          function = 2
	getDeviceInfo         function = 3
	createContext         function = 4
	releaseContext        function = 7
	createCommandQueue    function = 9
	releaseCommandQueue   function = 11
	createBuffer          function = 14
	releaseMemObject      function = 18
	createProgram         function = 26
	releaseProgram        function = 29
	buildProgram          function = 30
	getProgramBuildInfo   function = 33
	createKernels         function = 35
	releaseKernel         function = 37
	setKernelArg          function = 38
	getKernelInfo         function = 39
	getKernelGroupInfo    function = 40
	waitForEvents         function = 41
	releaseEvent          function = 44
	getEventProfilingInfo function = 45
	finish                function = 47
	enqueueReadBuffer     function = 48
	enqueueWriteBuffer    function = 49
	enqueueNDRangeKernel  function = 59
	getKernelArgInfo      function = 101
	enqueueFillBuffer     function = 102
	tableSize                      = 103
)

var names = [tableSize]string{
	getPlatformIDs: "clGetPlatformIDs", getPlatformInfo: "clGetPlatformInfo",
	getDeviceIDs: "clGetDeviceIDs", getDeviceInfo: "clGetDeviceInfo",
	createContext: "clCreateContext", releaseContext: "clReleaseContext",
	createCommandQueue: "clCreateCommandQueue", releaseCommandQueue: "clReleaseCommandQueue",
	createBuffer: "clCreateBuffer", releaseMemObject: "clReleaseMemObject",
	createProgram: "clCreateProgramWithSource", releaseProgram: "clReleaseProgram", buildProgram: "clBuildProgram",
	getProgramBuildInfo: "clGetProgramBuildInfo",
	createKernels:       "clCreateKernelsInProgram", releaseKernel: "clReleaseKernel", setKernelArg: "clSetKernelArg",
	getKernelInfo: "clGetKernelInfo", getKernelGroupInfo: "clGetKernelWorkGroupInfo",
	getKernelArgInfo: "clGetKernelArgInfo", finish: "clFinish",
	waitForEvents: "clWaitForEvents", releaseEvent: "clReleaseEvent", getEventProfilingInfo: "clGetEventProfilingInfo",
	enqueueReadBuffer: "clEnqueueReadBuffer", enqueueWriteBuffer: "clEnqueueWriteBuffer",
	enqueueNDRangeKernel: "clEnqueueNDRangeKernel", enqueueFillBuffer: "clEnqueueFillBuffer",
}

// A table has the addresses of the functions, in a loader or in a driver.
type table [tableSize]uintptr

// call calls a function that returns a status.
//
//go:uintptrescapes
func (t *table) call(f function, args ...uintptr) error {
	return check(f, Status(invoke(t[f], args...)))
}

// create calls a function that returns an object, and has a pointer to its status as one more argument.
//
//go:uintptrescapes
func (t *table) create(f function, args ...uintptr) (object, error) {
	status := new(Status)
	var pin runtime.Pinner // which also keeps status off the stack
	pin.Pin(status)
	defer pin.Unpin()
	id := invoke(t[f], append(args, uintptr(unsafe.Pointer(status)))...)
	return object{t, id}, check(f, *status)
}

// An object is anything that a driver has made.
type object struct {
	*table
	id uintptr
}

// info calls one of the clGet…Info functions, whose arguments between the object and the result are in keys.
// It returns nil if the driver has no answer.
func (o object) info(f function, keys ...uintptr) []byte {
	ask := func(answer []byte, size *uintptr) error {
		p := unsafe.Pointer(unsafe.SliceData(answer))
		if len(keys) == 1 {
			return o.call(f, o.id, keys[0], uintptr(len(answer)), uintptr(p), uintptr(unsafe.Pointer(size)))
		}
		return o.call(f, o.id, keys[0], keys[1], uintptr(len(answer)), uintptr(p), uintptr(unsafe.Pointer(size)))
	}
	var size uintptr
	if ask(nil, &size) != nil {
		return nil
	}
	if answer := make([]byte, size); ask(answer, nil) == nil {
		return answer
	}
	return nil
}

func (o object) text(f function, keys ...uintptr) string {
	return strings.Trim(string(o.info(f, keys...)), "\x00 \n")
}

// number returns an answer of 32 or 64 bits, or the first of several of 64.
func (o object) number(f function, keys ...uintptr) int {
	var word [8]byte
	copy(word[:], o.info(f, keys...))
	return int(binary.LittleEndian.Uint64(word[:]))
}

// list calls a function that fills an array with objects, as fill(capacity, array, count) does.
func list(fill func(n uintptr, ids *uintptr, count *uint32) error) []uintptr {
	var count uint32
	if fill(0, nil, &count) != nil || count == 0 {
		return nil
	}
	if ids := make([]uintptr, count); fill(uintptr(count), &ids[0], nil) == nil {
		return ids
	}
	return nil
}

// A Status is one of OpenCL's error codes.
type Status int32

// The statuses that callers tell apart.
const (
	AllocationFailure    Status = -4
	OutOfResources       Status = -5
	OutOfHostMemory      Status = -6
	BuildFailure         Status = -11
	InvalidWorkGroupSize Status = -54
	InvalidWorkItemSize  Status = -55
)

var statusNames = map[Status]string{
	-2: "DEVICE_NOT_AVAILABLE", -3: "COMPILER_NOT_AVAILABLE", AllocationFailure: "MEM_OBJECT_ALLOCATION_FAILURE",
	OutOfResources: "OUT_OF_RESOURCES", OutOfHostMemory: "OUT_OF_HOST_MEMORY", BuildFailure: "BUILD_PROGRAM_FAILURE",
	-14: "EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST", -30: "INVALID_VALUE", -33: "INVALID_DEVICE",
	-34: "INVALID_CONTEXT", -36: "INVALID_COMMAND_QUEUE", -38: "INVALID_MEM_OBJECT",
	-50: "INVALID_ARG_VALUE", -51: "INVALID_ARG_SIZE", -52: "INVALID_KERNEL_ARGS",
	InvalidWorkGroupSize: "INVALID_WORK_GROUP_SIZE", InvalidWorkItemSize: "INVALID_WORK_ITEM_SIZE",
	-59: "INVALID_OPERATION", -61: "INVALID_BUFFER_SIZE", -63: "INVALID_GLOBAL_WORK_SIZE",
}

func (s Status) Error() string {
	if name, ok := statusNames[s]; ok {
		return "CL_" + name
	}
	return fmt.Sprint("OpenCL error ", int32(s))
}

func check(f function, s Status) error {
	if s == 0 {
		return nil
	}
	return fmt.Errorf("%s: %w", names[f], s)
}
