package server

import (
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/gophernb/gophernb/dsl/worker"
	"github.com/gophernb/gophernb/kernel"
)

// A host is what the API calls a kernel: an id and its clients, which last while kernels are restarted.
type host struct {
	id     string
	folder *folder
	path   atomic.Pointer[string] // of the document, which may be moved or deleted
	relay  *relay
	// ended is closed when the host has been stopped, and kept when its last outputs have been saved.
	ended, kept chan struct{}

	mu      sync.Mutex // held while the kernel is replaced
	kernel  *kernel.Kernel
	stopped bool
}

type kernelModel struct {
	ID           string `json:"id"`
	Name         string `json:"name"`
	LastActivity string `json:"last_activity"`
	State        string `json:"execution_state"`
	Connections  int    `json:"connections"`
}

// startHost starts a kernel whose cells run in the folder that holds path, or the nearest one that exists.
func startHost(f *folder, path string) (*host, error) {
	h := &host{id: newID(), folder: f, relay: newRelay(), ended: make(chan struct{}), kept: make(chan struct{})}
	h.setDocument(path)
	h.mu.Lock()
	defer h.mu.Unlock()
	return h, h.start()
}

func (h *host) document() string { return *h.path.Load() }

func (h *host) setDocument(path string) { h.path.Store(&path) }

// start needs h.mu.
func (h *host) start() error {
	findDir := func() string { return h.folder.nearest(h.document()) }
	k, err := kernel.New(worker.Options{FindDir: findDir}, h.relay.sender(nil))
	if err != nil {
		return err
	}
	h.kernel = k
	go func() {
		// As in Jupyter, a kernel that a client shuts down by a message comes back.
		// If it cannot, the next request says why.
		<-k.Done()
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.kernel == k && !h.stopped {
			h.announce("restarting")
			_ = h.replace()
		}
	}()
	return nil
}

// replace needs h.mu.
func (h *host) replace() error {
	h.relay.silence()
	h.kernel.Close()
	if err := h.start(); err != nil {
		h.announce("dead")
		return err
	}
	h.announce("starting")
	h.announce("idle")
	return nil
}

func (h *host) announce(state string) { h.relay.sender(nil)(h.kernel.Status(state)) }

func (h *host) restart() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.stopped {
		return refuse(http.StatusNotFound, "the kernel has been stopped")
	}
	return h.replace()
}

func (h *host) stop() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.stopped = true
	h.relay.silence()
	h.announce("dead")
	h.relay.close()
	close(h.ended)
	h.kernel.Close()
}

// current returns the kernel, after any restart that is under way.
func (h *host) current() *kernel.Kernel {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.kernel
}

// handle gives the kernel a message from c.
func (h *host) handle(m kernel.Message, c *client) error {
	h.mu.Lock()
	k, reply := h.kernel, h.relay.sender(h.relay.receiver(m, c))
	h.mu.Unlock()
	return k.Handle(m, reply)
}

func (h *host) model() kernelModel {
	state := "idle"
	if h.current().Busy() {
		state = "busy"
	}
	last, connections := h.relay.activity()
	return kernelModel{h.id, kernel.Name, stamp(last), state, connections}
}
