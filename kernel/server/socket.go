package server

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"
)

// A ping carries the number of messages sent, so its pong tells which have arrived.
const (
	pingAfterOutput = 10 * time.Millisecond
	pingWhenQuiet   = 30 * time.Second
	// stallLimit is how long a client may fail to take a small message.
	stallLimit = time.Minute
)

var upgrader = websocket.Upgrader{
	Subprotocols: []string{protocolV1, protocolPage},
	CheckOrigin:  sameOrigin,
}

// A socket carries a kernel's channels to one client.
type socket struct {
	conn    *websocket.Conn
	host    *host
	link    *link
	written atomic.Int64 // the number of the first message that has not been written
}

func (ks *kernels) connect(w http.ResponseWriter, r *http.Request) error {
	h, err := ks.find(r)
	if err != nil {
		return err
	}
	if !websocket.IsWebSocketUpgrade(r) {
		return refuse(http.StatusBadRequest, "this address takes only a websocket")
	}
	// Joining comes first, so that the client misses nothing from the moment that it sees the socket open.
	query := r.URL.Query()
	isPage := slices.Contains(websocket.Subprotocols(r), protocolPage)
	s := &socket{host: h, link: h.relay.join(cmp.Or(query.Get("session_id"), newID()), query.Get("after"), isPage)}
	defer h.relay.leave(s.link)
	s.conn, err = upgrader.Upgrade(w, r, nil)
	if err != nil {
		return nil // Upgrade has answered.
	}
	defer s.conn.Close()
	go s.write()
	if err := s.read(); err != nil {
		ks.log.Printf("kernel %s: dropped a connection: %v", h.id, err)
	}
	return nil
}

// read passes messages to the kernel until the connection ends. It returns what the client did wrong, if anything.
func (s *socket) read() error {
	s.conn.SetReadLimit(maxMessage)
	s.conn.SetPongHandler(func(data string) error {
		n, _ := strconv.Atoi(data)
		s.host.relay.confirm(s.link, n)
		return nil
	})
	// A client that says goodbye, or hangs up with nothing unread, has what was written.
	// After any other end it gets again what it has not confirmed.
	confirmAll := func() { s.host.relay.confirm(s.link, int(s.written.Load())) }
	sayGoodbye := s.conn.CloseHandler()
	s.conn.SetCloseHandler(func(code int, text string) error {
		confirmAll()
		return sayGoodbye(code, text)
	})
	for {
		kind, data, err := s.conn.ReadMessage()
		switch {
		case errors.Is(err, websocket.ErrReadLimit):
			return errors.New("a message is larger than the limit of " + strconv.Itoa(maxMessage>>20) + " MiB")
		case websocket.IsCloseError(err, websocket.CloseAbnormalClosure):
			confirmAll()
			return nil
		case err != nil:
			return nil
		}
		m, err := decode(data, kind == websocket.BinaryMessage, s.conn.Subprotocol())
		if err == nil {
			err = s.host.handle(m, s.link.client)
		}
		if err != nil {
			s.goodbye(websocket.CloseInvalidFramePayloadData, "not a Jupyter message")
			return err
		}
	}
}

func (s *socket) write() {
	// Reading goes on for a moment.
	// To close with a pong unread would reset the connection, and the client would lose its last messages.
	defer func() { time.AfterFunc(2*time.Second, func() { s.conn.Close() }) }()
	ping, soon := time.NewTimer(pingWhenQuiet), false
	for {
		select {
		case <-ping.C:
			written := strconv.AppendInt(nil, s.written.Load(), 10)
			if s.conn.WriteControl(websocket.PingMessage, written, time.Now().Add(stallLimit)) != nil {
				return
			}
			ping.Reset(pingWhenQuiet)
			soon = false
		case <-s.link.wake:
			b := s.host.relay.take(s.link)
			if s.send(b) != nil {
				return
			}
			if b.last {
				s.goodbye(websocket.CloseNormalClosure, "")
				return
			}
			if !soon {
				ping.Reset(pingAfterOutput)
				soon = true
			}
		}
	}
}

func (s *socket) send(b batch) error {
	if b.gap && len(b.entries) > 0 {
		const text = "[Some output was dropped while the connection was down.]\n"
		warning := s.host.current().Warning(b.entries[0].Parent, text)
		b.entries = append([]entry{newEntry(warning, nil)}, b.entries...)
	}
	for _, e := range b.entries {
		kind, data := websocket.TextMessage, []byte(nil)
		if s.conn.Subprotocol() == protocolV1 {
			kind, data = websocket.BinaryMessage, encodeV1(e.Message)
		} else {
			data = encodeLegacy(e)
		}
		// A large message has to move at 100 kB a second.
		_ = s.conn.SetWriteDeadline(time.Now().Add(stallLimit + time.Duration(len(data))*10*time.Microsecond))
		// The client may read a message and hang up before WriteMessage returns.
		s.written.Store(int64(e.number + 1))
		if err := s.conn.WriteMessage(kind, data); err != nil {
			s.written.Store(int64(e.number))
			return err
		}
	}
	return nil
}

func (s *socket) goodbye(code int, why string) {
	goodbye := websocket.FormatCloseMessage(code, why)
	_ = s.conn.WriteControl(websocket.CloseMessage, goodbye, time.Now().Add(time.Second))
}
