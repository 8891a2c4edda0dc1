// Command linalg times package linalg beside OpenBLAS, scipy and gonum, on all cores, and prints the ratios.
// Run it from the repository's root, compiled or as a cell.
// It needs a python3 with conda-forge's numpy, scipy and threadpoolctl.
//
//	go run ./bench/linalg [small] [mul] [mul32] [solve] [matvec] [mul=N ...]
//	gophernb run bench/linalg/main.go
//
// Each figure is the best time of one call, the allocation of its result included.
package main

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/gophernb/gophernb/stdlib/linalg"
)

const (
	turns    = 3
	patience = 0.2 // seconds for each turn
)

var (
	requests io.Writer
	answers  *bufio.Scanner
	machine  linalg.Machine
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func answer() string {
	if !answers.Scan() {
		log.Fatal("peer.py has ended")
	}
	return answers.Text()
}

func peer(work string, n int) float64 {
	fmt.Fprintln(requests, work, n, patience)
	seconds, err := strconv.ParseFloat(answer(), 64)
	check(err)
	time.Sleep(100 * time.Millisecond) // OpenBLAS's threads spin for a while
	return seconds
}

// best returns the least seconds that a call took. It times batches of calls for the given seconds.
func best(calls int, seconds float64, f func()) float64 {
	least := math.Inf(1)
	for i, first := 0, time.Now(); i == 0 || time.Since(first).Seconds() < seconds; i++ {
		start := time.Now()
		for range calls {
			f()
		}
		least = min(least, time.Since(start).Seconds()/float64(calls))
	}
	return least
}

// compare times our function and the peer in turns, so that a slow spell of the machine affects both.
// It times gonum too, unless that would take long.
func compare(work string, n int, share float64, ours, gonum func()) {
	flops, we, they := share*math.Pow(float64(n), 3), math.Inf(1), math.Inf(1)
	for range turns {
		we, they = min(we, best(1, patience, ours)), min(they, peer(work, n))
	}
	fmt.Printf("%-7s %5d  %5.1f GFLOP/s  OpenBLAS %5.1f  %.2fx", work, n, flops/we/1e9, flops/they/1e9, they/we)
	if gonum != nil && n < 1100 {
		fmt.Printf("  %5.1fx gonum", best(1, 0, gonum)/we)
	}
	fmt.Println()
}

func small(n int) {
	a, b, calls := linalg.Random(n, n, 1), linalg.Random(n, n, 2), 1+2_000_000/(n*n*n)
	ours := best(calls, 0.05, func() { linalg.Mul(a, b) })
	theirs := best(calls, 0.05, func() { new(mat.Dense).Mul(a, b) })
	fmt.Printf("mul     %5d  %8.2f µs  %5.1fx gonum\n", n, ours*1e6, theirs/ours)
}

func mul(n int) {
	a, b := linalg.Random(n, n, 1), linalg.Random(n, n, 2)
	compare("mul", n, 2, func() { linalg.Mul(a, b) }, func() { new(mat.Dense).Mul(a, b) })
}

func mul32(n int) {
	a, b := linalg.To32(linalg.Random(n, n, 1)), linalg.To32(linalg.Random(n, n, 2))
	compare("mul32", n, 2, func() { linalg.Mul32(a, b) }, nil)
}

func solve(n int) {
	a, b := linalg.Random(n, n, 1), linalg.Random(1, n, 2).RawRowView(0)
	compare("solve", n, 2.0/3, func() {
		_, err := linalg.Solve(a, b)
		check(err)
	}, func() { check(new(mat.VecDense).SolveVec(a, mat.NewVecDense(n, b))) })
}

// stream times a product with a vector, which has to move the matrix's bytes and each vector once.
func stream(work string, size int, a mat.Matrix, bytes int) {
	n, _ := a.Dims()
	x, y, moved := linalg.Random(1, n, 2).RawRowView(0), make([]float64, n), float64(bytes+16*n)
	fresh := best(1, turns*patience, func() { linalg.MatVec(a, x) })
	reused := best(1, turns*patience, func() { linalg.MatVecTo(y, a, x) })
	other := fmt.Sprintf("%.2fx scipy", peer(work, size)/fresh)
	if _, sparse := a.(*linalg.CSR); !sparse {
		other = fmt.Sprintf("%s  %.1fx gonum", strings.Replace(other, "scipy", "OpenBLAS", 1),
			best(1, patience, func() { new(mat.VecDense).MulVec(a, mat.NewVecDense(n, x)) })/fresh)
	}
	fmt.Printf("%-7s %5d  %5.1f GB/s  %3.0f%% of the bandwidth (MatVecTo %3.0f%%)  %s\n",
		work, size, moved/fresh/1e9, 100*moved/fresh/machine.Bandwidth, 100*moved/reused/machine.Bandwidth, other)
}

// stencil27 returns a band for each point of a 3×3×3 stencil.
func stencil27(side int) *linalg.CSR {
	n := side * side * side
	entries := make([]linalg.Entry, 0, 27*n)
	for i := range n {
		for p := range 27 {
			if j := i + ((p/9-1)*side+p/3%3-1)*side + p%3 - 1; j >= 0 && j < n {
				entries = append(entries, linalg.Entry{Row: i, Col: j, Value: 1})
			}
		}
	}
	return linalg.NewCSR(n, n, entries)
}

func matvec(n int) {
	machine.Bandwidth = max(machine.Bandwidth, linalg.Measure().Bandwidth)
	fmt.Printf("the bandwidth is %.1f GB/s\n", machine.Bandwidth/1e9)
	a := linalg.Random(n, n, 1)
	stream("matvec", n, a, 8*n*n)
	stream("matvecT", n, a.T(), 8*n*n)
	sparse := func(work string, side int, s *linalg.CSR) {
		rows, _ := s.Dims()
		stream(work, side, s, 12*s.NonZeros()+4*rows)
	}
	sparse("csr5", n/3, linalg.Poisson(n/3))
	sparse("csr27", n/70, stencil27(n/70))
}

func main() {
	python := exec.Command("python3", "bench/linalg/peer.py")
	python.Stderr = os.Stderr
	// These two variables would keep OpenBLAS from choosing its best kernel. The peer's first line names its choice.
	python.Env = slices.DeleteFunc(os.Environ(), func(setting string) bool {
		return strings.HasPrefix(setting, "OPENBLAS_CORETYPE=") || strings.HasPrefix(setting, "OPENBLAS_L2_SIZE=")
	})
	in, err := python.StdinPipe()
	check(err)
	out, err := python.StdoutPipe()
	check(err)
	check(python.Start())
	requests, answers = in, bufio.NewScanner(out)
	fmt.Println(answer())
	time.Sleep(100 * time.Millisecond)
	machine = linalg.Measure()
	fmt.Println(machine)

	works := map[string]func(int){"small": small, "mul": mul, "mul32": mul32, "solve": solve, "matvec": matvec}
	sizes := map[string][]int{"small": {8, 9, 13, 31, 67, 129, 251}, "mul": {503, 769, 1021, 1531, 2053, 2999},
		"mul32": {503, 1021, 2053}, "solve": {1009, 1531, 2053, 2999}, "matvec": {7001}}
	chosen := os.Args[1:]
	if len(chosen) == 0 {
		chosen = []string{"small", "mul", "mul32", "solve", "matvec"}
	}
	for _, arg := range chosen {
		work, size, sized := strings.Cut(arg, "=")
		if works[work] == nil {
			log.Fatalf("there is no benchmark %q", work)
		}
		if sized {
			n, err := strconv.Atoi(size)
			check(err)
			sizes[work] = []int{n}
		}
		for _, n := range sizes[work] {
			works[work](n)
		}
	}
	check(in.Close())
	check(python.Wait())
}
