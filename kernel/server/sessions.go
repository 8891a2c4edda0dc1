package server

import (
	"cmp"
	"net/http"
	"path"
	"slices"
	"strings"
)

// A session ties a kernel to a document, so that whoever opens the document gets the same kernel.
type session struct {
	id, path, name, kind string
	host                 *host
}

// A sessionChange is the body of a request that makes or changes a session. What is empty stays as it is.
type sessionChange struct {
	Path, Name, Type string
	Kernel           struct{ ID, Name string }
}

func (s session) model() object {
	return object{
		"id": s.id, "path": s.path, "name": s.name, "type": s.kind, "kernel": s.host.model(),
		"notebook": object{"path": s.path, "name": s.name},
	}
}

func (ks *kernels) listSessions(w http.ResponseWriter, _ *http.Request) error {
	var sessions []session
	ks.mu.Lock()
	for _, s := range ks.sessions {
		sessions = append(sessions, *s)
	}
	ks.mu.Unlock()
	models := []object{}
	for _, s := range sessions {
		models = append(models, s.model())
	}
	return respond(w, http.StatusOK, models)
}

func (ks *kernels) createSession(w http.ResponseWriter, r *http.Request) error {
	var change sessionChange
	if err := readJSON(w, r, maxBody, &change); err != nil {
		return err
	}
	if change.Path == "" {
		return refuse(http.StatusBadRequest, `a session needs a "path"`)
	}
	s, err := ks.open(change)
	if err != nil {
		return err
	}
	w.Header().Set("Location", "/api/sessions/"+s.id)
	return respond(w, http.StatusCreated, s.model())
}

// open returns the session for a path, which it makes if there is none.
func (ks *kernels) open(change sessionChange) (session, error) {
	ks.mu.Lock()
	defer ks.mu.Unlock()
	if i := slices.IndexFunc(ks.sessions, func(s *session) bool { return s.path == change.Path }); i >= 0 {
		return *ks.sessions[i], nil
	}
	s := &session{id: newID(), kind: "notebook"}
	if err := ks.apply(s, change); err != nil {
		return session{}, err
	}
	ks.sessions = append(ks.sessions, s)
	return *s, nil
}

// apply needs ks.mu.
func (ks *kernels) apply(s *session, change sessionChange) (err error) {
	h, document := s.host, cmp.Or(change.Path, s.path)
	if change.Kernel.ID != "" {
		h = ks.hosts[change.Kernel.ID]
		if h == nil {
			return refuse(http.StatusBadRequest, "there is no kernel %q", change.Kernel.ID)
		}
	} else if h == nil || change.Kernel.Name != "" {
		h, err = ks.start(change.Kernel.Name, document)
		if err != nil {
			return err
		}
	}
	*s = session{s.id, document, cmp.Or(change.Name, s.name), cmp.Or(change.Type, s.kind), h}
	h.setDocument(document)
	return nil
}

// isAt reports whether the session's document has this name, or is in a folder that has.
func (s session) isAt(name string) bool { return strings.HasPrefix(s.path+"/", name+"/") }

// move makes the sessions follow a file or a folder that has been renamed.
func (ks *kernels) move(from, to string) {
	ks.mu.Lock()
	defer ks.mu.Unlock()
	for _, s := range ks.sessions {
		if s.isAt(from) {
			s.path = to + strings.TrimPrefix(s.path, from)
			s.name = path.Base(s.path)
			s.host.setDocument(s.path)
		}
	}
}

// discard stops the kernels of a file or a folder that is gone.
// Otherwise the next notebook of that name would get their variables and their outputs.
func (ks *kernels) discard(name string) {
	ks.mu.Lock()
	var hosts []*host
	for _, s := range ks.sessions {
		if s.isAt(name) {
			s.host.setDocument("")
			hosts = append(hosts, s.host)
		}
	}
	ks.mu.Unlock()
	for _, h := range hosts {
		ks.stop(h, "with its notebook")
	}
}

// update changes the session that the path of r names, and returns it as it was and as it is.
func (ks *kernels) update(r *http.Request, change sessionChange) (before, after session, err error) {
	ks.mu.Lock()
	defer ks.mu.Unlock()
	i := slices.IndexFunc(ks.sessions, func(s *session) bool { return s.id == r.PathValue("id") })
	if i < 0 {
		return before, after, refuse(http.StatusNotFound, "there is no session %q", r.PathValue("id"))
	}
	before = *ks.sessions[i]
	err = ks.apply(ks.sessions[i], change)
	return before, *ks.sessions[i], err
}

func (ks *kernels) getSession(w http.ResponseWriter, r *http.Request) error {
	s, _, err := ks.update(r, sessionChange{})
	if err != nil {
		return err
	}
	return respond(w, http.StatusOK, s.model())
}

func (ks *kernels) changeSession(w http.ResponseWriter, r *http.Request) error {
	var change sessionChange
	if err := readJSON(w, r, maxBody, &change); err != nil {
		return err
	}
	before, after, err := ks.update(r, change)
	if err != nil {
		return err
	}
	if before.host != after.host {
		ks.stop(before.host, "for another")
	}
	return respond(w, http.StatusOK, after.model())
}

func (ks *kernels) deleteSession(w http.ResponseWriter, r *http.Request) error {
	s, _, err := ks.update(r, sessionChange{})
	if err != nil {
		return err
	}
	ks.stop(s.host, "with its session")
	return noContent(w)
}
