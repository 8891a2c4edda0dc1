package gpu

import (
	"fmt"
	"reflect"
	"strings"
)

// An Op is a way to combine two numbers.
type Op string

// Sums of integers wrap around, and Min and Max treat NaN and -0, as in Go.
const (
	Sum Op = "sum"
	Min Op = "min"
	Max Op = "max"
)

// Reduce combines the elements of xs, as a tree. A floating-point sum is the same on every run,
// and more exact than a loop's. The sum of no elements is 0, and their Min or Max is an error.
func Reduce[T Number](d *Device, op Op, xs []T) (T, Timing, error) {
	result := make([]T, 1)
	t, err := d.ReduceInto(result, op, xs)
	return result[0], t, err
}

// ReduceInto is [Reduce] for data that may also be a matrix or a [Buffer]. Result is a slice or buffer of one element.
func (d *Device) ReduceInto(result any, op Op, data any) (Timing, error) {
	return d.do(func(j *job) error {
		a, err := arrayOf(data)
		if err != nil {
			return fmt.Errorf("cannot reduce the data: %w", err)
		}
		r, err := resultOf(result)
		switch {
		case err != nil:
			return fmt.Errorf("cannot use the result: %w", err)
		case r.len() != 1 || r.element.name != a.element.name:
			return fmt.Errorf("the result of a reduction of %v is 1 %v, not %v", a.shape, a.element, r.shape)
		case op != Sum && op != Min && op != Max:
			return fmt.Errorf("there is no operation %q, only gpu.Sum, gpu.Min and gpu.Max", op)
		case op != Sum && a.len() == 0:
			return fmt.Errorf("no elements have no %s", op)
		case a.len() > maxElements:
			return fmt.Errorf("the data have %d elements, and the limit is %d", a.len(), maxElements)
		}
		j.Operations = float64(a.len())
		return j.reduce(r, op, a)
	})
}

// reduce has each work-group combine one block, and then does the same to the groups' results, until one is left.
func (j *job) reduce(result array, op Op, a array) error {
	element, group, each := a.element, j.groupSize(), 32
	if j.Kind == CPU {
		group, each = 1, 4096
	}
	if op == Sum && reflect.Zero(element.Type).CanInt() {
		element.name = "u" + element.name // in C, only unsigned sums may wrap around
	}
	macros := fmt.Sprintf("-D GROUP=%d -D EACH=%d -D %s", group, each/8, strings.ToUpper(string(op)))
	if element.isFloat() {
		macros += " -D FLOAT"
	}
	in, err := j.place(a, true)
	if err != nil {
		return err
	}
	for n := a.len(); ; {
		blocks := max(ceilDiv(n, group*each), 1)
		var out *memory
		if blocks == 1 {
			out, err = j.place(result, false)
		} else {
			out, err = j.allocate(blocks * element.size())
		}
		if err != nil {
			return err
		}
		k, err := j.ready("reduce", element, macros, n, in, out)
		if err == nil {
			err = j.launch(k, Items(blocks*group).InGroups(group), nil)
		}
		if err != nil {
			return err
		}
		if blocks == 1 {
			return j.download(result, out)
		}
		in, n = out, blocks
	}
}
