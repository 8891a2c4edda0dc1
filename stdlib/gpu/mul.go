package gpu

import (
	"errors"
	"fmt"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/gophernb/gophernb/stdlib/linalg"
)

// A Rung is one step of the ladder of matrix products. Each improves on the one before. [Source] returns its code.
type Rung string

const (
	Strided   Rung = "strided"   // a work-item for each element; neighbours read addresses that are far apart
	Coalesced Rung = "coalesced" // the same, but neighbours read neighbouring addresses
	Tiled     Rung = "tiled"     // a work-group shares tiles in local memory
	Blocked   Rung = "blocked"   // a work-item keeps a block of the result in registers
	Pipelined Rung = "pipelined" // larger blocks and wide loads; the next tile arrives while this one is used
	Fastest   Rung = ""          // the rung that suits the device and the shapes
)

// Ladder returns the rungs, from the lowest up.
func Ladder() []Rung { return []Rung{Strided, Coalesced, Tiled, Blocked, Pipelined} }

// Mul returns the matrix product a·b in float64.
// Many GPUs compute in float64 far more slowly than in float32, and some cannot at all.
func (d *Device) Mul(a, b mat.Matrix) (*mat.Dense, Timing, error) {
	rows, _ := a.Dims()
	_, cols := b.Dims()
	c := new(mat.Dense)
	if rows > 0 && cols > 0 {
		c.ReuseAs(rows, cols)
	}
	t, err := d.MulInto(c, as64(a), as64(b), Fastest)
	if err != nil {
		c = nil
	}
	return c, t, err
}

// Mul32 returns the matrix product a·b in float32.
func (d *Device) Mul32(a, b mat.Matrix) (*linalg.Dense32, Timing, error) {
	rows, _ := a.Dims()
	_, cols := b.Dims()
	c := &linalg.Dense32{Rows: rows, Cols: cols, Stride: cols, Data: make([]float32, rows*cols)}
	t, err := d.MulInto(c, as32(a), as32(b), Fastest)
	if err != nil {
		c = nil
	}
	return c, t, err
}

func as32(a mat.Matrix) *linalg.Dense32 {
	if m, ok := a.(*linalg.Dense32); ok {
		return m
	}
	return linalg.To32(a)
}

func as64(a mat.Matrix) *mat.Dense {
	if m, ok := a.(*mat.Dense); ok {
		return m
	}
	return mat.DenseCopyOf(a)
}

// MulInto sets c to a·b, with one rung of the ladder. Each operand is a matrix or a [Buffer] that stands in for one,
// and all hold float32 or all float64. Any sizes will do. A mismatch of them matches [linalg.ErrShape].
func (d *Device) MulInto(c, a, b any, rung Rung) (Timing, error) {
	return d.do(func(j *job) error {
		arrays, err := operands("cab", c, a, b)
		if err != nil {
			return err
		}
		c, a, b := arrays[0], arrays[1], arrays[2]
		if !c.isMatrix || !a.isMatrix || !b.isMatrix || a.cols != b.rows || c.rows != a.rows || c.cols != b.cols {
			return fmt.Errorf("%w: a·b needs matrices of m×k and k×n, and one of m×n for the result, "+
				"not %v and %v, and %v", linalg.ErrShape, a.shape, b.shape, c.shape)
		}
		plans, err := j.plansFor(rung, c.shape, a.cols)
		if err != nil {
			return err
		}
		j.Operations = 2 * float64(a.len()) * float64(b.cols)
		return j.product(arrays, func(cm, am, bm *memory) (err error) {
			for _, p := range plans {
				err = j.multiply(p, c.shape, a.cols, cm, am, bm)
				if !errors.Is(err, errGroupTooLarge) {
					break
				}
			}
			return err
		})
	})
}

// A plan is a way to compute a product: a kernel, its work-groups, and the size of the block of the result
// that each work-item computes.
type plan struct {
	kernel, macros string
	group          []int // across, down; nil leaves it to the driver
	across, down   int
}

// plansFor returns the plans to try for a result c and an inner dimension k. The later ones ask less of the device.
func (d *Device) plansFor(rung Rung, c shape, k int) ([]plan, error) {
	square := []int{16, 16}
	simple := func(r Rung) []plan { return []plan{{string(r), "", square, 1, 1}, {string(r), "", nil, 1, 1}} }
	blocked := plan{string(Blocked), "", square, 4, 4}
	switch rung {
	case Strided, Coalesced:
		return simple(rung), nil
	case Tiled:
		return simple(rung)[:1], nil
	case Blocked:
		return []plan{blocked}, nil
	case Pipelined:
		return d.pipelinedPlans(c, k), nil
	case Fastest:
		if d.Kind == CPU {
			return []plan{{"cpu", "", []int{1, 1}, 16, 6}}, nil
		}
		return append(d.pipelinedPlans(c, k), simple(Coalesced)...), nil
	}
	return nil, fmt.Errorf("there is no rung %q, only %v", rung, Ladder())
}

// A tiling is a set of sizes for the pipelined kernel: of the group, of each item's block, and of a tile along k.
type tiling struct{ groupAcross, groupDown, across, down, depth int }

// pipelinedPlans begins with the largest tiles that still keep the whole device busy.
func (d *Device) pipelinedPlans(c shape, k int) (plans []plan) {
	large, medium, small := tiling{16, 16, 8, 8, 8}, tiling{16, 8, 8, 8, 8}, tiling{8, 8, 4, 4, 16}
	aligned := k%4 == 0 && c.cols%4 == 0
	if aligned && strings.HasPrefix(d.Driver, "NVIDIA") {
		large = tiling{8, 16, 16, 8, 16} // its work-items may have 255 registers
	}
	if c.element.name == "double" {
		large, medium = tiling{16, 8, 4, 8, 8}, tiling{16, 8, 4, 8, 8}
	}
	// Groups run in waves, with two large groups on each unit. A last wave that is half empty takes as long
	// as a full one, so prefer smaller tiles if the waves would be less than 90% full.
	tilings := []tiling{large, medium, small}
	if wave := 2 * max(d.Units, 1); 10*large.groups(c) < 9*ceilDiv(large.groups(c), wave)*wave {
		tilings = tilings[1:]
		if 10*medium.groups(c) < 9*d.Units {
			tilings = tilings[1:]
		}
	}
	for _, t := range tilings {
		macros := fmt.Sprintf("-D GX=%d -D GY=%d -D WX=%d -D WY=%d -D DEPTH=%d",
			t.groupAcross, t.groupDown, t.across, t.down, t.depth)
		if aligned {
			macros += " -D ALIGNED"
		}
		plans = append(plans, plan{string(Pipelined), macros, []int{t.groupAcross, t.groupDown}, t.across, t.down})
	}
	return plans
}

func (t tiling) groups(c shape) int {
	return ceilDiv(c.cols, t.groupAcross*t.across) * ceilDiv(c.rows, t.groupDown*t.down)
}

// multiply computes the product in bands of rows. Each launch is short, so that an interrupt soon frees the device,
// and a GPU that also drives the screen stays responsive.
func (j *job) multiply(p plan, c shape, k int, cm, am, bm *memory) error {
	kernel, err := j.ready(p.kernel, c.element, p.macros, c.rows, c.cols, k, am, bm, cm)
	if err != nil {
		return err
	}
	if p.kernel == string(Strided) {
		c.rows, c.cols = c.cols, c.rows // its grid is transposed
	}
	grid, err := Grid{[]int{ceilDiv(c.cols, p.across), ceilDiv(c.rows, p.down)}, p.group}.fit(kernel, j.Device)
	if err != nil {
		return err
	}
	// A unit is taken to do this many multiplications in a tenth of a second or so.
	work := 5e7
	if j.Kind == DiscreteGPU {
		work = 1e9
	}
	if p.across > 1 {
		work *= 10
	}
	const maxBand = 1 << 19 // NVIDIA's devices take 65,535 groups in this dimension
	band := 16 * int(min(work*float64(j.Units)/max(float64(c.cols)*float64(k*p.down), 1), maxBand)/16+1)
	for first, all := 0, grid.items[1]; first < all; first += band {
		grid.items[1] = min(band, all-first)
		if err := j.launch(kernel, grid, []int{0, first}); err != nil {
			return err
		}
	}
	return nil
}
