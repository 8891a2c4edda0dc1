package sim

import (
	"reflect"
	"slices"
	"testing"
)

func TestFaultsOfTheFutureAreReported(t *testing.T) {
	s := Complete(3).Async(1, 4).Seed(7).Wake(1).Crash(3, 0).Spare(1).Limit(9).Trace(0).Loss(0)
	if got := s.uses(); got != nil {
		t.Errorf("a scenario that a plan describes in full uses %v", got)
	}

	midway := s.direct(direction{name: "CrashMidway", kind: Crashed, ids: []int{2}})
	if got := midway.uses(); !slices.Equal(got, []string{"CrashMidway"}) {
		t.Errorf("a new kind of direction is reported as %v", got)
	}

	type laterScenario struct {
		Scenario
		bandwidth, unset int
	}
	later := laterScenario{Scenario: s, bandwidth: 5, unset: 0}
	if got := otherSettings(reflect.ValueOf(later)); !slices.Equal(got, []string{"bandwidth"}) {
		t.Errorf("a new field is reported as %v", got)
	}
}
