package check

import (
	"cmp"
	"strconv"

	"github.com/gophernb/gophernb/stdlib/internal/search"
)

// expand tells the search about a state: its steps, and what the properties make of it.
func (w *worker) expand(state []uint32, out *search.Out) {
	if w.out != out {
		w.out, w.emit = out, out.Step
	}
	w.load(state)
	w.noteArrival(move(out.Arrival()))
	busy := w.moves()
	if w.cut != "" {
		out.Cut(w.cut)
	}
	if f := &w.global.failure; f.text != "" {
		out.Violate(cmp.Or(f.property, f.text))
	} else if w.global.starters == 0 {
		w.judge(!busy || w.allDone(), out)
	}
}

func (w *worker) allDone() (live bool) {
	for _, l := range w.nodes {
		if !l.down && !l.done {
			return false
		}
		live = live || !l.down
	}
	return live
}

func (w *worker) judge(end bool, out *search.Out) {
	w.fault, w.doubt = "", ""
	for k, p := range w.properties {
		if p.when == atEnd && !end {
			continue
		}
		fault, met := p.judge(w, out)
		if met && !w.met[k] {
			w.met[k] = true
		}
		switch {
		case w.doubt != "":
			out.Violate(w.doubt)
			return
		case p.when == sometimes:
			if fault == "" {
				out.Reach(strconv.Itoa(k))
			}
		case fault == "":
		case p.when == eventually && !end:
			w.fault = cmp.Or(w.fault, fault)
			out.Wait(p.name)
		default:
			w.fault = fault
			out.Violate(p.name)
			return
		}
	}
}
