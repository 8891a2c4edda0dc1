package echarts_test

import (
	"fmt"

	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/plot"
	"github.com/gophernb/gophernb/stdlib/plot/echarts"
)

// A page needs the script only if one of its figures does.
func ExampleUsedBy() {
	fmt.Println(echarts.UsedBy(plot.Sequence([]int{1, 4, 9}).Display()[display.HTML]))
	fmt.Println(echarts.UsedBy(plot.NewTable("n").Add(1).Display()[display.HTML]))
	// Output:
	// true
	// false
}
