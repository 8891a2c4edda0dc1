package control

import (
	"bytes"
	"io"

	"github.com/gophernb/gophernb/dsl/layout"
)

// A library function that runs as it is, such as json.NewEncoder, uses an io.Writer or an io.Reader only through its
// method. So it gets a stand-in that calls the observed version of the method, which may then lock, wait or print.
// The stand-ins copy the data, because the library may share its buffers between goroutines in ways that are not seen.

type observedWriter struct{ io.Writer }

type observedReader struct{ io.Reader }

// ObserveWriter returns the stand-in for w.
func ObserveWriter(w io.Writer) io.Writer {
	if w == nil || active.isLenient() {
		return w
	}
	return observedWriter{w}
}

// ObserveReader returns the stand-in for r. A reader that has ReadByte gets none,
// since libraries read ahead in any other.
func ObserveReader(r io.Reader) io.Reader {
	if _, readsBytes := r.(io.ByteReader); readsBytes || r == nil || active.isLenient() {
		return r
	}
	return observedReader{r}
}

func (w observedWriter) Write(data []byte) (int, error) {
	return callStream(pointer(&w.Writer), bytes.Clone(data))
}

func (r observedReader) Read(data []byte) (int, error) {
	buffer := make([]byte, len(data))
	n, err := callStream(pointer(&r.Reader), buffer)
	copy(data, buffer[:n])
	return n, err
}

// callStream calls the observed version of the method of the io.Writer or the io.Reader at p.
func callStream(p pointer, data []byte) (int, error) {
	words := (*layout.Interface)(p)
	method := active.observer.Method(words.Tab, 0)
	return (*(*func(pointer, []byte) (int, error))(pointer(&method)))(words.Data, data)
}
