package linalg

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// GMRES solves a·x = b for any nonsingular a (Saad and Schultz). Iteration k finds the x with the least residual that
// k products with a can reach, so the residual never rises. Iteration k costs one product and k dot products,
// and keeps k vectors. That is why the method starts again after [Restart] iterations.
func GMRES(a mat.Matrix, b []float64, options ...Option) (Run, error) {
	return Iterate("GMRES", a, b, options, func(it *Iteration) func() error {
		g := &gmres{Iteration: it}
		return g.cycle
	})
}

type gmres struct {
	*Iteration
	basis [][]float64 // orthonormal
}

// vector returns basis vector k, and makes room for it the first time.
func (g *gmres) vector(k int) []float64 {
	if k == len(g.basis) {
		g.basis = append(g.basis, make([]float64, len(g.X)))
	}
	return g.basis[k]
}

// cycle runs from one restart to the next. Givens rotations keep the small least-squares problem triangular.
func (g *gmres) cycle() error {
	start := g.Residual()
	floats.ScaleTo(g.vector(0), 1/start, g.R)
	var columns [][]float64
	var cos, sin []float64
	target := []float64{start}
	for k, more := 0, true; more && k < min(g.Restart(), len(g.X)); k++ {
		h := g.extend(k)
		for i := range k {
			h[i], h[i+1] = cos[i]*h[i]+sin[i]*h[i+1], cos[i]*h[i+1]-sin[i]*h[i]
		}
		length := math.Hypot(h[k], h[k+1])
		if length <= floats.Norm(h, 2)*0x1p-52 { // a·v adds no new direction, so a is singular.
			g.Record(g.Residual())
			break
		}
		cos = append(cos, h[k]/length)
		sin = append(sin, h[k+1]/length)
		h[k] = length
		columns = append(columns, h)
		target = append(target[:k], cos[k]*target[k], -sin[k]*target[k])
		more = g.Record(math.Abs(target[k+1]))
	}

	// Solve the triangular problem by back substitution, and add that combination of the basis to X.
	for k := len(columns) - 1; k >= 0; k-- {
		target[k] /= columns[k][k]
		floats.AddScaled(target[:k], -target[k], columns[k][:k])
	}
	g.Each(func(lo, hi int) {
		for k := range columns {
			floats.AddScaled(g.X[lo:hi], target[k], g.basis[k][lo:hi])
		}
	})
	if g.Residual() >= start*(1-1e-12) && g.Left() > 0 {
		const format = "stalls at a residual of %.1e: the matrix is singular, or needs a Restart above %d"
		return fmt.Errorf(format, start, g.Restart())
	}
	return nil
}

// extend makes basis vector k+1 from a times vector k, by modified Gram-Schmidt.
// It returns that product's coordinates in the basis.
func (g *gmres) extend(k int) []float64 {
	w, h := g.vector(k+1), make([]float64, k+2)
	g.Multiply(w, g.basis[k])
	h[0] = g.Dot(w, g.basis[0])
	for i := range k + 1 {
		// One pass removes w's part along vector i, and measures its part along vector i+1.
		// In the last pass vector i+1 is w itself, so h[k+1] becomes the square of w's length.
		h[i+1] = g.Sum(func(lo, hi int) float64 {
			floats.AddScaled(w[lo:hi], -h[i], g.basis[i][lo:hi])
			return Dot(w[lo:hi], g.basis[i+1][lo:hi])
		})
	}
	h[k+1] = math.Sqrt(h[k+1])
	if h[k+1] > 0 {
		g.Each(func(lo, hi int) { floats.Scale(1/h[k+1], w[lo:hi]) })
	}
	return h
}
