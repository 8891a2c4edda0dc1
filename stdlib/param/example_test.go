package param_test

import (
	"fmt"

	"github.com/gophernb/gophernb/stdlib/param"
)

func Example() {
	param.Set("sizes", "8,16")

	sizes := []int{4}
	err := param.Read("sizes", &sizes)
	fmt.Println(sizes, err)
	// Output: [8 16] <nil>
}
