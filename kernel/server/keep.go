package server

import (
	"slices"
	"time"

	"github.com/gophernb/gophernb/kernel/notebook"
)

// keepPause is the least time between two writes of a notebook's outputs.
const keepPause = time.Second

// keepOutputs saves the outputs of the kernel's runs whenever no page is connected that would do so.
// It returns when the kernel has been stopped, after saving what is left.
func (ks *kernels) keepOutputs(h *host) {
	defer close(h.kept)
	pause := keepPause
	for {
		select {
		case <-h.ended:
			ks.writeOutputs(h)
			return
		case <-time.After(pause):
			start := time.Now()
			if h.relay.hasUnwatchedNews() {
				ks.writeOutputs(h)
			}
			pause = max(keepPause, 5*time.Since(start)) // A large file is written less often.
		}
	}
}

func (ks *kernels) writeOutputs(h *host) {
	f := ks.folder
	f.changing.Lock()
	defer f.changing.Unlock()
	var results []result
	h.relay.withRuns(func(l *runLog) { results = l.unsaved() })
	name, info, err := f.find(h.document())
	// A script has no outputs, and a lesson that is only being read has no file.
	if len(results) == 0 || err != nil || !isIPYNB(name) {
		return
	}
	data, err := f.read(name, info)
	if err == nil {
		data, results, err = withResults(name, data, results)
	}
	if err == nil && len(results) > 0 {
		err = f.write(name, data)
	}
	if err != nil {
		ks.log.Printf("kernel %s: the outputs are not saved: %v", h.id, err)
		return
	}
	h.relay.withRuns(func(l *runLog) { l.saved(results) })
}

// withResults puts results in a notebook's file, and returns those whose cells it has. It changes no cell's text.
func withResults(name string, data []byte, results []result) ([]byte, []result, error) {
	nb, err := notebook.Parse(name, data)
	if err != nil {
		return nil, nil, err
	}
	results = slices.DeleteFunc(results, func(r result) bool {
		cell := nb.FindCode(r.Cell.ID, r.Cell.Index, r.Code)
		if cell == nil {
			return true
		}
		cell.SetRun(r.Count, r.outputs)
		if cell.Source != r.Code {
			cell.MarkEdited()
		}
		return false
	})
	data, err = nb.JSON()
	return data, results, err
}

// A heardMark is how a page that saves a notebook tells which of the kernel's messages its outputs come from.
type heardMark struct {
	Kernel string
	Number int // of the last message
}

// noteSave needs ks.folder.changing, so that it is one step with the save.
func (ks *kernels) noteSave(mark heardMark) {
	ks.mu.Lock()
	h := ks.hosts[mark.Kernel]
	ks.mu.Unlock()
	if h != nil {
		h.relay.withRuns(func(l *runLog) { l.savedThrough(mark.Number) })
	}
}
