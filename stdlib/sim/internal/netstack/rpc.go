package netstack

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"net/rpc"
	"net/rpc/jsonrpc"
	"slices"
	"time"

	"github.com/gophernb/gophernb/internal/hosting"
	"github.com/gophernb/gophernb/stdlib/sim/internal/payload"
)

// A real rpc.Server finds and calls the methods. What starts goroutines or waits is done here.

func (h *Host) rpcSubstitutes() map[string]any {
	own := func(s *rpc.Server) *rpc.Server {
		if s == rpc.DefaultServer {
			return h.rpcServer
		}
		return s
	}
	dial := func(network, address string, codec func(io.ReadWriteCloser) rpc.ClientCodec) (*rpc.Client, error) {
		c, err := h.dial(&net.Dialer{}, context.Background(), network, address)
		if err != nil {
			return nil, err
		}
		return h.newRPCClient(codec(c)), nil
	}
	const server, client = "(*net/rpc.Server).", "(*net/rpc.Client)."
	return map[string]any{
		"net/rpc.Register":     h.rpcServer.Register,
		"net/rpc.RegisterName": h.rpcServer.RegisterName,
		"net/rpc.Accept":       func(l net.Listener) { h.acceptRPC(h.rpcServer, l) },
		"net/rpc.ServeConn":    func(c io.ReadWriteCloser) { h.serveRPC(h.rpcServer, h.newGobCodec(c)) },
		"net/rpc.ServeCodec":   func(codec rpc.ServerCodec) { h.serveRPC(h.rpcServer, codec) },
		"net/rpc.HandleHTTP":   func() { h.mux.Handle(rpc.DefaultRPCPath, h.rpcOverHTTP(h.rpcServer)) },

		server + "Register":     func(s *rpc.Server, object any) error { return own(s).Register(object) },
		server + "RegisterName": func(s *rpc.Server, name string, x any) error { return own(s).RegisterName(name, x) },
		server + "Accept":       func(s *rpc.Server, l net.Listener) { h.acceptRPC(own(s), l) },
		server + "ServeConn":    func(s *rpc.Server, c io.ReadWriteCloser) { h.serveRPC(own(s), h.newGobCodec(c)) },
		server + "ServeCodec":   func(s *rpc.Server, codec rpc.ServerCodec) { h.serveRPC(own(s), codec) },
		server + "HandleHTTP":   func(s *rpc.Server, path, _ string) { h.mux.Handle(path, h.rpcOverHTTP(own(s))) },

		"net/rpc.Dial": func(network, address string) (*rpc.Client, error) {
			return dial(network, address, func(c io.ReadWriteCloser) rpc.ClientCodec { return h.newGobCodec(c) })
		},
		"net/rpc.DialHTTP": func(network, address string) (*rpc.Client, error) {
			return h.dialRPCOverHTTP(network, address, rpc.DefaultRPCPath)
		},
		"net/rpc.DialHTTPPath": h.dialRPCOverHTTP,
		"net/rpc.NewClient": func(c io.ReadWriteCloser) *rpc.Client {
			return h.newRPCClient(h.newGobCodec(c))
		},
		"net/rpc.NewClientWithCodec": h.newRPCClient,
		client + "Call":              h.call,
		client + "Go":                h.callInBackground,
		client + "Close":             h.closeRPCClient,

		"net/rpc/jsonrpc.Dial": func(network, address string) (*rpc.Client, error) {
			return dial(network, address, jsonrpc.NewClientCodec)
		},
		"net/rpc/jsonrpc.NewClient": func(c io.ReadWriteCloser) *rpc.Client {
			return h.newRPCClient(jsonrpc.NewClientCodec(unwrap(h, c)))
		},
		"net/rpc/jsonrpc.ServeConn": func(c io.ReadWriteCloser) {
			h.serveRPC(h.rpcServer, jsonrpc.NewServerCodec(unwrap(h, c)))
		},
	}
}

// captioned calls write, and labels the packets that it sends with a name and a value.
func (h *Host) captioned(name string, value any, write func() error) error {
	h.machine.Sending(value)
	var copier payload.Copier
	value, _ = copier.Copy(value) // It fails on a channel or a function, which an encoder may skip.
	h.caption = Caption{name, value}
	defer func() { h.caption = Caption{} }()
	return write()
}

// A gobCodec is net/rpc's default codec, for both sides. It writes each request or response as one segment.
type gobCodec struct {
	io.ReadWriteCloser
	decoder *gob.Decoder
	encoder *gob.Encoder
	encoded bytes.Buffer
}

func (h *Host) newGobCodec(c io.ReadWriteCloser) *gobCodec {
	codec := &gobCodec{ReadWriteCloser: unwrap(h, c)}
	codec.decoder, codec.encoder = gob.NewDecoder(codec.ReadWriteCloser), gob.NewEncoder(&codec.encoded)
	return codec
}

func (c *gobCodec) write(header, body any) error {
	defer c.encoded.Reset()
	if err := errors.Join(c.encoder.Encode(header), c.encoder.Encode(body)); err != nil {
		c.Close() // The stream lacks types that the encoder takes to have been sent.
		return err
	}
	_, err := c.Write(c.encoded.Bytes())
	return err
}

func (c *gobCodec) WriteRequest(r *rpc.Request, body any) error   { return c.write(r, body) }
func (c *gobCodec) WriteResponse(r *rpc.Response, body any) error { return c.write(r, body) }
func (c *gobCodec) ReadRequestHeader(r *rpc.Request) error        { return c.decoder.Decode(r) }
func (c *gobCodec) ReadResponseHeader(r *rpc.Response) error      { return c.decoder.Decode(r) }
func (c *gobCodec) ReadRequestBody(body any) error                { return c.decoder.Decode(body) }
func (c *gobCodec) ReadResponseBody(body any) error               { return c.decoder.Decode(body) }

func (h *Host) acceptRPC(server *rpc.Server, l net.Listener) {
	l = unwrap(h, l)
	for c, err := l.Accept(); err == nil; c, err = l.Accept() {
		h.machine.Go(func() { h.serveRPC(server, h.newGobCodec(c)) })
	}
}

// An rpcSession serves one connection. Each of its goroutines reads one request, starts the next goroutine,
// and then calls the method.
type rpcSession struct {
	rpc.ServerCodec
	host    *Host
	server  *rpc.Server
	serving int
	ended   hosting.Signal
}

func (h *Host) serveRPC(server *rpc.Server, codec rpc.ServerCodec) {
	s := &rpcSession{ServerCodec: codec, host: h, server: server, ended: h.machine.NewSignal()}
	s.serveNext()
	s.ended.Wait(time.Time{})
	codec.Close()
}

func (s *rpcSession) serveNext() {
	s.serving++
	s.host.machine.Go(func() {
		_ = s.server.ServeRequest(s) // The caller has been told of an error, or else the connection has ended.
		s.serving--
		if s.serving == 0 {
			s.ended.Broadcast()
		}
	})
}

func (s *rpcSession) ReadRequestBody(body any) error {
	err := s.ServerCodec.ReadRequestBody(body)
	s.serveNext()
	return err
}

func (s *rpcSession) WriteResponse(r *rpc.Response, body any) error {
	shown := body
	if r.Error != "" {
		shown = r.Error
	}
	return s.host.captioned(r.ServiceMethod+" reply", shown, func() error {
		return s.ServerCodec.WriteResponse(r, body)
	})
}

const rpcGreeting = "HTTP/1.0 200 Connected to Go RPC\n\n"

func (h *Host) rpcOverHTTP(server *rpc.Server) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect {
			http.Error(w, "405 must CONNECT", http.StatusMethodNotAllowed)
			return
		}
		c, _, err := http.NewResponseController(w).Hijack()
		if err == nil {
			_, _ = io.WriteString(c, rpcGreeting)
			h.serveRPC(server, h.newGobCodec(c))
		}
	}
}

func (h *Host) dialRPCOverHTTP(_, address, path string) (*rpc.Client, error) {
	c, err := h.dialTCP(context.Background(), address, time.Time{})
	if err != nil {
		return nil, err
	}
	_, _ = io.WriteString(c, "CONNECT "+path+" HTTP/1.0\n\n")
	greeting := make([]byte, len(rpcGreeting))
	_, err = io.ReadFull(c, greeting)
	if err == nil && string(greeting) != rpcGreeting {
		err = errors.New("unexpected HTTP response; has the server called rpc.HandleHTTP?")
	}
	if err != nil {
		c.Close()
		return nil, c.opError("dial-http", err)
	}
	return h.newRPCClient(h.newGobCodec(c)), nil
}

// An rpcClient is what an empty rpc.Client stands for, until its connection has ended.
type rpcClient struct {
	codec    rpc.ClientCodec
	sent     uint64
	pending  map[uint64]pendingCall
	isClosed bool
}

type pendingCall struct {
	reply  any
	finish func(error)
}

func (h *Host) newRPCClient(codec rpc.ClientCodec) *rpc.Client {
	handle, client := new(rpc.Client), &rpcClient{codec: codec, pending: map[uint64]pendingCall{}}
	h.rpcClients[handle] = client
	h.machine.Go(func() {
		var err error
		for err == nil {
			err = h.readResponse(client)
		}
		delete(h.rpcClients, handle)
		codec.Close()
		if client.isClosed {
			err = rpc.ErrShutdown
		} else if err == io.EOF {
			err = io.ErrUnexpectedEOF
		}
		for _, number := range slices.Sorted(maps.Keys(client.pending)) {
			client.pending[number].finish(err)
		}
	})
	return handle
}

func (h *Host) readResponse(client *rpcClient) error {
	var response rpc.Response
	if err := client.codec.ReadResponseHeader(&response); err != nil {
		return err
	}
	call, isPending := client.pending[response.Seq]
	delete(client.pending, response.Seq)
	if !isPending || response.Error != "" {
		err := client.codec.ReadResponseBody(nil)
		if isPending {
			call.finish(rpc.ServerError(response.Error))
		}
		return err
	}
	h.machine.Receiving(call.reply)
	err := client.codec.ReadResponseBody(call.reply)
	if err != nil {
		err = errors.New("reading body " + err.Error())
	}
	h.machine.Sending(nil) // The caller goes on after the reply has been written.
	call.finish(err)
	return err
}

func (h *Host) request(handle *rpc.Client, method string, args any, call pendingCall) {
	if handle == nil {
		panic("the rpc.Client is nil; did Dial return an error?")
	}
	client := h.rpcClients[handle]
	if client == nil || client.isClosed {
		call.finish(rpc.ErrShutdown)
		return
	}
	client.sent++
	header := &rpc.Request{ServiceMethod: method, Seq: client.sent}
	client.pending[header.Seq] = call
	err := h.captioned(method, args, func() error { return client.codec.WriteRequest(header, args) })
	if _, isPending := client.pending[header.Seq]; err != nil && isPending {
		delete(client.pending, header.Seq)
		call.finish(err)
	}
}

func (h *Host) call(handle *rpc.Client, method string, args, reply any) (err error) {
	finished, isFinished := h.machine.NewSignal(), false
	h.request(handle, method, args, pendingCall{reply, func(outcome error) {
		err, isFinished = outcome, true
		finished.Broadcast()
	}})
	if !isFinished {
		finished.Wait(time.Time{})
	}
	h.machine.Receiving(nil)
	return err
}

func (h *Host) callInBackground(handle *rpc.Client, method string, args, reply any, done chan *rpc.Call) *rpc.Call {
	if done == nil {
		done = make(chan *rpc.Call, 1)
		h.machine.Adopt(done)
	} else if cap(done) == 0 {
		panic("rpc: done channel is unbuffered")
	}
	call := &rpc.Call{ServiceMethod: method, Args: args, Reply: reply, Done: done}
	h.request(handle, method, args, pendingCall{reply, func(err error) {
		call.Error = err
		h.machine.Send(done, call)
	}})
	return call
}

func (h *Host) closeRPCClient(handle *rpc.Client) error {
	client := h.rpcClients[handle]
	if client == nil || client.isClosed {
		return rpc.ErrShutdown
	}
	client.isClosed = true
	return client.codec.Close()
}
