//go:build unix

// Command growth times each feature of stdlib on an input of size n, and on one of 10n. It prints both ratios:
// of CPU time and of bytes allocated. Each job is linear in n, so a ratio near 10 is right,
// and a ratio near 100 is a fault.
//
//	go run ./bench/growth [-scale N] [PATTERN...]
package main

import (
	"flag"
	"fmt"
	"log"
	"math"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gophernb/gophernb/stdlib/display"
)

// A feature prepares an input of size n, and returns the work to time.
// If the work's result can draw itself, drawing it is timed too.
type feature struct {
	name    string
	n       int
	prepare func(n int) func() any
}

// whole is for a feature whose preparation is timed too.
func whole(work func(n int) any) func(int) func() any {
	return func(n int) func() any { return func() any { return work(n) } }
}

// of is for a feature that reads an input.
func of[T any](input func(n int) T, work func(T) any) func(int) func() any {
	return func(n int) func() any {
		x := input(n)
		return func() any { return work(x) }
	}
}

// each lists f(0) to f(n-1).
func each[T any](n int, f func(i int) T) []T {
	all := make([]T, n)
	for i := range all {
		all[i] = f(i)
	}
	return all
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// suspect is the greatest ratio that a logarithmic factor and the caches can explain.
const suspect = 30

func main() {
	scale := flag.Int("scale", 1, "multiply each n by this, so that fixed costs hide less")
	flag.Parse()
	pattern := regexp.MustCompile(strings.Join(flag.Args(), "|"))
	var faster []string
	fmt.Printf("%-44s %9s %8s %8s %6s %8s %6s\n", "", "n", "ms", "at 10n", "ratio", "MB", "ratio")
	for _, f := range slices.Concat(networks, protocols, programs, figures) {
		if !pattern.MatchString(f.name) {
			continue
		}
		f.n *= *scale
		ms, mb := measure(f, f.n)
		ms10, mb10 := measure(f, 10*f.n)
		slower, larger := ms10/max(ms, 0.1), mb10/max(mb, 0.01)
		fmt.Printf("%-44s %9d %8.1f %8.1f %6.1f %8.1f %6.1f\n", f.name, f.n, ms, ms10, slower, mb10, larger)
		if max(slower, larger) > suspect {
			faster = append(faster, f.name)
		}
	}
	if faster != nil {
		log.Fatalf("These grow faster than their jobs: %s", strings.Join(faster, "; "))
	}
}

// measure returns the least of up to three runs.
func measure(f feature, n int) (ms, mb float64) {
	work := f.prepare(n)
	ms = math.Inf(1)
	for runs, spent := 0, 0.0; runs < 3 && spent < 500; runs++ {
		var before, after runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&before)
		start := cpuTime()
		switch result := work().(type) {
		case interface{ Display() display.Bundle }:
			result.Display()
		case error:
			log.Fatalf("%s: %v", f.name, result)
		case fmt.Stringer:
			_ = result.String()
		}
		took := float64(cpuTime()-start) / 1e6
		runtime.ReadMemStats(&after)
		ms, mb, spent = min(ms, took), float64(after.TotalAlloc-before.TotalAlloc)/1e6, spent+took
	}
	return ms, mb
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		log.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
