package control

import (
	"fmt"
	"io"
	"log"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/dsl/layout"
)

// console stands for standard output among the objects that events use.
var console int64

// Output prints nothing, but a story shows the text, and a result may keep it.
func Output(text string) {
	g := active.current
	if g.process != nil {
		g.change()
		g.process.Surroundings.Print(text)
	}
	if g.KeepsOutput {
		g.useConsole()
		g.change()
		if g.hasExited {
			return
		}
		g.result.Output += text
	}
	if g.Narrate {
		g.narrateOutput(text)
	}
}

// useConsole is an event whose order among the prints matters.
func (g *goroutine) useConsole() {
	o := g.objectAt(pointer(&console))
	g.turn()
	g.use(o.id, Writes)
}

// awaitFailure precedes a failure that ends the run. If the output is kept, it matters which prints come before that.
func (g *goroutine) awaitFailure() {
	if g.KeepsOutput && !g.hasEnded {
		g.useConsole()
	}
}

// endProgram follows the return of main.main, or os.Exit. The other goroutines go on, since the process
// may be slow to end, but what they print is lost.
func endProgram() {
	if g := active.current; g.KeepsOutput {
		g.useConsole()
		g.hasExited = true
	}
}

// Print is the built-in function.
func Print(_ bool, operands []any, _ string) { Output(fmt.Sprintln(operands...)) }

var formatting = &Call{Name: "package fmt", Formats: true, OnlyReads: true}
var operandsSite = siteFor[[]any]("an operand of package fmt")

// formatted returns the text that format makes of the operands.
func formatted(operands []any, format func(...any) string) string {
	Reach(pointer(&operands), operandsSite, formatting)
	return format(operands...)
}

func printModels() map[string]any {
	all := map[string]any{
		"(*os.File).Write":       func(f *os.File, data []byte) (int, error) { return writeFile(f, string(data)) },
		"(*os.File).WriteString": writeFile,
		"log.New":                log.New,
		"log.Default":            log.Default,
		"log.SetFlags":           func(int) {},
		"log.SetPrefix":          func(string) {},
		"log.SetOutput":          setLogOutput,
		"fmt.Sprintf":            func(format string, v ...any) string { return sprintf(format, v) },
		"fmt.Errorf":             errorf,
	}
	for _, level := range []string{"Debug", "Info", "Warn", "Error"} {
		all["log/slog."+level] = func(message string, v ...any) { Output(message + " " + formatted(v, fmt.Sprintln)) }
	}
	for suffix, format := range map[string]func(...any) string{"": fmt.Sprint, "ln": fmt.Sprintln} {
		all["fmt.Print"+suffix] = func(v ...any) (int, error) { return writeFile(os.Stdout, formatted(v, format)) }
		all["fmt.Fprint"+suffix] = func(w io.Writer, v ...any) (int, error) { return write(w, formatted(v, format)) }
		for name, use := range logFunctions {
			all["log."+name+suffix] = func(v ...any) { use(formatted(v, format)) }
			all["(*log.Logger)."+name+suffix] = func(l *log.Logger, v ...any) { use(logged(l, formatted(v, format))) }
		}
	}
	all["fmt.Printf"] = func(format string, v ...any) (int, error) { return writeFile(os.Stdout, sprintf(format, v)) }
	all["fmt.Fprintf"] = func(w io.Writer, format string, v ...any) (int, error) { return write(w, sprintf(format, v)) }
	for name, use := range logFunctions {
		all["log."+name+"f"] = func(format string, v ...any) { use(sprintf(format, v)) }
		all["(*log.Logger)."+name+"f"] = func(l *log.Logger, format string, v ...any) {
			use(logged(l, sprintf(format, v)))
		}
	}
	return all
}

// logFunctions are given the text of their operands.
var logFunctions = map[string]func(text string){
	"Print": logLine,
	"Panic": func(text string) { panic(text) },
	"Fatal": func(text string) { active.stop(Panic, "calls log.Fatal: "+text) },
}

func logLine(text string) { Output(strings.TrimSuffix(text, "\n") + "\n") }

func sprintf(format string, operands []any) string {
	reachPrinted(format, operands)
	return fmt.Sprintf(format, operands...)
}

func errorf(format string, operands ...any) error {
	reachPrinted(format, operands)
	return fmt.Errorf(format, operands...)
}

var formattingFields = &Call{Name: "package fmt", Formats: true, OnlyReads: true, ignoresText: true}

// A probe stands for an operand, and notes how package fmt reads it. The verbs %p and %T do not read it at all.
type probe struct{ reading *Call }

func (p *probe) Format(state fmt.State, verb rune) {
	asksForText := strings.ContainsRune("sqxX", verb) || verb == 'v' && !state.Flag('#')
	if !asksForText {
		p.reading = formattingFields
	} else if p.reading == nil {
		p.reading = formatting
	}
}

// reachPrinted notes what a format reads of its operands.
func reachPrinted(format string, operands []any) {
	if active.ignores(formatting) || !slices.ContainsFunc(operands, leadsToVariables) {
		Reach(pointer(&operands), operandsSite, formatting)
		return
	}
	probes := make([]any, len(operands))
	for i := range probes {
		probes[i] = new(probe)
	}
	fmt.Fprintf(io.Discard, strings.ReplaceAll(format, "%w", "%v"), probes...)
	for i, p := range probes {
		if reading := p.(*probe).reading; reading != nil {
			operand := operands[i : i+1 : i+1]
			Reach(pointer(&operand), operandsSite, reading)
		}
	}
}

func leadsToVariables(operand any) bool {
	t := reflect.TypeOf(operand)
	return t != nil && t.Kind() != reflect.String && layout.HasPointers(t)
}

// logged returns the text that a logger prints.
func logged(l *log.Logger, text string) string {
	if !active.isLenient() && !isConsole(l.Writer()) && l != log.Default() {
		active.unseen("uses a log.Logger that does not write to the standard output or error")
	}
	return l.Prefix() + text
}

func isConsole(w io.Writer) bool { return w == os.Stdout || w == os.Stderr || w == io.Discard }

func setLogOutput(w io.Writer) {
	if !isConsole(w) {
		Refuse("sends the log to a writer that is not the standard output or error")
	}
}

func writeFile(f *os.File, text string) (int, error) {
	if f != os.Stdout && f != os.Stderr {
		if active.process != nil {
			return f.WriteString(text)
		}
		active.unseen("writes to a file")
	}
	Output(text)
	return len(text), nil
}

// write calls the observed version of w.Write.
func write(w io.Writer, text string) (int, error) { return callStream(pointer(&w), []byte(text)) }
