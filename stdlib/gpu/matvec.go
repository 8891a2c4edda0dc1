package gpu

import (
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/gophernb/gophernb/stdlib/linalg"
)

// MatVec returns the product a·x in float64. Moving a to the device costs more than the arithmetic,
// so for repeated products use [Device.MatVecInto] with a [Buffer].
func (d *Device) MatVec(a mat.Matrix, x []float64) ([]float64, Timing, error) {
	return matVec(d, as64(a), x)
}

// MatVec32 is [Device.MatVec] in float32.
func (d *Device) MatVec32(a mat.Matrix, x []float32) ([]float32, Timing, error) {
	return matVec(d, as32(a), x)
}

func matVec[T float32 | float64](d *Device, a mat.Matrix, x []T) ([]T, Timing, error) {
	rows, _ := a.Dims()
	y := make([]T, rows)
	t, err := d.MatVecInto(y, a, x)
	if err != nil {
		y = nil
	}
	return y, t, err
}

// MatVecInto sets y to a·x. Each operand may be a [Buffer], and all hold float32 or all float64.
// A mismatch of sizes matches [linalg.ErrShape].
func (d *Device) MatVecInto(y, a, x any) (Timing, error) {
	return d.do(func(j *job) error {
		arrays, err := operands("yax", y, a, x)
		if err != nil {
			return err
		}
		y, a, x := arrays[0], arrays[1], arrays[2]
		areVectors := min(x.rows, x.cols) <= 1 && min(y.rows, y.cols) <= 1
		if !a.isMatrix || !areVectors || x.len() != a.cols || y.len() != a.rows {
			return fmt.Errorf("%w: a·x needs a matrix of m×n and a vector of n, and one of m for the result, "+
				"not %v and %v, and %v", linalg.ErrShape, a.shape, x.shape, y.shape)
		}
		j.Operations = 2 * float64(a.len())
		// On a GPU, neighbouring work-items share a row, so that they read neighbouring addresses.
		// On a CPU, one work-item for each row suits the cache better.
		group, lanes := j.groupSize(), 1
		for j.Kind != CPU && lanes < group && 16*lanes < a.cols {
			lanes *= 2
		}
		if j.Kind == CPU {
			group = min(group, 8)
		}
		return j.product(arrays, func(ym, am, xm *memory) error {
			macros := fmt.Sprintf("-D GROUP=%d -D LANES=%d", group, lanes)
			k, err := j.ready("matvec", a.element, macros, a.rows, a.cols, am, xm, ym)
			if err != nil {
				return err
			}
			return j.launch(k, Items(a.rows*lanes).InGroups(group), nil)
		})
	})
}
