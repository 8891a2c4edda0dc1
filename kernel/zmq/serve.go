// Package zmq carries the Jupyter protocol over ZeroMQ.
//
// It uses zmq4's connections but not its sockets, in which one stalled or silent peer holds up the others.
// Here each peer has its own goroutines and its own queue, and a peer that misbehaves is disconnected.
package zmq

import (
	"fmt"
	"log"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"github.com/go-zeromq/zmq4"

	"github.com/gophernb/gophernb/dsl/worker"
	"github.com/gophernb/gophernb/kernel"
)

// Serve runs a kernel on the sockets that a Jupyter connection file names, until it is shut down.
// It handles SIGINT itself. The kernelspec starts it as "gophernb kernel CONNECTION_FILE".
func Serve(connectionFile string) error {
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	defer signal.Stop(signals)
	conn, err := readConnection(connectionFile)
	if err != nil {
		return err
	}
	s, err := listen(conn, log.New(os.Stderr, "gophernb: ", 0))
	if err != nil {
		return err
	}
	defer s.close()

	// A kernel ends with the Jupyter that has started it.
	orphaned := make(chan struct{})
	go func() {
		if parent, err := strconv.Atoi(os.Getenv("JPY_PARENT_PID")); err == nil && awaitParent(parent) {
			close(orphaned)
		}
	}()
	for {
		select {
		case sig := <-signals:
			if sig != os.Interrupt {
				return nil
			}
			s.kernel.Interrupt()
		case <-orphaned:
			return nil
		case <-s.kernel.Done():
			return nil
		}
	}
}

// heartbeat is the socket that echoes, and carries no Jupyter messages.
const heartbeat kernel.Channel = "heartbeat"

// A server connects a kernel to its five sockets.
type server struct {
	kernel  *kernel.Kernel
	signer  *signer
	log     *log.Logger
	sockets map[kernel.Channel]*socket
}

func listen(conn connection, logger *log.Logger) (_ *server, err error) {
	s := &server{log: logger, sockets: map[kernel.Channel]*socket{}}
	s.signer, err = newSigner(conn.Scheme, conn.Key)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			s.close()
		}
	}()
	for channel, port := range conn.ports() {
		listener, err := conn.listen(port)
		if err != nil {
			return nil, fmt.Errorf("cannot open the %s socket: %w", channel, err)
		}
		s.sockets[channel] = &socket{listener: listener}
	}
	s.kernel, err = kernel.New(worker.Options{}, s.broadcast)
	if err != nil {
		return nil, err
	}
	for channel, socket := range s.sockets {
		kind, receive := zmq4.Router, func(from *peer, frames [][]byte) { s.receive(channel, from, frames) }
		switch channel {
		case kernel.IOPub:
			kind, receive = zmq4.XPub, s.welcome
		case heartbeat:
			kind, receive = zmq4.Rep, (*peer).send
		}
		go socket.accept(kind, receive, func(err error) { s.log.Printf("%s: dropped a connection: %v", channel, err) })
	}
	return s, nil
}

func (s *server) receive(channel kernel.Channel, from *peer, frames [][]byte) {
	route, m, err := s.signer.decode(frames)
	if err == nil {
		m.Channel = channel
		err = s.kernel.Handle(m, func(reply kernel.Message) {
			if to := s.sockets[reply.Channel].find(from); to != nil {
				to.send(s.signer.encode(route, reply))
			}
		})
	}
	if err != nil {
		s.log.Printf("%s: ignored a message: %v", channel, err)
	}
}

// broadcast sends m to every subscriber. They filter by topic themselves.
func (s *server) broadcast(m kernel.Message) {
	s.sockets[kernel.IOPub].sendAll(s.signer.encode([][]byte{[]byte("kernel")}, m))
}

// welcome answers a subscription, which is a 1 and then a topic.
func (s *server) welcome(from *peer, frames [][]byte) {
	if f := frames[0]; len(f) > 0 && f[0] == 1 {
		from.send(s.signer.encode([][]byte{f[1:]}, s.kernel.Welcome(string(f[1:]))))
	}
}

// close ends the kernel, and gives the peers a moment to take their last messages.
func (s *server) close() {
	if s.kernel != nil {
		s.kernel.Close()
	}
	deadline := time.Now().Add(500 * time.Millisecond)
	var peers []*peer
	for _, socket := range s.sockets {
		peers = append(peers, socket.close(deadline)...)
	}
	for _, p := range peers {
		<-p.finished
	}
}
