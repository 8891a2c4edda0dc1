// Package traceback describes why the goroutines of a cell stopped, and where they were.
package traceback

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gophernb/gophernb/dsl/cellerr"
	"github.com/gophernb/gophernb/dsl/rt"
	"github.com/gophernb/gophernb/stdlib/display"
)

const (
	maxFrames = 20 // of one goroutine
	maxStacks = 10 // of the goroutines that were stopped
)

// Of returns the error for the signal that has stopped a group.
// If no goroutine caused the signal, the error lists the witnesses.
func Of(s *rt.Signal, witnesses []rt.Witness) *cellerr.Error {
	e := cellerr.New(cellerr.Kind(s.Kind), s.Message)
	if s.Kind == rt.Panicked {
		heading := "panic in a goroutine: "
		if s.InMain {
			heading = "panic: "
		}
		value := describePanic(s.Value)
		e = cellerr.New(cellerr.Panic, heading+value)
		e.Message = value
	}
	e.Status = s.Status
	if s.Trace != nil {
		e.Add("")
		addStack(e, s.Trace)
	} else {
		addWitnesses(e, witnesses)
	}
	if p := s.Pending; p != nil {
		e.Add("\nA thread had panicked, and the others had not ended: " + describePanic(p.Value))
		addStack(e, p.Trace)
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

// Stack returns the report of one goroutine's calls, innermost first, with no heading.
func Stack(t *rt.Trace) *cellerr.Error {
	e := new(cellerr.Error)
	addStack(e, t)
	return e
}

// addStack adds the calls to a report. A call that is repeated, as in recursion, is listed once.
func addStack(e *cellerr.Error, t *rt.Trace) {
	frames := t.Frames()
	for shown := 0; len(frames) > 0 && shown < maxFrames; shown++ {
		f, repeats := frames[0], 1
		for repeats < len(frames) && frames[repeats] == f {
			repeats++
		}
		frames = frames[repeats:]
		if f.InPackage {
			f = shortened(f)
		}
		var detail string
		if f.Func != "" {
			detail = ", in " + f.Func
		}
		if len(frames) == 0 && t.Cut && repeats > 1 {
			detail += " (again and again)"
		} else if repeats > 1 {
			detail += fmt.Sprintf(" (%d times)", repeats)
		}
		detail += "\n    " + cellerr.Clip(strings.TrimSpace(f.Text))
		e.AddPlaces(cellerr.Place{Cell: f.Cell, Line: f.Line, Detail: detail})
	}
	if len(frames) > 0 || t.Cut {
		e.Add("…")
	}
}

var packageFolders = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\w.~-]+/`) })

// shortened names the file of a frame from the working folder, if it is inside that, and each package by its last part.
func shortened(f rt.Frame) rt.Frame {
	dir, _ := os.Getwd()
	f.Cell = strings.TrimPrefix(f.Cell, dir+string(filepath.Separator))
	f.Func = packageFolders().ReplaceAllString(f.Func, "")
	return f
}

// A crowd is the goroutines that were doing the same thing with the same stack.
type crowd struct {
	rt.Witness
	stack string
	count int
}

// crowdsOf groups the witnesses, the cell's own goroutine first. It leaves out those that were in no cell's code.
func crowdsOf(witnesses []rt.Witness) (crowds []*crowd) {
	byKey := map[string]*crowd{}
	for _, w := range witnesses {
		stack := Stack(w.Trace).Error()
		key := fmt.Sprint(w.IsMain, w.Waiting, stack)
		if byKey[key] == nil {
			byKey[key] = &crowd{Witness: w, stack: stack}
			crowds = append(crowds, byKey[key])
		}
		byKey[key].count++
	}
	slices.SortFunc(crowds, func(a, b *crowd) int {
		return strings.Compare(fmt.Sprint(!a.IsMain, a.stack), fmt.Sprint(!b.IsMain, b.stack))
	})
	return slices.DeleteFunc(crowds, func(c *crowd) bool { return c.stack == "" })
}

func addWitnesses(e *cellerr.Error, witnesses []rt.Witness) {
	if !slices.ContainsFunc(witnesses, func(w rt.Witness) bool { return w.IsMain }) {
		e.Add("\nThe cell was inside a library call, and ends when that returns.")
	}
	crowds, isPartial := crowdsOf(witnesses), len(witnesses) >= rt.MaxWitnesses
	for _, c := range crowds[:min(len(crowds), maxStacks)] {
		who := "A goroutine was"
		switch {
		case c.IsMain:
			who = "The cell was"
		case c.count > 1 && isPartial:
			who = fmt.Sprintf("At least %d goroutines were", c.count)
		case c.count > 1:
			who = fmt.Sprintf("%d goroutines were", c.count)
		}
		doing := "running"
		if c.Waiting != "" {
			doing = "waiting in " + c.Waiting
		}
		e.Add(fmt.Sprintf("\n%s %s at", who, doing))
		addStack(e, c.Trace)
	}
	if len(crowds) > maxStacks || isPartial {
		e.Add("\nThere were more goroutines.")
	}
}
