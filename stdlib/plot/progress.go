package plot

import (
	"crypto/rand"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/plot/internal/words"
)

// A Progress is a bar for a long job. It appears only once the job has taken a moment,
// and is safe to use from several goroutines.
type Progress struct {
	label string
	total int
	start time.Time

	mu       sync.Mutex
	done     int
	next     time.Time // the earliest time of the next report
	id       string    // empty until the bar is shown
	finished bool
}

const (
	progressDelay    = 300 * time.Millisecond
	progressInterval = 100 * time.Millisecond
)

// NewProgress starts a bar for a job of total units. Call Done when the job ends.
func NewProgress(label string, total int) *Progress {
	now := time.Now()
	return &Progress{label: label, total: total, start: now, next: now.Add(progressDelay)}
}

// Add records that n more units are finished. Add(0) only refreshes the bar.
func (p *Progress) Add(n int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done += n
	if now := time.Now(); !p.finished && !now.Before(p.next) {
		p.next = now.Add(progressInterval)
		p.send(p.bundle(now.Sub(p.start)))
	}
}

// Done removes the bar, by replacing it with empty text.
func (p *Progress) Done() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.id != "" && !p.finished {
		p.send(display.Bundle{display.Text: ""})
	}
	p.finished = true
}

func (p *Progress) send(b display.Bundle) {
	shown := p.id != ""
	if !shown {
		p.id = rand.Text()
	}
	display.Send(display.Output{Bundle: b, ID: p.id, Update: shown, Progress: true})
}

func (p *Progress) bundle(elapsed time.Duration) display.Bundle {
	const cells = 20
	share := min(1, max(0, float64(p.done)/float64(max(1, p.total))))
	full := int(share * cells)
	bar := strings.Repeat("█", full) + strings.Repeat("░", cells-full)
	status := fmt.Sprintf("%s of %s, %v", phrase.Commas(p.done), phrase.Commas(p.total), elapsed.Round(time.Second))
	return display.Bundle{
		display.Text: words.Sentences(words.OneLine(p.label), bar, status),
		display.HTML: fmt.Sprintf(`<div class="%s">%s <progress value="%.3f" max="1"></progress> %s</div>`,
			words.NoMath, words.HTML(p.label), share, status),
	}
}
