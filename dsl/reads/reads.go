// Package reads notes what the cells of a process look at outside it, so that a result can be kept until one of those things changes.
package reads

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// Watch is the entry of a process's environment that turns the notes on.
const Watch = watchVariable + "=1"

const watchVariable = "GOPHERNB_WATCH_READS"

var watching = sync.OnceValue(func() bool { return os.Getenv(watchVariable) != "" })

// A Kind says what has been looked at.
type Kind string

// The kinds of [Source].
const (
	Content  Kind = "content" // of a file or a folder
	Status   Kind = "status"  // whether a file exists, its size and its time
	Matches  Kind = "matches" // of a pattern of file names
	Variable Kind = "variable"
	// Unknown stands for what cannot be followed, such as another program or the network.
	Unknown Kind = "unknown"
	// written is a file that the cells have made, which is then no input.
	written Kind = "written"
)

// A Source is something outside the process.
type Source struct {
	Kind Kind
	Name string
}

// A Read is a source, and its [Source.Stamp] just before it was first looked at.
type Read struct {
	Source
	Stamp string
}

// Stamp returns a text that changes when the source does. It gives away no content.
func (s Source) Stamp() string {
	const mostHashed = 16 << 20
	digest := func(data []byte) string { return fmt.Sprintf("%.12x", sha256.Sum256(data)) }
	// What cannot be read looks empty, to the cells too.
	switch info, err := os.Stat(s.Name); {
	case s.Kind == Unknown:
		return string(Unknown)
	case s.Kind == Variable:
		value, isSet := os.LookupEnv(s.Name)
		return digest(fmt.Append(nil, isSet, value))
	case s.Kind == Matches:
		names, _ := filepath.Glob(s.Name)
		return digest(fmt.Appendf(nil, "%q", names))
	case err != nil:
		return "missing"
	case info.IsDir() && s.Kind == Content:
		var list []byte
		entries, _ := os.ReadDir(s.Name)
		for _, entry := range entries {
			list = fmt.Appendln(list, entry.Name(), Source{Status, filepath.Join(s.Name, entry.Name())}.Stamp())
		}
		return digest(list)
	case !info.Mode().IsRegular():
		return info.Mode().Type().String()
	case s.Kind == Content && info.Size() <= mostHashed:
		data, _ := os.ReadFile(s.Name)
		return digest(data)
	default:
		return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
	}
}

var notes struct {
	sync.Mutex
	seen  map[Source]bool
	fresh []Read
}

// Note is called before a source is looked at.
func Note(kind Kind, name string) {
	if !watching() || kind == Variable && strings.HasPrefix(name, "SLURM_") { // Those differ from job to job.
		return
	}
	if kind != Variable && kind != Unknown {
		name, _ = filepath.Abs(name)
	}
	notes.Lock()
	defer notes.Unlock()
	s := Source{kind, name}
	if notes.seen[s] || notes.seen[Source{written, name}] {
		return
	}
	if notes.seen == nil {
		notes.seen = map[Source]bool{}
	}
	if notes.seen[s] = true; kind != written {
		notes.fresh = append(notes.fresh, Read{s, s.Stamp()})
	}
}

// Take returns the reads since the last call.
func Take() (reads []Read) {
	notes.Lock()
	defer notes.Unlock()
	reads, notes.fresh = notes.fresh, nil
	return reads
}
