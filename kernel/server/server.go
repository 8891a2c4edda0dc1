// Package server is "gophernb serve": Jupyter Server's API, and a page that needs nothing else.
//
//	request → guard → kernels, sessions   a host is a [kernel.Kernel] under a lasting id; its relay keeps the
//	                                      messages for websockets, so a client that was away can catch up.
//	                                      Its runLog follows the pages' cells, whose outputs outlast the pages
//	                → contents            the served folder, which nothing leads out of
//	                → page                the files in page/, the course, and Markdown as HTML
package server

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

// The defaults of [Options].
const (
	DefaultPort       = 8888
	DefaultMaxKernels = 128
	DefaultIdle       = 2 * time.Hour
)

// Options configure a [Server].
type Options struct {
	// Dir is the folder to serve.
	Dir string
	// IP is the address to listen on. Empty means 127.0.0.1. Any but loopback needs a certificate.
	IP string
	// Port is the port to listen on, or 0 for any. With NextPort, a later one will do if it is taken.
	Port     int
	NextPort bool
	// Token is what a client must know. Empty means a random one.
	Token string
	// CertFile and KeyFile turn on TLS.
	CertFile, KeyFile string
	// Hosts are names that the server answers to, besides loopback's and those in its certificate.
	Hosts []string
	// MaxKernels caps the number of kernels.
	MaxKernels int
	// Idle is how long a kernel may do nothing before it is stopped. Zero means for ever.
	Idle time.Duration
	// Log takes a line for each event of note. It never gets the token.
	Log *log.Logger
}

// A Server serves one folder.
type Server struct {
	listener net.Listener
	guard    *guard
	folder   *folder
	kernels  *kernels
	log      *log.Logger
	started  time.Time
	address  url.URL
}

// address returns the IP address to listen on and whether to use TLS, or says why the options are unsafe.
func (opts Options) address() (ip net.IP, secure bool, err error) {
	ip = net.ParseIP(opts.IP)
	if opts.IP == "" || opts.IP == "localhost" {
		ip = net.IPv4(127, 0, 0, 1)
	}
	secure = opts.CertFile != "" || opts.KeyFile != ""
	switch {
	case ip == nil:
		err = fmt.Errorf("%q is not an IP address", opts.IP)
	case !ip.IsLoopback() && !secure:
		err = fmt.Errorf("other machines can reach %s, and would see the token in plain text: "+
			"give --cert and --key, or use an SSH tunnel to loopback", ip)
	case secure && (opts.CertFile == "" || opts.KeyFile == ""):
		err = errors.New("TLS needs both --cert and --key")
	}
	return ip, secure, err
}

// Listen opens the folder and the port. The caller goes on to [Server.Serve].
func Listen(opts Options) (*Server, error) {
	if opts.Token == "" {
		opts.Token = rand.Text()
	}
	ip, secure, err := opts.address()
	if err != nil {
		return nil, err
	}
	s := &Server{guard: newGuard(opts.Token, opts.Hosts), log: opts.Log, started: time.Now()}
	s.address = url.URL{Scheme: "http", Path: "/"}
	name := ip.String()
	var config *tls.Config
	if secure {
		pair, err := tls.LoadX509KeyPair(opts.CertFile, opts.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("cannot use the certificate: %w", err)
		}
		config = &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}
		s.address.Scheme, s.guard.certificate = "https", pair.Leaf
		if pair.Leaf.VerifyHostname(name) != nil && len(pair.Leaf.DNSNames) > 0 {
			name = pair.Leaf.DNSNames[0]
		}
	}

	s.folder, err = openFolder(opts.Dir)
	if err != nil {
		return nil, err
	}
	s.listener, err = net.ListenTCP("tcp", &net.TCPAddr{IP: ip, Port: opts.Port})
	for port := opts.Port + 1; err != nil && opts.NextPort && port < opts.Port+500; port++ {
		s.listener, err = net.ListenTCP("tcp", &net.TCPAddr{IP: ip, Port: port})
	}
	if err != nil {
		s.folder.root.Close()
		return nil, fmt.Errorf("%w; choose another with --port", err)
	}
	port := strconv.Itoa(s.listener.Addr().(*net.TCPAddr).Port)
	s.address.Host, s.guard.dir = net.JoinHostPort(name, port), s.folder.dir
	s.guard.identity = newIdentity(s.listener.Addr().String())
	if secure {
		s.listener = tls.NewListener(s.listener, config)
	}
	s.kernels = &kernels{
		folder: s.folder, limit: opts.MaxKernels, idle: opts.Idle, log: opts.Log, hosts: map[string]*host{},
	}
	s.folder.kernels = s.kernels
	return s, nil
}

// Dir returns the absolute path of the served folder.
func (s *Server) Dir() string { return s.folder.dir }

// URL returns the server's address.
func (s *Server) URL() string { return s.address.String() }

// SignInURL returns the address with the token.
func (s *Server) SignInURL() string { return s.URL() + "?token=" + url.QueryEscape(s.guard.token) }

// Serve answers requests until ctx ends. It then lets saves finish, and stops the kernels.
func (s *Server) Serve(ctx context.Context) error {
	defer s.folder.root.Close()
	defer s.kernels.close()
	web := &http.Server{
		Handler: s.guard.protect(s.routes()), ErrorLog: s.log,
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
	}
	defer web.Close()
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(s.listener) }()
	culls := time.Tick(min(s.kernels.idle/4, time.Minute)) // nil for no time
	for {
		select {
		case <-culls:
			s.kernels.cull()
		case err := <-failed:
			return err
		case <-ctx.Done():
			grace, cancel := context.WithTimeout(context.Background(), time.Second)
			defer cancel()
			_ = web.Shutdown(grace)  // A browser's spare connections would hold it up.
			s.folder.changing.Lock() // A save under way may need longer.
			defer s.folder.changing.Unlock()
			return nil
		}
	}
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	for pattern, handle := range map[string]handler{
		"GET /api":        s.version,
		"GET /api/{$}":    s.version,
		"GET /api/status": s.status,

		"GET /api/kernelspecs":           listSpecs,
		"GET /api/kernelspecs/{name}":    getSpec,
		"GET /kernelspecs/{name}/{file}": specResource,

		"GET /api/kernels":                 s.kernels.list,
		"POST /api/kernels":                s.kernels.create,
		"GET /api/kernels/{id}":            s.kernels.get,
		"DELETE /api/kernels/{id}":         s.kernels.delete,
		"POST /api/kernels/{id}/interrupt": s.kernels.interrupt,
		"POST /api/kernels/{id}/restart":   s.kernels.restart,
		"GET /api/kernels/{id}/channels":   s.kernels.connect,

		"GET /api/sessions":         s.kernels.listSessions,
		"POST /api/sessions":        s.kernels.createSession,
		"GET /api/sessions/{id}":    s.kernels.getSession,
		"PATCH /api/sessions/{id}":  s.kernels.changeSession,
		"DELETE /api/sessions/{id}": s.kernels.deleteSession,

		"GET /api/contents":              s.folder.get,
		"POST /api/contents":             s.folder.create,
		"GET /api/contents/{path...}":    s.folder.get,
		"POST /api/contents/{path...}":   s.folder.create,
		"PUT /api/contents/{path...}":    s.folder.save,
		"PATCH /api/contents/{path...}":  s.folder.rename,
		"DELETE /api/contents/{path...}": s.folder.delete,
		"GET /files/{path...}":           s.folder.serveFile,
		"POST /api/export/{path...}":     s.folder.export,
		"GET /api/tickets/{path...}":     s.guard.issueTicket,
		"GET /api/identity":              s.guard.identity.tell,

		"GET /api/course":           s.listCourse,
		"GET /api/course/{path...}": getLesson,
		"POST /api/markdown":        formatMarkdown,
		"GET /{$}":                  view("folder.html"),
		"GET /tree/{path...}":       view("folder.html"),
		"GET /notebooks/{path...}":  view("notebook.html"),
		"GET /static/{file}":        serveStatic,
	} {
		mux.Handle(pattern, handle)
	}
	return mux
}

// apiVersion is the version of Jupyter Server whose API this is.
const apiVersion = "2.21.1"

func (s *Server) version(w http.ResponseWriter, _ *http.Request) error {
	return respond(w, http.StatusOK, object{"version": apiVersion})
}

func (s *Server) status(w http.ResponseWriter, _ *http.Request) error {
	models := s.kernels.models()
	last, connections := stamp(s.started), 0
	for _, m := range models {
		last, connections = max(last, m.LastActivity), connections+m.Connections
	}
	return respond(w, http.StatusOK, object{
		"started": stamp(s.started), "last_activity": last, "kernels": len(models), "connections": connections,
	})
}
