package server

import (
	"log"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// kernels holds the running kernels, and the sessions that tie them to documents.
type kernels struct {
	folder *folder
	limit  int
	idle   time.Duration
	log    *log.Logger

	mu       sync.Mutex
	hosts    map[string]*host
	sessions []*session
	closed   bool
}

// start starts a kernel for the document at path. It needs ks.mu.
func (ks *kernels) start(name, path string) (*host, error) {
	if err := checkKernelName(name); err != nil {
		return nil, err
	}
	if ks.closed {
		return nil, refuse(http.StatusServiceUnavailable, "the server is stopping")
	}
	if len(ks.hosts) >= ks.limit {
		return nil, refuse(http.StatusServiceUnavailable,
			"the limit of %d kernels is reached: stop one, or raise --max-kernels", ks.limit)
	}
	h, err := startHost(ks.folder, path)
	if err != nil {
		return nil, err
	}
	ks.hosts[h.id] = h
	go ks.keepOutputs(h)
	ks.log.Printf("kernel %s started", h.id)
	return h, nil
}

// stop stops h, and ends its sessions.
func (ks *kernels) stop(h *host, why string) {
	ks.mu.Lock()
	running := ks.hosts[h.id] != nil
	delete(ks.hosts, h.id)
	ks.sessions = slices.DeleteFunc(ks.sessions, func(s *session) bool { return s.host == h })
	ks.mu.Unlock()
	if running {
		h.stop()
		ks.log.Printf("kernel %s stopped %s", h.id, why)
	}
}

func (ks *kernels) all() []*host {
	ks.mu.Lock()
	defer ks.mu.Unlock()
	return slices.SortedFunc(maps.Values(ks.hosts), func(a, b *host) int { return strings.Compare(a.id, b.id) })
}

// cull stops the kernels that have been idle for too long, even if a forgotten tab is connected.
func (ks *kernels) cull() {
	for _, h := range ks.all() {
		if busy := h.current().Busy(); !busy {
			if last, _ := h.relay.activity(); time.Since(last) > ks.idle {
				ks.stop(h, "after "+ks.idle.String()+" without work")
			}
		}
	}
}

func (ks *kernels) close() {
	ks.mu.Lock()
	ks.closed = true
	ks.mu.Unlock()
	var stopping sync.WaitGroup
	for _, h := range ks.all() {
		stopping.Go(func() {
			ks.stop(h, "with the server")
			<-h.kept
		})
	}
	stopping.Wait()
}

func (ks *kernels) models() []kernelModel {
	models := []kernelModel{}
	for _, h := range ks.all() {
		models = append(models, h.model())
	}
	return models
}

// find returns the kernel that the path of r names.
func (ks *kernels) find(r *http.Request) (*host, error) {
	ks.mu.Lock()
	defer ks.mu.Unlock()
	if h := ks.hosts[r.PathValue("id")]; h != nil {
		return h, nil
	}
	return nil, refuse(http.StatusNotFound, "there is no kernel %q", r.PathValue("id"))
}

func (ks *kernels) list(w http.ResponseWriter, _ *http.Request) error {
	return respond(w, http.StatusOK, ks.models())
}

func (ks *kernels) create(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		Name, Path string
		Env        struct {
			// Dir is the notebook's folder on the machine of a JupyterLab that uses this server as its gateway.
			Dir string `json:"KERNEL_WORKING_DIR"`
		}
	}
	if err := readJSON(w, r, maxBody, &body); err != nil {
		return err
	}
	if dir, err := filepath.Rel(ks.folder.dir, body.Env.Dir); err == nil && body.Path == "" {
		body.Path = filepath.ToSlash(dir)
	}
	ks.mu.Lock()
	h, err := ks.start(body.Name, body.Path)
	ks.mu.Unlock()
	if err != nil {
		return err
	}
	w.Header().Set("Location", "/api/kernels/"+h.id)
	return respond(w, http.StatusCreated, h.model())
}

func (ks *kernels) get(w http.ResponseWriter, r *http.Request) error {
	h, err := ks.find(r)
	if err != nil {
		return err
	}
	return respond(w, http.StatusOK, h.model())
}

func (ks *kernels) delete(w http.ResponseWriter, r *http.Request) error {
	h, err := ks.find(r)
	if err != nil {
		return err
	}
	ks.stop(h, "on request")
	return noContent(w)
}

func (ks *kernels) interrupt(w http.ResponseWriter, r *http.Request) error {
	h, err := ks.find(r)
	if err != nil {
		return err
	}
	h.current().Interrupt()
	return noContent(w)
}

func (ks *kernels) restart(w http.ResponseWriter, r *http.Request) error {
	h, err := ks.find(r)
	if err != nil {
		return err
	}
	if err := h.restart(); err != nil {
		return err
	}
	return respond(w, http.StatusOK, h.model())
}
