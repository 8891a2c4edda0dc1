package layout

import (
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// A Stack describes one goroutine at one moment.
//
// The runtime tells what a goroutine waits for only in the text of [runtime.Stack], so [Stacks] parses that text.
type Stack struct {
	ID     int64 // see [GoroutineID]
	Wait   Wait
	Frames []Frame // innermost first
	IsCut  bool    // the runtime has left out frames in the middle
	// Creator is the function whose go statement started the goroutine, and Parent the goroutine that ran it.
	// The program's first goroutine has neither.
	Creator string
	Parent  int64
}

// A Frame is one call in a [Stack].
type Frame struct{ Function, File string }

// A Wait says what a goroutine is blocked on.
type Wait int

const (
	// NotBlocked is for a goroutine that runs, or will by itself: it may sleep, or wait for the system.
	NotBlocked Wait = iota
	// OnChannel is for a send, a receive or a select.
	OnChannel
	// OnSync is for a wait inside package sync.
	OnSync
	// OnCoroutine is for one half of an iter.Pull, which waits for the other.
	OnCoroutine
)

// Stacks stops the world to describe all goroutines, the caller first.
func Stacks() []Stack {
	dump := make([]byte, 1<<16+runtime.NumGoroutine()<<12)
	n := runtime.Stack(dump, true)
	for n == len(dump) {
		dump = make([]byte, 4*len(dump))
		n = runtime.Stack(dump, true)
	}
	var stacks []Stack
	for text := range strings.SplitSeq(string(dump[:n]), "\n\n") {
		stacks = append(stacks, parseStack(text))
	}
	return stacks
}

// parseStack parses a text of this form:
//
//	goroutine 7 [chan receive, 2 minutes]:
//	main.(*T).wait(0xc000012345)
//		/src/main.go:12 +0x1d
//	created by main.main in goroutine 1
//		/src/main.go:5 +0x25
func parseStack(text string) (s Stack) {
	header, text, _ := strings.Cut(text, "\n")
	id, _, _ := strings.Cut(strings.TrimPrefix(header, "goroutine "), " ")
	s.ID, _ = strconv.ParseInt(id, 10, 64)
	for line := range strings.SplitSeq(text, "\n") {
		if creator, ok := strings.CutPrefix(line, "created by "); ok {
			creator, parent, _ := strings.Cut(creator, " in goroutine ")
			s.Creator = creator
			s.Parent, _ = strconv.ParseInt(parent, 10, 64)
			break
		}
		switch {
		case strings.HasPrefix(line, "..."):
			s.IsCut = true
		case !strings.HasPrefix(line, "\t"):
			s.Frames = append(s.Frames, Frame{Function: beforeLast(line, "(")})
		case len(s.Frames) > 0:
			s.Frames[len(s.Frames)-1].File = beforeLast(line[1:], ":")
		}
	}
	_, state, _ := strings.Cut(header, "[")
	if len(s.Frames) > 0 {
		s.Wait = s.waitIn(state)
	}
	return s
}

func beforeLast(text, separator string) string {
	return text[:max(0, strings.LastIndex(text, separator))]
}

func (s *Stack) waitIn(state string) Wait {
	isInSync := strings.HasPrefix(s.Frames[0].Function, "sync.")
	switch {
	case strings.HasPrefix(state, "select"), strings.HasPrefix(state, "chan "):
		return OnChannel
	case strings.HasPrefix(state, "sync."), strings.HasPrefix(state, "semacquire") && isInSync:
		return OnSync
	case strings.HasPrefix(state, "coroutine"):
		return OnCoroutine
	}
	return NotBlocked
}

// Waiter returns the function that has asked for the goroutine's wait.
// That is the innermost one outside the packages that carry out waits for their callers.
func (s *Stack) Waiter() string {
	for _, f := range s.Frames {
		if !HasAnyPrefix(f.Function, "runtime.", "reflect.", "sync.", "internal/") {
			return f.Function
		}
	}
	return ""
}

// Calls reports whether the name of some function on the stack begins with the prefix.
func (s *Stack) Calls(prefix string) bool {
	return slices.ContainsFunc(s.Frames, func(f Frame) bool { return strings.HasPrefix(f.Function, prefix) })
}

// WaitsInPipe reports whether the goroutine is blocked on an io.Pipe, which only another goroutine can end.
func (s *Stack) WaitsInPipe() bool {
	return s.Wait == OnChannel && strings.HasPrefix(s.Waiter(), "io.(*pipe).")
}

// HasAnyPrefix reports whether a function's name begins with one of the prefixes.
func HasAnyPrefix(function string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(function, prefix) })
}
