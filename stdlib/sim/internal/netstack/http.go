package netstack

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"
)

// The real http.Client, http.ServeMux and wire format are used. The transport and the server's loop are replaced.
// Each request and each response is one segment, so a body is not streamed.

type handlerFunc = func(http.ResponseWriter, *http.Request)

func (h *Host) httpSubstitutes() map[string]any {
	own := func(mux *http.ServeMux) *http.ServeMux {
		if mux == http.DefaultServeMux {
			return h.mux
		}
		return mux
	}
	const mux, server, client = "(*net/http.ServeMux).", "(*net/http.Server).", "(*net/http.Client)."
	plain := h.simulated(&http.Client{})
	return map[string]any{
		"net/http.Handle":     h.mux.Handle,
		"net/http.HandleFunc": h.mux.HandleFunc,
		mux + "Handle":        func(m *http.ServeMux, pattern string, f http.Handler) { own(m).Handle(pattern, f) },
		mux + "HandleFunc":    func(m *http.ServeMux, pattern string, f handlerFunc) { own(m).HandleFunc(pattern, f) },
		mux + "ServeHTTP": func(m *http.ServeMux, w http.ResponseWriter, r *http.Request) {
			own(m).ServeHTTP(w, r)
		},

		"net/http.ListenAndServe": func(address string, handler http.Handler) error {
			return h.listenAndServe(&http.Server{Addr: address, Handler: handler})
		},
		"net/http.Serve": func(l net.Listener, handler http.Handler) error {
			return h.serveHTTP(&http.Server{Handler: handler}, l)
		},
		server + "ListenAndServe": h.listenAndServe,
		server + "Serve":          h.serveHTTP,
		server + "Close":          func(s *http.Server) error { return h.closeHTTP(s, true) },
		server + "Shutdown":       func(s *http.Server, _ context.Context) error { return h.closeHTTP(s, false) },

		"net/http.Get": plain.Get, "net/http.Head": plain.Head,
		"net/http.Post": plain.Post, "net/http.PostForm": plain.PostForm,
		client + "Do":   func(c *http.Client, r *http.Request) (*http.Response, error) { return h.simulated(c).Do(r) },
		client + "Get":  func(c *http.Client, to string) (*http.Response, error) { return h.simulated(c).Get(to) },
		client + "Head": func(c *http.Client, to string) (*http.Response, error) { return h.simulated(c).Head(to) },
		client + "Post": func(c *http.Client, to, kind string, body io.Reader) (*http.Response, error) {
			return h.simulated(c).Post(to, kind, body)
		},
		client + "PostForm": func(c *http.Client, to string, form url.Values) (*http.Response, error) {
			return h.simulated(c).PostForm(to, form)
		},
		"(*net/http.Transport).RoundTrip": func(_ *http.Transport, r *http.Request) (*http.Response, error) {
			return transport{host: h}.RoundTrip(r)
		},
	}
}

// simulated returns a client like c that uses the simulated network and clock.
func (h *Host) simulated(c *http.Client) *http.Client {
	t := transport{host: h, deadline: h.within(c.Timeout)}
	if _, isReal := c.Transport.(*http.Transport); !isReal {
		t.own = c.Transport
	}
	return &http.Client{Transport: t, CheckRedirect: c.CheckRedirect, Jar: c.Jar}
}

type transport struct {
	host     *Host
	deadline time.Time
	own      http.RoundTripper // of the process, which ends in a call of this one
}

// deadlineKey passes a client's deadline through the process's own transport.
type deadlineKey struct{}

type httpConn struct {
	*conn
	reader *bufio.Reader
}

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	if t.own != nil {
		return t.own.RoundTrip(r.WithContext(context.WithValue(r.Context(), deadlineKey{}, t.deadline)))
	}
	if deadline, ok := r.Context().Value(deadlineKey{}).(time.Time); ok {
		t.deadline = earlier(t.deadline, deadline)
	}
	if r.URL.Scheme != "http" {
		return nil, fmt.Errorf("a simulated process can use only the scheme http, and not %q", r.URL.Scheme)
	}
	address := net.JoinHostPort(r.URL.Hostname(), cmp.Or(r.URL.Port(), "80"))
	c, err := t.connect(r.Context(), address)
	if err != nil {
		return nil, err
	}
	response, err := t.exchange(c, r)
	if err != nil || response.Close {
		c.Close()
	} else {
		t.host.idle[address] = append(t.host.idle[address], c)
	}
	return response, err
}

func (t transport) connect(ctx context.Context, address string) (httpConn, error) {
	for idle := t.host.idle; len(idle[address]) > 0; {
		c := idle[address][0]
		idle[address] = idle[address][1:]
		if c.isUsable() {
			return c, nil
		}
		c.Close()
	}
	c, err := t.host.dialTCP(ctx, address, t.deadline)
	return httpConn{c, bufio.NewReader(c)}, err
}

func (t transport) exchange(c httpConn, r *http.Request) (response *http.Response, err error) {
	_ = c.SetDeadline(t.deadline)
	stop := t.host.machine.AfterDone(r.Context(), func() { c.Close() })
	defer stop()
	request := *r
	request.Body, request.ContentLength, err = readWhole(r.Body)
	if err == nil {
		err = t.host.writeHTTP(c, r.Method+" "+r.URL.Path, request.Write)
	}
	if err == nil {
		response, err = http.ReadResponse(c.reader, r)
	}
	if err == nil {
		response.Body, _, err = readWhole(response.Body)
	}
	if err != nil {
		return nil, cmp.Or(r.Context().Err(), err)
	}
	return response, nil
}

// readWhole reads and closes a body, and returns a copy.
func readWhole(body io.ReadCloser) (whole io.ReadCloser, length int64, err error) {
	var data []byte
	if body != nil {
		data, err = io.ReadAll(body)
		body.Close()
	}
	if len(data) == 0 {
		return http.NoBody, 0, err
	}
	return io.NopCloser(bytes.NewReader(data)), int64(len(data)), err
}

func (h *Host) writeHTTP(c net.Conn, name string, write func(io.Writer) error) error {
	var text bytes.Buffer
	if err := write(&text); err != nil {
		return err
	}
	return h.captioned(name, nil, func() error {
		_, err := c.Write(text.Bytes())
		return err
	})
}

// An httpServer is the state of an http.Server.
type httpServer struct {
	listeners []net.Listener
	conns     []*serverConn
	isClosed  bool
}

type serverConn struct {
	net.Conn
	isBusy bool
}

func (h *Host) stateOf(s *http.Server) *httpServer {
	if h.httpServers[s] == nil {
		h.httpServers[s] = &httpServer{}
	}
	return h.httpServers[s]
}

func (h *Host) listenAndServe(s *http.Server) error {
	l, err := h.listenTCP(cmp.Or(s.Addr, ":80"))
	if err != nil {
		return err
	}
	return h.serveHTTP(s, l)
}

func (h *Host) serveHTTP(s *http.Server, l net.Listener) error {
	l = unwrap(h, l)
	defer l.Close()
	state, handler := h.stateOf(s), s.Handler
	state.listeners = append(state.listeners, l)
	if mux, _ := handler.(*http.ServeMux); handler == nil || mux == http.DefaultServeMux {
		handler = h.mux
	}
	for !state.isClosed {
		accepted, err := l.Accept()
		if err != nil && !state.isClosed {
			return err
		}
		if err == nil {
			c := &serverConn{Conn: accepted}
			state.conns = append(state.conns, c)
			h.machine.Go(func() { h.serveRequests(state, c, handler) })
		}
	}
	return http.ErrServerClosed
}

// closeHTTP stops a server. Unless it is abrupt, it waits for the requests that are being handled.
func (h *Host) closeHTTP(s *http.Server, isAbrupt bool) error {
	state := h.stateOf(s)
	state.isClosed = true
	for _, l := range state.listeners {
		l.Close()
	}
	for _, c := range state.conns {
		for c.isBusy && !isAbrupt {
			h.machine.NewSignal().Wait(h.within(time.Millisecond))
		}
		c.Close()
	}
	h.machine.Receiving(nil)
	return nil
}

func (h *Host) serveRequests(state *httpServer, c *serverConn, handler http.Handler) {
	reader := bufio.NewReader(c)
	for !state.isClosed {
		r, err := http.ReadRequest(reader)
		if err != nil {
			break
		}
		r.RemoteAddr = c.RemoteAddr().String()
		w := &responseWriter{conn: c.Conn, reader: reader, header: http.Header{}}
		c.isBusy = true
		handler.ServeHTTP(w, r)
		c.isBusy = false
		if w.isHijacked {
			return
		}
		r.Body.Close()
		response := w.response(r) //nolint:bodyclose // Writing a response closes its body.
		if h.writeHTTP(c, response.Status, response.Write) != nil || r.Close {
			break
		}
	}
	c.Close()
}

type responseWriter struct {
	conn       net.Conn
	reader     *bufio.Reader
	header     http.Header
	status     int
	sentHeader http.Header
	body       bytes.Buffer
	isHijacked bool
}

func (w *responseWriter) Header() http.Header { return w.header }

func (w *responseWriter) WriteHeader(status int) {
	if w.status == 0 {
		w.status, w.sentHeader = status, w.header.Clone()
	}
}

func (w *responseWriter) Write(data []byte) (int, error) {
	w.WriteHeader(http.StatusOK)
	return w.body.Write(data)
}

func (w *responseWriter) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	w.isHijacked = true
	return w.conn, bufio.NewReadWriter(w.reader, bufio.NewWriter(w.conn)), nil
}

func (w *responseWriter) response(r *http.Request) *http.Response {
	w.WriteHeader(http.StatusOK)
	if w.body.Len() > 0 && w.sentHeader.Get("Content-Type") == "" {
		w.sentHeader.Set("Content-Type", http.DetectContentType(w.body.Bytes()))
	}
	return &http.Response{
		Status: fmt.Sprint(w.status, " ", http.StatusText(w.status)), StatusCode: w.status,
		ProtoMajor: 1, ProtoMinor: 1, Request: r, Close: r.Close,
		Header: w.sentHeader, Body: io.NopCloser(&w.body), ContentLength: int64(w.body.Len()),
	}
}
