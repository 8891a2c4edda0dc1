package that

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/gophernb/gophernb/stdlib/consensus"
	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/sim"
)

var designs = map[string]design{
	"plain":                 {},
	"no-op, one at a time":  {noOp: true, batch: 1},
	"ticks, lazy":           {ticks: true, lazy: true},
	"pre-vote, redirecting": {preVote: true, redirects: true},
	"long fixed time-outs":  {fixed: true, batch: 2},
}

// reject returns the number of events in the picture of a bug.
// It returns 0 if the bug is missed.
func reject(t testing.TB, d design, bug string) (events int) {
	err := Replicates(rafts(d, bug))
	if err == nil {
		return 0
	}
	if _, hasRun := errors.AsType[*sim.Error](err); !hasRun {
		t.Fatalf("%s: the verdict is %v", bug, err)
	}
	f, _ := errors.AsType[*failure](err)
	b := f.Display()
	if !strings.Contains(b[display.HTML], "The logs at time") || !strings.Contains(b[display.SVG], "log [") {
		t.Errorf("%s: the picture has no logs", bug)
	}
	return len(f.figure.(withLogs).report.Table().Rows)
}

func TestReplicatesRejectsEachBug(t *testing.T) {
	for _, bug := range bugs {
		if events := reject(t, design{}, bug); events == 0 || events > 40 {
			t.Errorf("%s: the picture has %d events", bug, events)
		}
	}
}

func TestReplicatesAcceptsEachDesign(t *testing.T) {
	servers := map[string]func(consensus.Cluster) sim.Node{
		"the library's": func(k consensus.Cluster) sim.Node { return consensus.NewRaftNode(k) },
	}
	for name, d := range designs {
		servers[name] = rafts(d, "")
	}
	for name, server := range servers {
		if err := ReplicatesWithin(replicationSteps/20, server); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// BenchmarkReplicates tries each design without a bug, and with each bug.
func BenchmarkReplicates(b *testing.B) {
	for name, d := range designs {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				began := time.Now()
				if err := Replicates(rafts(d, "")); err != nil {
					b.Fatal(err)
				}
				b.ReportMetric(time.Since(began).Seconds(), "s-to-accept")
				slowest, longest, long, missed := 0.0, 0, 0, 0
				for _, bug := range bugs {
					began = time.Now()
					events := reject(b, d, bug)
					if events == 0 {
						missed++
						b.Log("missed:", bug)
						continue
					}
					slowest, longest = max(slowest, time.Since(began).Seconds()), max(longest, events)
					if events > 40 {
						long++
					}
				}
				b.ReportMetric(float64(missed), "missed")
				b.ReportMetric(slowest, "s-to-reject")
				b.ReportMetric(float64(longest), "most-events")
				b.ReportMetric(float64(long), "over-40")
			}
		})
	}
}
