// Package that has checks for the tests of a lab, which read like its assignment:
//
//	Expect(that.ElectsOneLeader(sim.Ring(30, 10, 20), mine))
//	Expect(that.GrowsAs(Sweep(Doubling(8, 128)).Compare(mine), "n log n"))
//
// A check returns nil, or an error that says what is wrong and draws it: the timeline of a counterexample,
// or the measured curve against its bound. None depends on the speed of the machine or on its number of cores.
// A search that ends without a verdict is a failure.
package that

import (
	"fmt"
	"reflect"

	"github.com/gophernb/gophernb/stdlib/check"
	"github.com/gophernb/gophernb/stdlib/display"
)

// MaxStates is where a search gives up, unless its options say otherwise.
const MaxStates = 200_000

// A failure is an error with a picture.
type failure struct {
	text   string
	figure display.Displayer
	cause  error
}

func failf(figure display.Displayer, format string, args ...any) error {
	return &failure{text: fmt.Sprintf(format, args...), figure: figure}
}

func (f *failure) Error() string { return f.text }

func (f *failure) Unwrap() error { return f.cause }

// Transcript gives the grader the steps of a counterexample, or else the figure as text.
func (f *failure) Transcript() string {
	if report, ok := f.figure.(*check.Report); ok {
		return report.Transcript()
	}
	return f.Display()[display.Text]
}

func (f *failure) Display() display.Bundle { return f.figure.Display() }

// Equal checks that got and want are deeply equal. An empty slice equals a nil one of its type.
func Equal(got, want any) error {
	g, w := reflect.ValueOf(got), reflect.ValueOf(want)
	switch {
	case reflect.TypeOf(got) != reflect.TypeOf(want):
		return fmt.Errorf("got the %T %v, want the %T %v", got, got, want, want)
	case reflect.DeepEqual(got, want), g.Kind() == reflect.Slice && g.Len() == 0 && w.Len() == 0:
		return nil
	case g.Kind() == reflect.Slice && g.Len() == w.Len() && g.Len() > 20:
		for i := range g.Len() {
			if a, b := g.Index(i).Interface(), w.Index(i).Interface(); !reflect.DeepEqual(a, b) {
				return fmt.Errorf("element %d of %d is %v, want %v", i, g.Len(), a, b)
			}
		}
	}
	return fmt.Errorf("got %v, want %v", got, want)
}
