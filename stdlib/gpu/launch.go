package gpu

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/gophernb/gophernb/stdlib/gpu/internal/cl"
)

// A Grid says how many work-items run a kernel, and how they form work-groups.
type Grid struct {
	items, group []int
}

// Items returns a grid of exactly that many work-items, in one, two or three dimensions. The driver chooses the groups.
func Items(n ...int) Grid { return Grid{items: slices.Clone(n)} }

// InGroups returns the grid with work-groups of that size. Each dimension is rounded up to whole groups,
// so the kernel must test whether its item is one of the extra ones.
func (g Grid) InGroups(size ...int) Grid { return Grid{g.items, append([]int{}, size...)} }

func (g Grid) String() string {
	if g.group == nil {
		return dimensions(g.items) + " items"
	}
	return dimensions(g.items) + " items in groups of " + dimensions(g.group)
}

func dimensions(n []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(n), "[]"), " ", "×")
}

// maxItems is beyond any grid that ends within a day, and keeps sums of sizes from overflowing.
const maxItems = 1 << 48

// fit checks the grid, and gives it the groups that k requires.
func (g Grid) fit(k cl.Kernel, d *Device) (Grid, error) {
	if len(g.items) < 1 || len(g.items) > 3 || slices.Min(g.items) < 0 || product(g.items) > maxItems {
		const format = "a grid has one to three sizes, none negative or huge, as in gpu.Items(n); this has %v"
		return g, fmt.Errorf(format, g.items)
	}
	required := k.Group[:]
	if g.group == nil && required[0] != 0 {
		g.group = required[:len(g.items)]
	}
	switch {
	case g.group == nil:
	case len(g.group) != len(g.items) || slices.Min(g.group) < 1:
		return g, fmt.Errorf("%v: a group needs a positive size for each dimension of the grid", g)
	case required[0] != 0 && !slices.Equal(slices.Concat(g.group, []int{1, 1})[:3], required):
		return g, fmt.Errorf("%v: %s requires groups of %s", g, k.Name, dimensions(required))
	case product(g.group) > float64(d.MaxGroup):
		return g, fmt.Errorf("%v: %w: %s allows %d items in one", g, errGroupTooLarge, d.Name, d.MaxGroup)
	}
	return g, nil
}

var errGroupTooLarge = errors.New("the groups are too large")

func product(sizes []int) float64 {
	p := 1.0
	for _, n := range sizes {
		p *= math.Max(float64(n), 0)
	}
	return p
}

func ceilDiv(n, d int) int { return (n + d - 1) / d }

// launch runs k, whose arguments are set, on a grid that fits it. The items' numbers begin at offset, which may be nil.
func (j *job) launch(k cl.Kernel, g Grid, offset []int) error {
	items := slices.Clone(g.items)
	if slices.Contains(items, 0) {
		return nil
	}
	for i, size := range g.group {
		items[i] = ceilDiv(items[i], size) * size
	}
	var took time.Duration
	var err error
	queue := j.context.queue
	j.await("the kernel "+k.Name, func() { took, err = queue.Run(k, offset, items, g.group) })
	j.Compute += took
	switch {
	case err == nil:
		return nil
	case errors.As(err, new(cl.RunError)):
		return fmt.Errorf("%s failed on the device, most likely by an index far outside an array; "+
			"the device's buffers are lost, and it may need a restart of the notebook's kernel (%w)", k.Name, err)
	case errors.Is(err, cl.InvalidWorkGroupSize),
		errors.Is(err, cl.InvalidWorkItemSize),
		errors.Is(err, cl.OutOfResources):
		return fmt.Errorf("%s cannot run as %v: %w for the device's limits, "+
			"or for the registers and memory that this kernel needs (%w)", k.Name, g, errGroupTooLarge, err)
	}
	return fmt.Errorf("%s cannot run as %v: %w", k.Name, g, err)
}
