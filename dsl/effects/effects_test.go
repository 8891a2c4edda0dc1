package effects

import "testing"

const stdlib = "github.com/gophernb/gophernb/stdlib/"

func TestStatedEffects(t *testing.T) {
	for name, want := range map[string]Set{
		"strings.Fields":                 0,
		"strings.Join":                   OnlyReads,
		"time.Now":                       Clock | Varies,
		"(time.Duration).String":         0,
		"math/rand/v2.IntN":              Random | Varies,
		"(*math/rand/v2.Rand).IntN":      0,
		"(*sync.Mutex).Lock":             Waits,
		"(*sync/atomic.Pointer[T]).Load": 0,
		"os.Stdout":                      Console,
		"os.ReadFile":                    System,
		"strings.NotThere":               Any,
		"example.com/other.F":            Any,
		"":                               Any,
	} {
		if got := Of(name); got != want {
			t.Errorf("Of(%q) = %b, want %b", name, got, want)
		}
	}
}

func TestInferredEffects(t *testing.T) {
	for name, want := range map[string]Set{
		stdlib + "linalg.LoadCSR":  System, // reads a file
		stdlib + "par.Runtime":     System, // reads OMP_SCHEDULE
		stdlib + "display.Show":    Console,
		stdlib + "param.Set":       Shared,
		stdlib + "par.For":         Waits,
		stdlib + "bench.Compile":   Machine,
		stdlib + "gpu.Devices":     System,
		stdlib + "sched.ReadFiles": System,
	} {
		if got := Of(name); !got.Has(want) || got == Any {
			t.Errorf("Of(%q) = %b, which should be listed and have %b", name, got, want)
		}
	}
}

// A protocol that used only these would lose its overlapping runs and its cheap checks if one gained an effect.
func TestWhatHandlersCallHasNoEffects(t *testing.T) {
	names := []string{stdlib + "election.Announce", stdlib + "clock.VectorOf", stdlib + "sim.Copy"}
	for _, method := range []string{"Send", "Broadcast", "Neighbors", "After", "Rand", "SetState", "Save", "Record"} {
		names = append(names, "(*"+stdlib+"sim.Ctx)."+method)
	}
	for _, name := range names {
		if got := Of(name); got.Has(Any) {
			t.Errorf("Of(%q) = %b", name, got)
		}
	}
}
