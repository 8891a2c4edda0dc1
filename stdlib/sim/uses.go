package sim

import (
	"cmp"
	"reflect"
	"slices"
)

// uses names all that a scenario asks for beyond its network, its delays, its wake-ups and its crashes at time 0.
// Package check refuses each name that it does not know.
//
// A new kind of fault cannot be missed here. An entry in one of the scenario's lists carries the name of the method
// that made it. Any other field is reported as soon as it is set, under its own name if this function has no better.
func (s Scenario) uses() []string {
	var names []string
	for d := s.script; d != nil; d = d.earlier {
		inPlan := d.name == "WakeAt" || (d.name == "Crash" && d.at == 0)
		if !inPlan {
			names = append(names, d.name)
		}
	}
	for _, r := range s.rules.Items {
		if r.chance > 0 {
			names = append(names, r.name)
		}
		if r.kind == Overtaken && len(r.filters) > 0 {
			names = append(names, r.name+" with a filter")
		}
	}
	for _, p := range s.partitions.Items {
		names = append(names, p.name)
	}
	for _, h := range s.hazards.Items {
		if h.count > 0 {
			names = append(names, h.name)
		}
	}
	if s.until != Never {
		names = append(names, "Until")
	}
	return append(names, otherSettings(reflect.ValueOf(s))...)
}

// accountedFor lists the fields of a Scenario that otherSettings passes over.
var accountedFor = []string{
	"script", "rules", "partitions", "hazards", "until", // uses has looked at these
	"build", "seed", "minDelay", "maxDelay", "spared", "atomic", // a stage's plan has these
	"limit", "traceSize", "err", // these change no run that succeeds
}

// settersOf names the method that sets each of the remaining fields, for error messages.
var settersOf = map[string]string{
	"liars":        "Byzantine",
	"clocks":       "Clock",
	"skew":         "RandomClocks",
	"gst":          "PartialSynchrony",
	"bound":        "PartialSynchrony",
	"done":         "StopWhen",
	"observations": "Observe or Watch",
}

// otherSettings names each field of a struct that is set, and is not accounted for.
func otherSettings(scenario reflect.Value) (names []string) {
	for _, field := range reflect.VisibleFields(scenario.Type()) {
		isSet := !field.Anonymous && !scenario.FieldByIndex(field.Index).IsZero()
		if isSet && !slices.Contains(accountedFor, field.Name) {
			names = append(names, cmp.Or(settersOf[field.Name], field.Name))
		}
	}
	return names
}
