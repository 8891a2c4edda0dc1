package consensus_test

import (
	"fmt"
	"testing"

	"github.com/gophernb/gophernb/stdlib/consensus"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// measure times the runs alone, and checks the last.
func measure(b *testing.B, k consensus.Cluster, protocol func(consensus.Cluster) sim.Protocol) {
	b.Run(fmt.Sprintf("servers=%d/requests=%d", k.Servers, 4*k.Requests), func(b *testing.B) {
		b.ReportAllocs()
		var run *sim.Result
		for b.Loop() {
			run = sim.Complete(k.Servers + 4).Limit(1e9).Run(protocol(k))
		}
		b.ReportMetric(float64(b.N*run.Messages)/1e6/b.Elapsed().Seconds(), "Mmsg/s")
		if err := consensus.Check(run); err != nil {
			b.Fatal(err)
		}
	})
}

func BenchmarkRaft(b *testing.B) {
	measure(b, consensus.Cluster{Servers: 5, Requests: 5000}, consensus.Raft)
	measure(b, consensus.Cluster{Servers: 5, Requests: 50_000}, consensus.Raft)
	measure(b, consensus.Cluster{Servers: 50, Requests: 5000}, consensus.Raft)
}

func BenchmarkPBFT(b *testing.B) {
	measure(b, consensus.Cluster{Servers: 4, Requests: 2500}, consensus.PBFT)
	measure(b, consensus.Cluster{Servers: 4, Requests: 25_000}, consensus.PBFT)
	measure(b, consensus.Cluster{Servers: 13, Requests: 2500}, consensus.PBFT)
	measure(b, consensus.Cluster{Servers: 40, Requests: 2500}, consensus.PBFT)
}

func BenchmarkCheck(b *testing.B) {
	for _, requests := range []int{2500, 25_000} {
		b.Run(fmt.Sprint("requests=", 4*requests), func(b *testing.B) {
			run := sim.Complete(9).Limit(1e9).Run(consensus.Raft(consensus.Cluster{Servers: 5, Requests: requests}))
			b.ReportAllocs()
			for b.Loop() {
				if err := consensus.Check(run); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
