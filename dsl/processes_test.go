package dsl

import (
	"flag"
	"fmt"
	"runtime"
	"testing"
	"time"
)

var repeats = flag.Int("repeats", 1, "how often to repeat the run of a seed in each tier")

// A Raft stays consistent under faults, and a seed gives one trace, every time and in both tiers.
func TestRaftsAsProcesses(t *testing.T) {
	const cell = `
		first := trace(server, 1)
		for seed := range 3 {
			fmt.Println(trace(server, seed))
		}
		for range %d {
			Expect(trace(server, 1) == first)
		}`
	for _, name := range []string{"raft", "hashicorp", "etcd"} {
		t.Run(name, func(t *testing.T) {
			if name != "raft" && !*download {
				t.Skip("it needs a download; give -download")
			}
			t.Parallel()
			cells := []string{processCell(t, "judge"), processCell(t, name), fmt.Sprintf(cell, *repeats)}
			first, second := runCells(t, interpreted, cells...), runCells(t, compiled, cells...)
			if lengthOfHashes := 3 * 65; len(first) != lengthOfHashes || first != second {
				t.Errorf("interpreted:\n%s\ncompiled:\n%s", first, second)
			}
		})
	}
}

func processCell(t testing.TB, name string) string {
	return readFile(t, "testdata/processes/"+name+".gnb")
}

// BenchmarkProcesses gives the simulated seconds of that Raft for each real one, and the memory of many processes.
func BenchmarkProcesses(b *testing.B) {
	needCompiler(b)
	s := newTestSession(b)
	b.Run("raft", func(b *testing.B) {
		const seconds = 200
		mustRun(b, s, processCell(b, "judge")+processCell(b, "raft"))
		var times []time.Duration
		for seed := range 9 {
			const cell = `run := sim.Complete(5).Async(1, 10).Seed(%d).Until(%d).Run(sim.Main(server))
				Expect(committed(run) > 900)`
			times = append(times, mustRun(b, s, fmt.Sprintf(cell, seed, seconds*1000)))
		}
		b.ReportMetric(seconds/median(times), "simulated-s/s")
		b.ReportMetric(seconds/times[0].Seconds(), "first-simulated-s/s")
	})
	b.Run("10000", func(b *testing.B) {
		mustRun(b, s, `var memory runtime.MemStats
			sim.AscendingRing(10000).Run(sim.Main(func(p *sim.Process) {
				if p.ID() == 1 {
					p.Send(p.Next(), 0)
				}
				_, hops := p.Receive()
				p.Send(p.Next(), hops.(int)+1)
				if p.ID() == 2 {
					runtime.ReadMemStats(&memory)
				}
			}))`)
		memory := s.lowerer.Value("memory").Interface().(runtime.MemStats)
		b.ReportMetric(float64(memory.HeapInuse+memory.StackInuse)/1e6, "MB")
	})
}
