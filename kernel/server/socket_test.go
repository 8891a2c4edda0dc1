package server

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/gophernb/gophernb/kernel"
)

func (s *site) startKernel() string { return s.expect(201, "POST /api/kernels", "").text("id") }

// A peer is a client on a kernel's websocket.
type peer struct {
	*websocket.Conn
	t *testing.T
}

func (s *site) dial(id, query string, protocols ...string) peer {
	s.t.Helper()
	dialer := websocket.Dialer{
		Subprotocols: protocols, TLSClientConfig: s.client.Transport.(*http.Transport).TLSClientConfig,
	}
	conn, response, err := dialer.Dial("ws"+s.URL()[4:]+"api/kernels/"+id+"/channels?"+query,
		http.Header{"Authorization": {"token " + testToken}})
	must(s.t, err)
	response.Body.Close()
	s.t.Cleanup(func() { conn.Close() })
	must(s.t, conn.SetReadDeadline(time.Now().Add(5*time.Minute)))
	return peer{conn, s.t}
}

func (p peer) send(channel kernel.Channel, kind string, content object) (id string) {
	p.t.Helper()
	id = newID()
	body, _ := json.Marshal(content)
	m := kernel.Message{
		Channel: channel, Header: fmt.Appendf(nil, `{"msg_id":%q,"msg_type":%q}`, id, kind), Parent: []byte("{}"),
		Metadata: []byte("{}"), Content: body,
	}
	if p.Subprotocol() == protocolV1 {
		must(p.t, p.WriteMessage(websocket.BinaryMessage, encodeV1(m)))
	} else {
		must(p.t, p.WriteJSON(m))
	}
	return id
}

// A heard is what the tests look at in a message.
type heard struct {
	ID      string `json:"msg_id"`
	Type    string `json:"msg_type"`
	Parent  string
	Text    string
	Evalue  string
	State   string `json:"execution_state"`
	Data    map[string]string
	Channel kernel.Channel
}

func (p peer) hear() (h heard) {
	p.t.Helper()
	kind, data, err := p.ReadMessage()
	must(p.t, err)
	var m kernel.Message
	if kind == websocket.BinaryMessage {
		m, err = decodeV1(data)
	} else {
		err = json.Unmarshal(data, &m)
	}
	must(p.t, err)
	must(p.t, json.Unmarshal(m.Parent, &h))
	h.Parent, h.Channel = h.ID, m.Channel
	must(p.t, json.Unmarshal(m.Header, &h))
	must(p.t, json.Unmarshal(m.Content, &h))
	return h
}

// until returns what is shown up to the message for which done is true.
func (p peer) until(done func(heard) bool) (shown string) {
	p.t.Helper()
	for {
		h := p.hear()
		if h.Channel == kernel.IOPub {
			shown += h.Text + h.Evalue + h.Data["text/plain"]
		}
		if done(h) {
			return shown
		}
	}
}

func idleAfter(id string) func(heard) bool {
	return func(h heard) bool { return h.Parent == id && h.State == "idle" }
}

func (p peer) begin(code string) (id string) {
	return p.send(kernel.Shell, "execute_request", object{"code": code, "allow_stdin": true})
}

func (p peer) run(code string) string { return p.until(idleAfter(p.begin(code))) }

func TestBothProtocolsShareAKernel(t *testing.T) {
	s := startSite(t)
	s.write("sub/data", "here")
	id := s.expect(201, "POST /api/sessions", `{"path": "sub/a.ipynb", "type": "notebook"}`).text("kernel", "id")
	legacy, v1 := s.dial(id, ""), s.dial(id, "", "other", protocolV1)

	request := legacy.begin(`var name string; fmt.Scan(&name)
		b, _ := os.ReadFile("data"); fmt.Print(name, " is ", string(b))`)
	legacy.until(func(h heard) bool { return h.Type == "input_request" })
	contain(t, s.expect(200, "GET /api/kernels/"+id, "").body, `"execution_state":"busy","connections":2`)
	legacy.send(kernel.Stdin, "input_reply", object{"value": "Zoë"})
	contain(t, legacy.until(idleAfter(request)), "Zoë is here")
	contain(t, v1.until(func(h heard) bool {
		if h.Channel != kernel.IOPub {
			t.Errorf("another client got %+v", h)
		}
		return idleAfter(request)(h)
	}), "Zoë is here")

	request = v1.begin(`fmt.Println("spinning"); for {}`)
	v1.until(func(h heard) bool { return h.Type == "stream" })
	s.expect(204, "POST /api/kernels/"+id+"/interrupt", "{}")
	contain(t, v1.until(idleAfter(request)), "interrupt")
	contain(t, v1.run("name"), "Zoë")

	if runtime.GOOS != "windows" { // There a kernel's folder cannot move.
		s.expect(200, "PATCH /api/contents/sub", `{"path": "moved"}`)
	}
	s.expect(200, "POST /api/kernels/"+id+"/restart", "{}")
	contain(t, v1.run("name"), "undefined: name")
	v1.send(kernel.Control, "shutdown_request", object{"restart": true})
	v1.until(func(h heard) bool { return h.State == "starting" })
	contain(t, v1.run("6 * 7"), "42")

	s.expect(204, "DELETE /api/kernels/"+id, "")
	legacy.until(func(h heard) bool { return h.State == "dead" })
	if _, _, err := legacy.ReadMessage(); !websocket.IsCloseError(err, websocket.CloseNormalClosure) {
		t.Errorf("the socket ended with %v", err)
	}
	contain(t, s.expect(200, "GET /api/sessions", "").body, "[]")
}

func TestAClientThatComesBackGetsWhatItMissed(t *testing.T) {
	s := startSite(t)
	id := s.startKernel()
	watcher := s.dial(id, "")
	for name, leave := range map[string]func(peer, heard) (query string){
		"goodbye": func(p peer, _ heard) string {
			must(t, p.WriteMessage(websocket.CloseMessage, nil))
			_, _, _ = p.ReadMessage()
			return ""
		},
		"silence": func(_ peer, last heard) string { return "&after=" + last.ID },
		"reset": func(p peer, last heard) string {
			must(t, p.NetConn().(*net.TCPConn).SetLinger(0))
			p.Close()
			return "&after=" + last.ID
		},
	} {
		p := s.dial(id, "session_id="+name)
		request := p.begin(`fmt.Println("before"); fmt.Scanln()
		for i := range 3 { fmt.Println(i); time.Sleep(time.Millisecond) }`)
		var last heard
		p.until(func(h heard) bool { last = h; return h.Type == "input_request" })
		query := leave(p, last)
		watcher.send(kernel.Stdin, "input_reply", object{"value": ""})
		watcher.until(idleAfter(request))

		replied := false
		got := s.dial(id, "session_id="+name+query).until(func(h heard) bool {
			replied = replied || h.Type == "execute_reply"
			return idleAfter(request)(h)
		})
		if got != "0\n1\n2\n" || !replied {
			t.Errorf("after %s: got %q, and a reply: %v", name, got, replied)
		}
	}
}

func TestRelayForgetsOnlyWhatItMust(t *testing.T) {
	r := newRelay()
	send, big := r.sender(nil), kernel.Message{Content: make([]byte, 1<<20)}
	fill := func(megabytes int) {
		for range megabytes {
			send(big)
		}
	}
	slow, away := r.join("slow", "none", false), r.join("away", "none", false)
	r.leave(away)
	fill(100)
	if b := r.take(slow); len(b.entries) != 100 || b.gap {
		t.Errorf("a slow client got %d of 100 messages", len(b.entries))
	}
	r.confirm(slow, 100)
	away = r.join("away", "none", false)
	if b := r.take(away); len(b.entries) != keepForAbsent>>20-1 || !b.gap {
		t.Errorf("a client that was away got %d messages, and word of the gap: %v", len(b.entries), b.gap)
	}
	r.confirm(away, 100)
	if r.size > keepDelivered {
		t.Errorf("%d bytes are kept for nobody", r.size)
	}
	fill(3)
	r.take(slow) // They go into a connection that is dead.
	if b := r.take(r.join("slow", "none", false)); len(b.entries) != 3 || !r.take(slow).last {
		t.Errorf("%d of 3 unconfirmed messages came again", len(b.entries))
	}
}

func TestBadFramesEndOnlyTheirConnection(t *testing.T) {
	s := startSite(t)
	id := s.startKernel()
	// The header of a frame, and none of its content.
	huge := binary.BigEndian.AppendUint64([]byte{0x81, 0xff}, maxMessage+1)
	for _, test := range []struct {
		send func(peer) error
		want int
	}{
		{func(p peer) error { _, err := p.NetConn().Write(append(huge, 0, 0, 0, 0)); return err },
			websocket.CloseMessageTooBig},
		{func(p peer) error { return p.WriteMessage(websocket.TextMessage, []byte("{")) },
			websocket.CloseInvalidFramePayloadData},
		{func(p peer) error { return p.WriteMessage(websocket.BinaryMessage, bytes.Repeat([]byte{0xff}, 99)) },
			websocket.CloseInvalidFramePayloadData},
		{func(p peer) error { p.send(kernel.IOPub, "status", nil); return nil },
			websocket.CloseInvalidFramePayloadData},
	} {
		p := s.dial(id, "", protocolV1)
		must(t, test.send(p))
		if _, _, err := p.ReadMessage(); !websocket.IsCloseError(err, test.want) {
			t.Errorf("got %v, want close code %d", err, test.want)
		}
	}
	// A legacy message with a buffer.
	p, text := s.dial(id, ""), `{"header":{"msg_id":"a","msg_type":"execute_request"},"content":{"code":"6*7"}}`
	must(t, p.WriteMessage(websocket.BinaryMessage,
		append([]byte{0, 0, 0, 2, 0, 0, 0, 12, 0, 0, 0, byte(12 + len(text))}, text+"buffer"...)))
	contain(t, p.until(idleAfter("a")), "42")
}

func FuzzDecode(f *testing.F) {
	f.Add(encodeV1(kernel.Message{Channel: kernel.Shell, Header: []byte("{}"), Content: []byte("{}")}), true)
	f.Add([]byte("\x00\x00\x00\x02\x00\x00\x00\x0c\x00\x00\x00\x0e{}"), false)
	f.Fuzz(func(t *testing.T, data []byte, v1 bool) {
		m, err := decode(data, true, map[bool]string{true: protocolV1}[v1])
		if again, _ := decodeV1(encodeV1(m)); err == nil && !bytes.Equal(encodeV1(again), encodeV1(m)) {
			t.Errorf("%q came back as %q", encodeV1(m), encodeV1(again))
		}
	})
}

func TestSessions(t *testing.T) {
	s := startSite(t, func(o *Options) { o.MaxKernels = 2 })
	first := s.expect(201, "POST /api/sessions", `{"path": "a.ipynb", "kernel": {"name": "gophernb"}}`)
	at := first.header.Get("Location")
	contain(t, s.expect(200, "PATCH "+at, `{"path": "b.ipynb"}`).body, `"path":"b.ipynb"`, first.text("kernel", "id"))
	contain(t, s.expect(201, "POST /api/sessions", `{"path": "b.ipynb"}`).body, first.text("id"))

	other := s.startKernel()
	contain(t, s.expect(503, "POST /api/sessions", `{"path": "c.ipynb"}`).text("message"), "limit of 2 kernels")
	s.expect(400, "PATCH "+at, `{"kernel": {"id": "none"}}`)
	contain(t, s.expect(200, "PATCH "+at, `{"kernel": {"id": "`+other+`"}}`).body, other)
	s.expect(404, "GET /api/kernels/"+first.text("kernel", "id"), "")
	s.expect(204, "DELETE "+at, "")
	s.expect(404, "GET "+at, "")
	contain(t, s.expect(200, "GET /api/status", "").body, `"kernels":0`)
}

func TestIdleKernelsAreCulledAndBusyOnesAreNot(t *testing.T) {
	s := startSite(t, func(o *Options) { o.Idle = time.Second })
	busy := s.startKernel()
	p := s.dial(busy, "")
	p.begin("fmt.Scanln()")
	p.until(func(h heard) bool { return h.Type == "input_request" })
	idle := s.startKernel()
	s.dial(idle, "").until(func(h heard) bool { return h.State == "dead" })
	left := s.expect(200, "GET /api/kernels", "").body
	if !strings.Contains(left, busy) || strings.Contains(left, idle) {
		t.Errorf("left are %s", left)
	}
}
