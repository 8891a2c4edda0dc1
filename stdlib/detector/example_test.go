package detector_test

import (
	"fmt"

	"github.com/gophernb/gophernb/stdlib/detector"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// Node 3's last heartbeat arrives at time 21, and the time-out is 25.
func Example() {
	run := sim.Complete(4).Crash(3, 24).Until(100).Run(detector.AllToAll(10, 25))
	report := detector.Judge(run)
	fmt.Println("declared dead at", report.Crashes[0].Declared, "with", len(report.FalseAlarms), "false alarms")
	// Output: declared dead at 46 with 0 false alarms
}
