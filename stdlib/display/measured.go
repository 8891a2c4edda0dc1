package display

import (
	"fmt"
	"io"

	"github.com/gophernb/gophernb/internal/hosting"
	"github.com/gophernb/gophernb/internal/origin"
)

// Measurement marks a value as one that depends on the machine or the moment, as a timing does:
//
//	fmt.Printf("the sum is %d, in %v\n", sum, display.Measurement(time.Since(start)))
//
// The result prints and shows just as the value does. The command "gophernb run --check" does not compare it
// with the stored output, but does compare all around it. The value may also be a figure or a table.
func Measurement(value any) Marked { return Marked{value} }

// Marked is a value that [Measurement] has marked.
type Marked struct{ value any }

// Format prints the value with any verb of package fmt.
func (m Marked) Format(state fmt.State, verb rune) {
	text := fmt.Sprintf(fmt.FormatString(state, verb), m.value)
	hosting.SendMark(hosting.MarkText, text)
	_, _ = io.WriteString(state, text) // Package fmt collects the text in memory.
}

func (m Marked) String() string { return fmt.Sprint(m) }

// Display returns the value's own picture if it is a [Displayer], and otherwise its text.
func (m Marked) Display() Bundle {
	d, ok := m.value.(Displayer)
	if !ok {
		return Bundle{Text: m.String()}
	}
	b := d.Display()
	hosting.SendMark(hosting.MarkText, b[Text])
	return b
}

// Measured marks all that the running cell prints or shows from here on as a measurement.
// Prefer [Measurement], which leaves the rest of the output to be compared.
func Measured() { hosting.SendMark(hosting.MarkRest, "") }

// Seeded tells the host that random numbers follow from this seed, for an export to record. It is cheap.
func Seeded(seed int) { origin.Seeded(seed) }
