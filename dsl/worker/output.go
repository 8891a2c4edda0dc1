package worker

import (
	"bytes"
	"fmt"
	"slices"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/gophernb/gophernb/stdlib/display"
)

var streams = [2]string{Stdout, Stderr}

const (
	batchDelay = 25 * time.Millisecond
	batchBytes = 256 << 10
	// idleDelay is the delay between cells. The next cell takes over what child processes print in that time,
	// so clients that have stopped listening to the last cell still see it.
	idleDelay = 200 * time.Millisecond

	// The limits of a flood stay under Jupyter's, which drops what passes 3 MB or 3,000 messages in 3 seconds.
	floodBytes, floodBytesPerSecond   = 2_500_000, 100_000
	floodEvents, floodEventsPerSecond = 2400, 150
	tailBytes                         = 2000
)

// A budget is an allowance that grows back.
type budget struct {
	size, perSecond float64
	spent           float64
	at              time.Time
}

func (b *budget) left() int {
	now := time.Now()
	b.spent = max(b.spent-now.Sub(b.at).Seconds()*b.perSecond, 0)
	b.at = now
	return int(b.size - b.spent)
}

// A source is one stream of one cell. The cell is given by its ID, or is 0 for the latest one.
type source struct {
	cell   int
	stream string // empty for displays
}

// A piece is an [Event] that may still grow.
type piece struct {
	source
	text    []byte
	display display.Output
}

// An output gathers writes and displays into few events, and cuts floods.
type output struct {
	unlimited bool

	mu      sync.Mutex
	deliver func(Event)   // of the latest cell
	cells   []func(Event) // of each cell, at its ID minus 1
	delay   time.Duration
	timer   *time.Timer // runs while there is a batch
	batch   []piece
	size    int
	partial map[source][]byte // a character whose end is still to come

	bytes, events budget
	cutBytes      int // left out since the cell began
	cutDisplays   int
	tail          piece // the end of the text that was left out
}

func newOutput(unlimited bool) *output {
	return &output{
		unlimited: unlimited,
		delay:     idleDelay,
		partial:   map[source][]byte{},
		bytes:     budget{size: floodBytes, perSecond: floodBytesPerSecond},
		events:    budget{size: floodEvents, perSecond: floodEventsPerSecond},
	}
}

// begin sends a cell's events to deliver. It returns the cell's ID, which is 0 if deliver is nil,
// and the function to call when the cell has ended.
func (o *output) begin(deliver func(Event)) (id int, end func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	later := deliver
	if deliver == nil {
		o.send()
		later = o.deliver
	} else {
		o.cells = append(o.cells, deliver)
		id = len(o.cells)
	}
	o.deliver, o.delay = deliver, batchDelay
	o.endFlood()
	o.bytes.spent, o.events.spent = 0, 0
	if o.timer != nil {
		o.timer.Reset(o.delay)
	}
	return id, func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		for _, stream := range streams {
			from := source{stream: stream}
			o.addText(from, o.partial[from])
			delete(o.partial, from)
		}
		o.endFlood()
		o.send()
		o.deliver, o.delay = later, idleDelay
	}
}

// write takes text from a stream.
func (o *output) write(from source, text []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if start := o.partial[from]; len(start) > 0 {
		text = append(start, text...)
	}
	end := wholeRunes(text)
	o.partial[from] = bytes.Clone(text[end:])
	text = text[:end]
	if !o.unlimited {
		text = o.limit(from, text)
	}
	o.addText(from, text)
	if o.cutBytes > 0 && o.tail.stream == "" {
		o.tail.source = from
		o.notice(from.cell, "Too much output: the rest is left out. Interrupt the cell if it prints without end.")
	}
	if o.size >= batchBytes {
		o.send()
	}
}

// limit returns the part of text that is no flood, and keeps the end of the rest.
func (o *output) limit(from source, text []byte) []byte {
	keep := 0
	if o.cutBytes == 0 {
		left := max(o.bytes.left(), 0)
		cost := len(text) + bytes.Count(text, []byte("\n")) // a newline takes two bytes in JSON
		o.bytes.spent += float64(min(cost, left))
		if cost <= left {
			return text
		}
		keep = wholeRunes(text[:int(int64(len(text))*int64(left)/int64(cost))])
		if line := bytes.LastIndexByte(text[:keep], '\n'); line >= 0 {
			keep = line + 1
		}
	} else {
		o.tail.source = from
	}
	o.cutBytes += len(text) - keep
	o.tail.text = append(o.tail.text, text[max(keep, len(text)-tailBytes):]...)
	o.tail.text = o.tail.text[max(len(o.tail.text)-tailBytes, 0):]
	return text[:keep]
}

// endFlood says what has been left out, and shows how the text ended.
func (o *output) endFlood() {
	if o.cutDisplays > 0 {
		o.notice(0, fmt.Sprintf("%d displays were left out.", o.cutDisplays))
	}
	if tail := o.tail.text; o.cutBytes > 0 {
		if _, rest, _ := bytes.Cut(tail, []byte("\n")); len(rest) > 0 {
			tail = rest
		}
		for len(tail) > 0 && !utf8.RuneStart(tail[0]) {
			tail = tail[1:]
		}
		o.notice(o.tail.cell, fmt.Sprintf("%d bytes were left out. The output ended with:", o.cutBytes-len(tail)))
		o.add(piece{source: o.tail.source, text: tail})
	}
	o.cutBytes, o.cutDisplays, o.tail = 0, 0, piece{}
}

// show takes a display.
func (o *output) show(cell int, d display.Output) {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case d.Update:
		// Nobody would see an update that another in the same batch replaces.
		o.batch = slices.DeleteFunc(o.batch, func(p piece) bool { return p.display.Update && p.display.ID == d.ID })
	case !o.unlimited && (o.cutDisplays > 0 || o.events.left() <= 0):
		o.cutDisplays++
		if o.cutDisplays == 1 {
			o.notice(cell, "Too many displays: the rest are left out.")
		}
		return
	}
	o.add(piece{source: source{cell: cell}, display: d})
}

// flush delivers the batch now.
func (o *output) flush() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.send()
}

func (o *output) notice(cell int, text string) {
	o.add(piece{source: source{cell, Stderr}, text: []byte("\n[" + text + "]\n")})
}

// addText joins text to the last piece of its stream. It passes over other streams
// only when they have taken turns so often that the events are running out.
func (o *output) addText(from source, text []byte) {
	if len(text) == 0 {
		return
	}
	o.size += len(text)
	for i := len(o.batch) - 1; i >= 0 && o.batch[i].stream != ""; i-- {
		if p := &o.batch[i]; p.source == from {
			p.text = append(p.text, text...)
			return
		}
		if o.unlimited || o.events.left() > floodEvents*3/4 {
			break
		}
	}
	o.add(piece{source: from, text: bytes.Clone(text)})
}

func (o *output) add(p piece) {
	o.batch = append(o.batch, p)
	if !p.display.Update {
		o.events.spent++
	}
	if o.timer == nil {
		o.timer = time.AfterFunc(o.delay, o.flush)
	}
}

func (o *output) send() {
	if o.timer != nil {
		o.timer.Stop()
	}
	for _, p := range o.batch {
		deliver := o.deliver
		if 0 < p.cell && p.cell <= len(o.cells) {
			deliver = o.cells[p.cell-1]
		}
		if deliver != nil {
			deliver(Event{Stream: p.stream, Text: string(p.text), Display: p.display})
		}
	}
	o.timer, o.batch, o.size = nil, nil, 0
}

// wholeRunes returns the length of text without a last character that is cut short.
func wholeRunes(text []byte) int {
	for i := len(text) - 1; i >= max(len(text)-utf8.UTFMax, 0); i-- {
		if utf8.RuneStart(text[i]) {
			if !utf8.FullRune(text[i:]) {
				return i
			}
			break
		}
	}
	return len(text)
}
