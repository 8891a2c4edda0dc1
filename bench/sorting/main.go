// Command sorting times package psort beside numpy and package slices, on the same keys, and prints the ratios.
// It runs from the repository's root, compiled or as a cell. It needs numpy in python3.
//
//	go run ./bench/sorting
//	gophernb run bench/sorting/main.go
package main

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gophernb/gophernb/stdlib/psort"
)

var (
	large   = flag.Int("n", 10_000_019, "keys for Sort, or 0 for none")
	medium  = flag.Int("m", 1_000_003, "elements for Quick and Merge, or 0 for none")
	repeats = flag.Int("repeats", 5, "runs of each sort, of which the best counts")
)

type student struct {
	grade, id int
	name      string
}

func main() {
	flag.Parse()
	r := rand.New(rand.NewPCG(1, 2))
	if *large > 0 {
		besideNumpy("int64", "uniform", draw(*large, r.Int64))
		besideNumpy("float64", "uniform", draw(*large, r.Float64))
		besideNumpy("float64", "normal", draw(*large, r.NormFloat64))
		besideNumpy("int32", "uniform", draw(*large, r.Int32))
	}
	if *medium > 0 {
		keys := draw(*medium, r.Int)
		besideSort("int", keys)
		besideSortFunc("int, cmp.Compare", keys, cmp.Compare[int],
			rung[int]{"Quick", psort.Quick[[]int]}, rung[int]{"Merge", psort.Merge[[]int]})
		besideSortFunc("int, a - b", keys, func(a, b int) int { return a - b })
		students := draw(*medium, func() student { return student{grade: r.Int(), id: r.Int(), name: "Ada"} })
		besideSortFunc("struct", students, func(a, b student) int { return cmp.Compare(a.grade, b.grade) })
		words := draw(*medium/3, func() string { return strconv.FormatUint(r.Uint64(), 36) })
		besideSort("string", words)
		besideSortFunc("string", words, strings.Compare)
	}
}

func draw[E any](n int, next func() E) []E {
	x := make([]E, n)
	for i := range x {
		x[i] = next()
	}
	return x
}

type rung[E any] struct {
	name string
	sort func([]E)
}

// best returns the least seconds that each sort takes. They take turns, so that a busy moment hits them alike.
func best[E any](input []E, rungs []rung[E]) []float64 {
	seconds := slices.Repeat([]float64{math.Inf(1)}, len(rungs))
	x := slices.Clone(input)
	for range *repeats {
		for i, r := range rungs {
			copy(x, input)
			start := time.Now()
			r.sort(x)
			seconds[i] = min(seconds[i], time.Since(start).Seconds())
		}
	}
	return seconds
}

func report(what string, n int, ours string, seconds float64, peer string, peerSeconds float64) {
	fmt.Printf("%-18s %9d  %-10s %7.1f ms  %-16s %7.1f ms  %5.2fx\n",
		what, n, ours, 1e3*seconds, peer, 1e3*peerSeconds, peerSeconds/seconds)
}

func besideSlices[E any](what string, input []E, peer func([]E), peerName string, rungs []rung[E]) {
	seconds := best(input, append(rungs, rung[E]{peerName, peer}))
	for i, r := range rungs {
		report(what, len(input), r.name, seconds[i], peerName, seconds[len(rungs)])
	}
}

func besideSort[E cmp.Ordered](what string, input []E) {
	besideSlices(what, input, func(x []E) { slices.Sort(x) }, "slices.Sort", []rung[E]{{"Sort", psort.Sort[[]E]}})
}

func besideSortFunc[E any](what string, input []E, compare func(a, b E) int, rungs ...rung[E]) {
	besideSlices(what, input, func(x []E) { slices.SortFunc(x, compare) }, "slices.SortFunc", append(rungs,
		rung[E]{"QuickFunc", func(x []E) { psort.QuickFunc(x, compare) }},
		rung[E]{"MergeFunc", func(x []E) { psort.MergeFunc(x, compare) }}))
}

func besideNumpy[E cmp.Ordered](dtype, spread string, input []E) {
	python := exec.Command("python3", "bench/sorting/numpy_sort.py", dtype, strconv.Itoa(*repeats))
	python.Stdin, python.Stderr = bytes.NewReader(must(binary.Append(nil, binary.NativeEndian, input))), os.Stderr
	peer := must(strconv.ParseFloat(strings.TrimSpace(string(must(python.Output()))), 64))
	ours := best(input, []rung[E]{{"Sort", psort.Sort[[]E]}})
	report(dtype+", "+spread, len(input), "Sort", ours[0], "numpy", peer)
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal("timing numpy: ", err)
	}
	return value
}
