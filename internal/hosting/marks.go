package hosting

// A Mark says that a part of the running cell's output is a measurement, which differs from run to run.
// The command "gophernb run --check" compares everything else.
type Mark int

// The marks.
const (
	// MarkRest covers all that the cell prints or shows from now on.
	MarkRest Mark = iota + 1
	// MarkText covers a text, at the place where the cell next prints or shows it.
	MarkText
	// MarkPattern covers all in the cell's output that a regular expression matches.
	MarkPattern
)

// SendMark sends the host a mark, with its text or its regular expression as the plain text of the bundle.
func SendMark(mark Mark, text string) {
	Current().Show(Output{Mark: mark, Bundle: map[string]string{"text/plain": text}})
}
