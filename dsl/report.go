package dsl

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gophernb/gophernb/dsl/cell"
	"github.com/gophernb/gophernb/dsl/rt"
	"github.com/gophernb/gophernb/stdlib/display"
)

const (
	maxFrames     = 20  // shown of one goroutine
	maxGoroutines = 10  // different stacks shown
	maxLineBytes  = 200 // shown of a line of source
)

func newError(kind, message string) *Error {
	return &Error{Kind: kind, Message: message, Traceback: strings.Split(message, "\n")}
}

func compileError(errs []cell.Error) *Error {
	e := &Error{Kind: "CompileError", Message: errs[0].Error()}
	for _, fault := range errs {
		e.Traceback = append(e.Traceback, strings.Split(fault.Error(), "\n")...)
		if fault.Column == 0 {
			continue
		}
		column := min(fault.Column-1, len(fault.Text))
		before, after := fault.Text[max(0, column-maxLineBytes):column], clip(fault.Text[column:])
		before = strings.ReplaceAll(strings.TrimLeft(strings.ToValidUTF8(before, ""), " \t"), "\t", " ")
		e.Traceback = append(e.Traceback, "    "+before+after, "    "+strings.Repeat(" ", len([]rune(before)))+"^")
	}
	return e
}

func clip(line string) string {
	if len(line) > maxLineBytes {
		return strings.ToValidUTF8(line[:maxLineBytes], "") + "…"
	}
	return line
}

// report describes why a cell's goroutines stopped, and where they were.
func report(s *rt.Signal, witnesses []rt.Witness) *Error {
	e := newError(s.Kind, s.Message)
	e.Status = s.Status
	if s.Kind == rt.Panicked {
		e.Message = describePanic(s.Value)
		heading := "panic in a goroutine: "
		if s.InMain {
			heading = "panic: "
		}
		e.Traceback = strings.Split(heading+e.Message, "\n")
	}
	if s.Trace != nil {
		e.Traceback = slices.Concat(e.Traceback, []string{""}, stackLines(s.Trace))
	} else {
		if !slices.ContainsFunc(witnesses, func(w rt.Witness) bool { return w.IsMain }) {
			e.Traceback = append(e.Traceback, "", "The cell was inside a library call, and ends when that returns.")
		}
		e.Traceback = append(e.Traceback, witnessLines(witnesses)...)
	}
	if p := s.Pending; p != nil {
		heading := "A thread had panicked, and the others had not ended: " + describePanic(p.Value)
		e.Traceback = slices.Concat(e.Traceback, []string{""}, strings.Split(heading, "\n"), stackLines(p.Trace))
	}
	return e
}

// describePanic returns the text of a panic's value, and shows its picture if it has one.
// Either may run a cell's methods, which may fail in turn.
func describePanic(value any) string {
	text := make(chan string, 1)
	group := rt.NewGroup()
	defer time.AfterFunc(5*time.Second, func() { group.Stop(&rt.Signal{Kind: rt.Interrupted}) }).Stop()
	_ = group.Run(func() {
		text <- fmt.Sprint(value)
		if d, ok := value.(display.Displayer); ok {
			display.Show(d)
		}
	})
	if len(text) == 0 {
		return fmt.Sprintf("a %T that cannot be printed", value)
	}
	return <-text
}

func stackLines(t *rt.Trace) (lines []string) {
	frames := t.Frames()
	for shown := 0; len(frames) > 0 && shown < maxFrames; shown++ {
		f, repeats := frames[0], 1
		for repeats < len(frames) && frames[repeats] == f {
			repeats++
		}
		frames = frames[repeats:]
		place := fmt.Sprintf("%s:%d", f.Cell, f.Line)
		if f.Func != "" {
			place += ", in " + f.Func
		}
		if len(frames) == 0 && t.Cut && repeats > 1 {
			place += " (again and again)"
		} else if repeats > 1 {
			place += fmt.Sprintf(" (%d times)", repeats)
		}
		lines = append(lines, place, "    "+clip(strings.TrimSpace(f.Text)))
	}
	if len(frames) > 0 || t.Cut {
		lines = append(lines, "…")
	}
	return lines
}

// witnessLines lists the goroutines, the cell's own first, and those with the same stack together.
func witnessLines(witnesses []rt.Witness) (lines []string) {
	type place struct {
		isMain         bool
		waiting, stack string
	}
	var places []place
	counts := map[place]int{}
	for _, w := range witnesses {
		p := place{w.IsMain, w.Waiting, strings.Join(stackLines(w.Trace), "\n")}
		if counts[p]++; counts[p] == 1 && p.stack != "" {
			places = append(places, p)
		}
	}
	slices.SortFunc(places, func(a, b place) int {
		return strings.Compare(fmt.Sprint(!a.isMain, a.stack), fmt.Sprint(!b.isMain, b.stack))
	})
	for _, p := range places[:min(len(places), maxGoroutines)] {
		who := "A goroutine was"
		if p.isMain {
			who = "The cell was"
		} else if counts[p] > 1 {
			who = fmt.Sprintf("%d goroutines were", counts[p])
			if len(witnesses) >= rt.MaxWitnesses {
				who = "At least " + who
			}
		}
		doing := " running at"
		if p.waiting != "" {
			doing = " waiting in " + p.waiting + " at"
		}
		lines = slices.Concat(lines, []string{"", who + doing}, strings.Split(p.stack, "\n"))
	}
	if len(places) > maxGoroutines || len(witnesses) >= rt.MaxWitnesses {
		lines = append(lines, "", "There were more goroutines.")
	}
	return lines
}
