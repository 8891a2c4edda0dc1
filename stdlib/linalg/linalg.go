// Package linalg is parallel linear algebra on gonum's matrices, with their views and transposes.
//
//	c := linalg.Mul(a, b.T())
//	y := linalg.MatVec(a, x)
//	x, err := linalg.Solve(a, y)
//
// The matrix product comes as a ladder to read and time: [MulSerial], [MulParallel], [MulTiled] and [Mul].
// [Eliminate] and [Factor] solve dense systems; [Jacobi], [CG] and [GMRES] solve sparse ones, held in a [CSR].
// [Measure] finds the limits of the machine, and draws them as a roofline.
//
// No function changes its operands, and no result depends on the number of cores.
// A function with no error result panics with an error when shapes do not match, as gonum's do.
package linalg

import (
	"errors"
	"fmt"

	"github.com/gophernb/gophernb/internal/origin"
	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/linalg/internal/simd"
)

// The errors of this package wrap these, for [errors.Is].
var (
	ErrShape         = errors.New("linalg: shape mismatch")
	ErrSingular      = errors.New("linalg: singular matrix")
	ErrNoConvergence = errors.New("linalg: no convergence")
)

func shapeError(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrShape, fmt.Sprintf(format, args...))
}

// SIMD names the instructions that [Mul] and [Solve] use on this machine:
// "AVX-512", "AVX2+FMA", "NEON", or "portable" for scalar Go.
func SIMD() string {
	origin.Note(origin.Machine)
	return display.Measurement(simd.Name()).String()
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}
