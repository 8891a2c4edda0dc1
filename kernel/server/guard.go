package server

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"crypto/x509"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// A guard decides which requests reach the routes.
type guard struct {
	token string
	// A browser holds these in place of the token. See [guard.signIn].
	cookie, key string
	dir         string // the served folder, which a browser is told when it signs in
	hosts       []string
	certificate *x509.Certificate
	identity    *identity
}

func newGuard(token string, hosts []string) *guard {
	return &guard{token: token, cookie: rand.Text(), key: rand.Text(), hosts: append([]string{"localhost"}, hosts...)}
}

func (g *guard) protect(next http.Handler) http.Handler {
	return handler(func(w http.ResponseWriter, r *http.Request) error {
		h := w.Header()
		h.Set("Content-Security-Policy", pagePolicy)
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		path, query := r.URL.Path, r.URL.Query()
		switch {
		case !g.answersTo(r.Host):
			return refuse(http.StatusForbidden, "this server does not answer to the name %q; see --allow-host", r.Host)
		case !sameOrigin(r):
			return refuse(http.StatusForbidden, "a page from another origin may not use this server")
		case path == "/proof":
			return g.identity.prove(w, r)
		case path == "/login" && r.Method == http.MethodPost:
			body, err := readBody(w, r, maxBody)
			if err != nil {
				return err
			}
			form, _ := url.ParseQuery(string(body)) // A broken form has no token.
			return g.signIn(w, r, strings.TrimSpace(form.Get("token")), form.Get("next"))
		case path == "/login":
			return askForToken(w, query.Get("next"), false)
		case isVisit(r) && query.Has("token"):
			// The token leaves the address before any page can read it there.
			token, plain := query.Get("token"), *r.URL
			query.Del("token")
			plain.RawQuery = query.Encode()
			return g.signIn(w, r, token, plain.RequestURI())
		}
		return g.admit(w, r, next)
	})
}

// admit passes a request on to next if it has the credentials that it needs, and otherwise asks for them.
func (g *guard) admit(w http.ResponseWriter, r *http.Request, next http.Handler) error {
	hasCookie := g.hasCookie(r)
	switch {
	case hasCookie && g.hasKey(r):
		if err := g.identity.unseal(w, r); err != nil {
			return err
		}
		fallthrough
	case isStatic(r), g.hasToken(r), hasCookie && (isView(r) || g.hasTicket(r)):
		next.ServeHTTP(w, r)
		return nil
	case !isVisit(r):
		w.Header().Set("WWW-Authenticate", "token")
		return refuse(http.StatusForbidden, "the token is missing or wrong")
	case hasCookie && strings.HasPrefix(r.URL.Path, "/files/"):
		return render(w, http.StatusOK, "forward.html", object{"Next": r.URL.EscapedPath()})
	}
	return askForToken(w, r.URL.EscapedPath(), false)
}

// isVisit reports whether a browser asks for a page to show in a tab.
func isVisit(r *http.Request) bool {
	path := r.URL.Path
	forPrograms := path == "/api" || strings.HasPrefix(path, "/api/") || strings.HasPrefix(path, "/kernelspecs/")
	return !forPrograms && r.Method == http.MethodGet && strings.Contains(r.Header.Get("Accept"), "text/html")
}

// answersTo keeps out a site whose name has been pointed at this machine. Any port will do, for a tunnel's sake.
func (g *guard) answersTo(hostPort string) bool {
	name := (&url.URL{Host: hostPort}).Hostname()
	return net.ParseIP(name).IsLoopback() ||
		slices.ContainsFunc(g.hosts, func(host string) bool { return strings.EqualFold(host, name) }) ||
		g.certificate != nil && g.certificate.VerifyHostname(name) == nil
}

// sameOrigin reports whether a request comes from the server's own page, or from none.
func sameOrigin(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	matchesTLS := strings.EqualFold(origin, "https://"+r.Host) // also without TLS, which a proxy may have taken off
	matchesPlain := r.TLS == nil && strings.EqualFold(origin, "http://"+r.Host)
	return origin == "" || matchesTLS || matchesPlain
}

func (g *guard) hasToken(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "token") && !strings.EqualFold(scheme, "bearer") {
		token = r.URL.Query().Get("token")
	}
	return sameSecret(strings.TrimSpace(token), g.token)
}

// sameSecret takes a time that tells nothing of secret, not even its length.
func sameSecret(guess, secret string) bool {
	a, b := sha256.Sum256([]byte(guess)), sha256.Sum256([]byte(secret))
	return subtle.ConstantTimeCompare(a[:], b[:]) == 1
}
