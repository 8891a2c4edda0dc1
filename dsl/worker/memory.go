package worker

import (
	"fmt"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"strconv"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// memoryVariable names the environment variable that sets the worker's memory limit, in MiB.
const memoryVariable = "GOPHERNB_MEMORY"

// memoryLimit returns how many bytes the worker may use: by default half of the machine, or of the container.
func memoryLimit() (uint64, error) {
	if s := os.Getenv(memoryVariable); s != "" {
		mib, err := strconv.ParseUint(s, 10, 32)
		if err != nil || mib == 0 {
			return 0, fmt.Errorf("%s=%s is not a positive number of MiB", memoryVariable, s)
		}
		return mib << 20, nil
	}
	total, err := memlimit.FromSystem()
	if err != nil {
		total = 8 << 30
	}
	if container, err := memlimit.FromCgroup(); err == nil {
		total = min(total, container)
	}
	return total / 2, nil
}

// guardMemory ends the worker when it passes the limit, in the words of a fatal error of the Go run time.
// A resource limit would not do: child processes inherit it, and it counts address space that is only reserved.
func guardMemory(limit uint64) {
	// Where Linux runs out first, this is the process to kill.
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
	// Garbage alone must not reach the limit.
	debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), int64(limit/8*7)))
	go watchMemory(limit, os.Stderr)
}

func watchMemory(limit uint64, stderr *os.File) {
	samples := []metrics.Sample{
		{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"},
		{Name: "/memory/classes/heap/free:bytes"},
	}
	for {
		metrics.Read(samples)
		used := samples[0].Value.Uint64() - samples[1].Value.Uint64() - samples[2].Value.Uint64()
		if used > limit {
			_, _ = fmt.Fprintf(stderr, "fatal error: out of memory: the limit is %d MiB\n", limit>>20)
			os.Exit(2)
		}
		// No program touches new memory faster than about 10 bytes a nanosecond.
		time.Sleep(min(max(time.Duration((limit-used)/10), 5*time.Millisecond), time.Second))
	}
}
