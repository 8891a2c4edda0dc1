package zmq

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	mathrand "math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-zeromq/zmq4"
	"github.com/go-zeromq/zmq4/security/null"

	"github.com/gophernb/gophernb/dsl/worker"
	"github.com/gophernb/gophernb/kernel"
)

func TestMain(m *testing.M) {
	worker.Main()
	m.Run()
}

const key = "a key"

// start serves a kernel on free loopback ports.
func start(t *testing.T) *server {
	return startOn(t, connection{Transport: "tcp", IP: "127.0.0.1"})
}

func startOn(t *testing.T, conn connection) *server {
	t.Helper()
	conn.Key, conn.Scheme = key, "hmac-sha256"
	s, err := listen(conn, log.New(io.Discard, "", 0))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.close)
	return s
}

func dial(t *testing.T, s *server, channel kernel.Channel) net.Conn {
	t.Helper()
	addr := s.sockets[channel].listener.Addr()
	conn, err := net.Dial(addr.Network(), addr.String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	return conn
}

type client struct {
	*zmq4.Conn
	t *testing.T
}

func connect(t *testing.T, s *server, channel kernel.Channel, identity string) client {
	t.Helper()
	kind := map[kernel.Channel]zmq4.SocketType{
		kernel.Shell: zmq4.Dealer, kernel.Control: zmq4.Dealer, kernel.IOPub: zmq4.Sub, heartbeat: zmq4.Req,
	}[channel]
	conn, err := zmq4.Open(dial(t, s, channel), null.Security(), kind, zmq4.SocketIdentity(identity), false, nil)
	if err != nil {
		t.Fatal(err)
	}
	c := client{conn, t}
	if channel == kernel.IOPub {
		c.send([]byte{1})
		c.want("iopub_welcome", "")
	}
	return c
}

// request returns the id and the frames of a new message, signed without the package's help.
func request(key, kind, content string) (id string, frames [][]byte) {
	id = rand.Text()
	parts := [][]byte{
		fmt.Appendf(nil, `{"msg_id":%q,"msg_type":%q}`, id, kind), []byte("{}"), []byte("{}"), []byte(content),
	}
	return id, signed(key, parts...)
}

func signed(key string, parts ...[]byte) [][]byte {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write(bytes.Join(parts, nil))
	return append([][]byte{[]byte("<IDS|MSG>"), fmt.Appendf(nil, "%x", mac.Sum(nil))}, parts...)
}

func (c client) send(frames ...[]byte) {
	c.t.Helper()
	if err := c.SendMsg(zmq4.NewMsgFrom(frames...)); err != nil {
		c.t.Fatal(err)
	}
}

// want checks the signature, the type and the parent of the next message.
func (c client) want(kind, parent string) {
	c.t.Helper()
	m, err := c.RecvMsg()
	if err != nil {
		c.t.Fatal(err)
	}
	frames := m.Frames[len(m.Frames)-6:]
	if !slices.EqualFunc(frames, signed(key, frames[2:]...), bytes.Equal) ||
		!bytes.Contains(frames[2], []byte(`"`+kind+`"`)) || !bytes.Contains(frames[3], []byte(parent)) {
		c.t.Fatalf("got %.200q, want a signed %s for %s", frames, kind, parent)
	}
}

// works checks that the next message that the client gets is the answer to a new request.
func (c client) works() (id string) {
	c.t.Helper()
	id, frames := request(key, "kernel_info_request", "{}")
	c.send(frames...)
	c.want("kernel_info_reply", id)
	return id
}

func wantDropped(t *testing.T, conn io.Reader) {
	t.Helper()
	if _, err := conn.Read(make([]byte, 1<<20)); errors.Is(err, os.ErrDeadlineExceeded) || err == nil {
		t.Errorf("the connection is still open: %v", err)
	}
}

func TestSockets(t *testing.T) {
	ipc := connection{Transport: "ipc", IP: "k", ShellPort: 1, ControlPort: 2, StdinPort: 3, IOPubPort: 4, HBPort: 5}
	t.Chdir(t.TempDir())
	stale, err := net.ListenUnix("unix", &net.UnixAddr{Name: "k-1"})
	if err != nil {
		t.Fatal(err)
	}
	stale.SetUnlinkOnClose(false)
	_ = stale.Close()
	for _, s := range []*server{start(t), startOn(t, ipc)} {
		iopub, beat := connect(t, s, kernel.IOPub, ""), connect(t, s, heartbeat, "")
		id := connect(t, s, kernel.Shell, "").works()
		iopub.want("status", id)
		beat.send(nil, []byte("ping"))
		if m, err := beat.RecvMsg(); err != nil || len(m.Frames) != 2 || string(m.Frames[1]) != "ping" {
			t.Errorf("heartbeat: %v, %v", m, err)
		}

		control := connect(t, s, kernel.Control, "")
		_ = control.SendCmd(zmq4.CmdPing, []byte{0, 0})
		if cmd, err := control.RecvCmd(); cmd.Name != zmq4.CmdPong {
			t.Errorf("ping: %v, %v", cmd, err)
		}
		id, frames := request(key, "shutdown_request", `{"restart":false}`)
		control.send(frames...)
		<-s.kernel.Done()
		s.close()
		control.want("shutdown_reply", id)
	}
	if left, _ := filepath.Glob("*"); left != nil {
		t.Errorf("left behind: %v", left)
	}
}

func TestBadMessagesAreIgnored(t *testing.T) {
	c := connect(t, start(t), kernel.Shell, "")
	id, good := request(key, "kernel_info_request", "{}")
	c.send(good...)
	c.want("kernel_info_reply", id)
	_, forged := request("another key", "shutdown_request", "{}")
	unsigned := slices.Clone(forged)
	unsigned[1] = nil
	empty := []byte("{}")
	for _, frames := range [][][]byte{
		forged, unsigned, good /* again */, good[:4], good[1:], {nil}, signed(key, []byte("{"), empty, empty, empty),
		signed(key, empty, empty, empty, empty),
	} {
		c.send(frames...)
		c.works()
	}
}

func TestBadFramesDropOnlyTheirSender(t *testing.T) {
	s := start(t)
	other := connect(t, s, kernel.Shell, "")
	long := func(flags byte, length uint64) []byte { return binary.BigEndian.AppendUint64([]byte{flags}, length) }
	for name, bad := range map[string][]byte{
		"huge":             long(longFlag, 1<<62),
		"negative":         long(longFlag, 1<<63+1),
		"just too large":   append([]byte{moreFlag, 1, 0}, long(longFlag, maxMessage)...),
		"too many frames":  bytes.Repeat([]byte{moreFlag, 0}, maxFrames+1),
		"unknown flags":    {0xf0, 0},
		"empty command":    {commandFlag, 0},
		"command in parts": {moreFlag, 0, commandFlag, 0},
	} {
		t.Run(name, func(t *testing.T) {
			c := connect(t, s, kernel.Shell, "")
			_, _ = c.Write(bad)
			wantDropped(t, c)
		})
		other.works()
	}
}

func TestBadHandshakes(t *testing.T) {
	s := start(t)
	greeting := make([]byte, greetingBytes)
	copy(greeting, "\xff\x00\x00\x00\x00\x00\x00\x00\x00\x7f\x03\x00NULL")
	ready := func(properties string) []byte {
		return slices.Concat(greeting, []byte{commandFlag, byte(6 + len(properties))}, []byte("\x05READY"+properties))
	}
	inputs := [][]byte{
		[]byte("GET / HTTP/1.1\r\n" + strings.Repeat("Header: value\r\n", 10)),
		ready(""), ready("\x09x"), ready("\x0bSocket-Type\x00\x00\x00\x03PUB"),
		ready("\x0bSocket-Type\xff\xff\xff\xff"),
		slices.Concat(greeting, []byte{commandFlag | longFlag, 0, 0, 0, 0, 0, 1, 0, 0}),
	}
	for _, input := range inputs {
		conn := dial(t, s, kernel.Shell)
		_, _ = conn.Write(input)
		if _, err := io.ReadAll(conn); errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("%q was not refused", input)
		}
	}
	random := mathrand.New(mathrand.NewPCG(1, 2))
	for range 300 {
		input := append(ready("\x0bSocket-Type\x00\x00\x00\x06DEALER"), "\x01\x01a\x04\x05\x04PING\x00\x01b"...)
		input[greetingBytes+random.IntN(len(input)-greetingBytes)] = byte(random.IntN(256))
		conn := dial(t, s, kernel.Shell)
		_, _ = conn.Write(input)
		_ = conn.(*net.TCPConn).CloseWrite()
		_, _ = io.ReadAll(conn)
		_ = conn.Close()
	}
	connect(t, s, kernel.Shell, "").works()
}

func TestSilentConnections(t *testing.T) {
	s := start(t)
	for channel := range s.sockets {
		dial(t, s, channel)
	}
	_, _ = connect(t, s, kernel.Shell, "").Write([]byte{0, 200, 'h', 'a', 'l', 'f'})
	iopub := connect(t, s, kernel.IOPub, "")
	iopub.want("status", connect(t, s, kernel.Shell, "").works())
}

func TestStalledSubscriber(t *testing.T) {
	s := start(t)
	connect(t, s, kernel.IOPub, "")
	stalled := s.sockets[kernel.IOPub].peers[0]
	reader := connect(t, s, kernel.IOPub, "")
	m := s.kernel.Welcome(strings.Repeat("x", 1<<20))
	for range 2 * stalledBytes >> 20 {
		s.broadcast(m)
		reader.want("iopub_welcome", "")
	}
	stalled.mu.Lock()
	stalled.progress = stalled.progress.Add(-stalledTime)
	stalled.mu.Unlock()
	reader.want("status", connect(t, s, kernel.Shell, "").works())
	<-stalled.finished
}

func TestReconnection(t *testing.T) {
	s := start(t)
	other := connect(t, s, kernel.Shell, "other")
	connect(t, s, kernel.Shell, "me").works() // and stays, as after a broken network
	for range 20 {
		c := connect(t, s, kernel.Shell, "me")
		c.works()
		_ = c.Close()
		other.works()
	}
}

func TestConnectionFiles(t *testing.T) {
	taken := start(t).sockets[kernel.Shell].listener.Addr().(*net.TCPAddr).Port
	with := func(change func(*connection)) string {
		c := connection{"tcp", "127.0.0.1", taken, taken, taken, taken, taken, key, "hmac-sha256", ""}
		change(&c)
		text, _ := json.Marshal(c)
		return string(text)
	}
	for text, want := range map[string]string{
		"{": "not a connection file",
		with(func(c *connection) { c.Transport = "udp" }): "not tcp or ipc",
		with(func(c *connection) { c.HBPort = 0 }):        "no port for the heartbeat",
		with(func(c *connection) { c.Scheme = "rot13" }):  "signature scheme",
		with(func(c *connection) { c.CurveKey = "k" }):    "CurveZMQ",
		with(func(*connection) {}):                        "cannot open the",
	} {
		file := filepath.Join(t.TempDir(), "kernel.json")
		_ = os.WriteFile(file, []byte(text), 0o600)
		if err := Serve(file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
