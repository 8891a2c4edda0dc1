package gpu_test

import (
	"fmt"

	"github.com/gophernb/gophernb/stdlib/gpu"
)

// This example needs an OpenCL device. It prints [2.5 5 7.5].
func Example() {
	dev, err := gpu.Default()
	if err != nil {
		panic(err)
	}
	scale, err := dev.Kernel(`kernel void scale(global float *x, float a) { x[get_global_id(0)] *= a; }`)
	if err != nil {
		panic(err)
	}
	xs := []float32{1, 2, 3}
	if _, err := scale.Run(gpu.Items(len(xs)), xs, 2.5); err != nil {
		panic(err)
	}
	fmt.Println(xs)
}

func ExampleItems() {
	fmt.Println(gpu.Items(1024, 768).InGroups(16, 16))
	// Output: 1024×768 items in groups of 16×16
}
