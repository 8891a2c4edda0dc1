package gpu

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/gophernb/gophernb/stdlib/linalg"
)

// device returns the default device. Without one, the test is skipped, unless GOPHERNB_GPU names one, as it does in CI.
func device(t testing.TB) *Device {
	t.Helper()
	d, err := Default()
	if choice := os.Getenv(choiceVariable); err != nil && (choice == "" || choice == "none") {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	return d
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func upload(d *Device, data any) *Buffer {
	b, _, err := d.Upload(data)
	return must(b, err)
}

func failure[T any](_ T, err error) error { return err }

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

func TestARealGPUIsPreferred(t *testing.T) {
	l := List{
		{Name: "emulator", Kind: Accelerator, Units: 999},
		{Name: "Xeon", Kind: CPU, Units: 128},
		{Name: "Iris", Kind: IntegratedGPU, Units: 96},
		{Name: "GT 1030", Kind: DiscreteGPU, Units: 3},
		{Name: "RTX 4060", Kind: DiscreteGPU, Units: 24},
	}
	l.rank()
	for choice, want := range map[string]string{
		"": "RTX 4060", "0": "RTX 4060", "1": "GT 1030", "2": "Iris", "3": "Xeon", "xeon": "Xeon", "1030": "GT 1030",
	} {
		if got := must(l.choose(choice)).Name; got != want {
			t.Errorf("%q chose %s, want %s", choice, got, want)
		}
	}
	wantError(t, failure(l.choose("6")), "GOPHERNB_GPU=6", "0 is RTX 4060", "4 is emulator")
}

func TestNoDevice(t *testing.T) {
	t.Setenv(choiceVariable, "none")
	d, err := Default()
	if !errors.Is(err, ErrNoDevice) || d != nil || !strings.Contains(Devices().String(), "No OpenCL device") {
		t.Fatal(d, err, Devices())
	}
	m := linalg.NewDense32(1, 1, nil)
	_, _, mulErr := d.Mul32(m, m)
	_, _, reduceErr := Reduce(d, Sum, []int{1})
	for _, err := range []error{mulErr, reduceErr, failure(d.Kernel("")), failure(Make[int](d, 1))} {
		if !errors.Is(err, ErrNoDevice) {
			t.Error(err)
		}
	}
}

func TestDeviceDescribesItself(t *testing.T) {
	d := device(t)
	plausible := d.Name != "" && d.Units >= 1 && d.Memory >= 1<<20 && d.LocalMemory >= 1<<10 && d.MaxGroup >= 1
	if !plausible || !strings.Contains(Devices().String(), d.Driver) {
		t.Errorf("%#v", d)
	}
	t.Logf("\n%v", Devices())
}

func TestTimingText(t *testing.T) {
	timing := Timing{
		Upload: 2 * time.Millisecond, Compute: 1234567, Overhead: 5 * time.Microsecond,
		Uploaded: 4 << 20, Operations: 1e9,
	}
	const want = "upload 2ms (4 MiB at 2.1 GB/s), compute 1.23ms (810.0 GFLOP/s), download none, overhead 5µs"
	if got := timing.String(); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	sum := timing.Add(timing)
	spans := bars([]string{"a"}, []Timing{sum}).Spans
	if sum.Total() != 2*timing.Total() || sum.GFLOPS() != timing.GFLOPS() || len(spans) != 3 {
		t.Error(sum)
	}
}
