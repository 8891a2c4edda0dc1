package zmq

import (
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"slices"
	"testing"
	"time"

	"github.com/go-zeromq/zmq4"
)

// A recording is a connection whose peer has already said all that it will.
type recording struct {
	net.Conn
	io.Reader
}

func (r recording) Read(b []byte) (int, error) { return r.Reader.Read(b) }
func (recording) Write(b []byte) (int, error)  { return len(b), nil }
func (recording) SetDeadline(time.Time) error  { return nil }
func (recording) Close() error                 { return nil }

// dealersHello is the greeting and the READY command of a DEALER.
var dealersHello = string(slices.Concat([]byte("\xff\x00\x00\x00\x00\x00\x00\x00\x00\x7f\x03\x00NULL"),
	make([]byte, 48))) +
	"\x04\x1c\x05READY\x0bSocket-Type\x00\x00\x00\x06DEALER"

// plainMessages is the naive twin of a peer: it reads messages up to the first command or fault.
func plainMessages(data []byte) (messages [][][]byte) {
	var frames [][]byte
	for len(data) >= 2 && data[0] < commandFlag && len(frames) < maxFrames {
		flags, head, length := data[0], 2, uint64(data[1])
		if flags&longFlag != 0 {
			head = 9
			if len(data) < head {
				break
			}
			length = binary.BigEndian.Uint64(data[1:])
		}
		if length > uint64(len(data)-head) {
			break
		}
		frames, data = append(frames, data[head:][:length]), data[head:][length:]
		if flags&moreFlag == 0 {
			messages, frames = append(messages, frames), nil
		}
	}
	return messages
}

func FuzzFrames(f *testing.F) {
	f.Add([]byte("\x01\x01a\x00\x00\x02\x00\x00\x00\x00\x00\x00\x00\x02hi"))
	f.Add([]byte("\x04\x07\x04PING\x00\x00\x00\x01a"))
	f.Add([]byte("\x01\x09<IDS|MSG>\x01\x00\x01\x02{}\x01\x02{}\x01\x02{}\x00\x02{}"))
	f.Add([]byte("\x02\xff\xff\xff\xff\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := greet(recording{Reader: bytes.NewReader(append([]byte(dealersHello), data...))}, zmq4.Router)
		if err != nil {
			t.Fatal(err)
		}
		var got [][][]byte
		for frames, err := p.read(); err == nil; frames, err = p.read() {
			got = append(got, frames)
		}
		s, _ := newSigner("", "")
		for i, want := range plainMessages(data) {
			if i == len(got) || !slices.EqualFunc(got[i], want, bytes.Equal) {
				t.Fatalf("got %q, want %q as message %d", got, want, i)
			}
			if route, m, err := s.decode(want); err == nil {
				again := s.encode(route, m)
				again[len(route)+1] = want[len(route)+1] // with no key, the signature means nothing
				if !slices.EqualFunc(again, want[:len(again)], bytes.Equal) {
					t.Errorf("%q came back as %q", want, again)
				}
			}
		}
	})
}

func FuzzHandshake(f *testing.F) {
	f.Add([]byte(dealersHello))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, err := greet(recording{Reader: bytes.NewReader(data)}, zmq4.Router)
		isZMTP := len(data) > greetingBytes && data[0] == 0xff && data[9] == 0x7f &&
			bytes.Contains(data, []byte("READY"))
		if err == nil && !isZMTP {
			t.Errorf("%q passed for a handshake", data)
		} else if err != nil && bytes.HasPrefix(data, []byte(dealersHello)) {
			t.Errorf("%q: %v", data, err)
		}
	})
}
