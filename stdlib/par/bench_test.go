package par_test

import (
	"testing"

	"github.com/gophernb/gophernb/stdlib/par"
)

func BenchmarkFor(b *testing.B) {
	for b.Loop() {
		par.For(par.Workers(), func(int) {})
	}
}

func BenchmarkDo(b *testing.B) {
	for b.Loop() {
		par.Do(func() {}, func() {})
	}
}

func BenchmarkTeam(b *testing.B) {
	for b.Loop() {
		par.Team(0, func(*par.Thread) {})
	}
}

func BenchmarkBarrier(b *testing.B) {
	par.Team(0, func(t *par.Thread) {
		for range b.N {
			t.Barrier()
		}
	})
}

func BenchmarkGo(b *testing.B) {
	par.Tasks(func() {
		for range b.N {
			par.Go(func() {})
		}
	})
}

func BenchmarkFib(b *testing.B) {
	const tasks = 2*121393 - 2
	for b.Loop() {
		par.Tasks(func() { fib(25) })
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N)/tasks, "ns/task")
}

func BenchmarkDependences(b *testing.B) {
	var cells [64]int
	par.Tasks(func() {
		for i := range b.N {
			par.Go(func() {}, par.In(&cells[(i+7)%64]), par.Out(&cells[i%64]))
		}
	})
}
