package dsl

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"
)

// lockedCounter has three goroutines that each lock, increment and unlock four times. It has 34,650 schedules.
const lockedCounter = `func counter() {
	var mu sync.Mutex
	var wg sync.WaitGroup
	count := 0
	for range 3 {
		wg.Go(func() {
			for range 4 {
				mu.Lock()
				count++
				mu.Unlock()
			}
		})
	}
	wg.Wait()
	if count != 12 {
		panic(count)
	}
}`

const synctestPeer = `package peer
import ("fmt"; "sync"; "testing"; "testing/synctest"; "time")
` + lockedCounter + `
func TestRate(t *testing.T) {
	best := time.Hour
	for range 5 {
		began := time.Now()
		for range 5000 {
			synctest.Test(t, func(*testing.T) { counter() })
		}
		best = min(best, time.Since(began))
	}
	fmt.Println("rate", int(5000/best.Seconds()))
}`

// BenchmarkSchedules counts the schedules of one second, once the code is hot, beside the runs that testing/synctest
// makes with the race detector. The peer gets one core or all, whichever suits it better.
func BenchmarkSchedules(b *testing.B) {
	needCompiler(b)
	peer := max(synctestRate(b, "1"), synctestRate(b, ""))
	s := newTestSession(b)
	mustRun(b, s, lockedCounter)
	for name, options := range map[string]string{"all": "", "random": "check.Random(35000)"} {
		b.Run(name, func(b *testing.B) {
			var times []time.Duration
			for range 9 {
				times = append(times, mustRun(b, s, "schedules := Explore(counter, "+options+").Schedules"))
			}
			rate := float64(s.lowerer.Value("schedules").Int()) / median(times)
			b.ReportMetric(rate, "schedules/s")
			b.ReportMetric(rate/peer, "x-synctest")
			b.ReportMetric(times[0].Seconds(), "first-s")
		})
	}
}

func synctestRate(b *testing.B, cores string) float64 {
	file := filepath.Join(b.TempDir(), "peer_test.go")
	if err := os.WriteFile(file, []byte(synctestPeer), 0o644); err != nil {
		b.Fatal(err)
	}
	cmd := exec.Command("go", "test", "-race", "-v", "-count=1", file)
	cmd.Env = append(cmd.Environ(), fmt.Sprint("GOMAXPROCS=", cores))
	out, err := cmd.CombinedOutput()
	match := regexp.MustCompile(`rate (\d+)`).FindSubmatch(out)
	if match == nil {
		b.Fatalf("%v\n%s", err, out)
	}
	rate, _ := strconv.ParseFloat(string(match[1]), 64)
	return rate
}
