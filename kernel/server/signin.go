package server

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/gorilla/websocket"
)

// A browser that signs in gets two secrets in place of the token, and both end with the server.
//
// The cookie goes to every port of the host, so also to other users. By itself it gets only the empty page.
// The key lies in the storage of the page's origin, which has the port in it. Nothing but the token gets it,
// and it is never part of an address: the page sends it in a header, or offers it as a websocket's subprotocol.
// An image or a link can do neither, so the page asks for a ticket, which is good for one file.
const (
	keyHeader   = "X-Gophernb-Key"
	keyProtocol = "key." // followed by the key
	// protocolPage is the legacy protocol by a name, since a browser that offers a subprotocol wants one chosen.
	protocolPage = "gophernb"
)

// cookieName has the port that the browser sees, so that servers behind tunnels keep their own cookies.
func cookieName(r *http.Request) string { return "gophernb-" + (&url.URL{Host: r.Host}).Port() }

func (g *guard) hasCookie(r *http.Request) bool {
	isOurs := func(c *http.Cookie) bool { return sameSecret(c.Value, g.cookie) }
	return slices.ContainsFunc(r.CookiesNamed(cookieName(r)), isOurs)
}

func (g *guard) hasKey(r *http.Request) bool {
	isKey := func(offer string) bool { return sameSecret(offer, keyProtocol+g.key) }
	return sameSecret(r.Header.Get(keyHeader), g.key) || slices.ContainsFunc(websocket.Subprotocols(r), isKey)
}

func (g *guard) hasTicket(r *http.Request) bool {
	file, ok := strings.CutPrefix(r.URL.Path, "/files/")
	return ok && sameSecret(r.URL.Query().Get("ticket"), g.ticket(file))
}

func (g *guard) ticket(file string) string {
	mac := hmac.New(sha256.New, []byte(g.key))
	mac.Write([]byte(file))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

func (g *guard) issueTicket(w http.ResponseWriter, r *http.Request) error {
	return respond(w, http.StatusOK, g.ticket(r.PathValue("path")))
}

// signIn exchanges the token for the cookie and the key, and sends the browser on to the local path next.
func (g *guard) signIn(w http.ResponseWriter, r *http.Request, token, next string) error {
	_, err := url.Parse(next)
	namesHost := strings.HasPrefix(next, "//") || strings.Contains(next, `\`)
	if err != nil || !strings.HasPrefix(next, "/") || namesHost {
		next = "/"
	}
	if !sameSecret(token, g.token) {
		return askForToken(w, next, token != "")
	}
	secure := r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https"
	http.SetCookie(w, &http.Cookie{
		Name: cookieName(r), Value: g.cookie, Path: "/", HttpOnly: true, Secure: secure, SameSite: http.SameSiteLaxMode,
	})
	w.Header().Set("Referrer-Policy", "no-referrer") // This address may have the token.
	return render(w, http.StatusOK, "forward.html", object{"Next": next, "Key": g.key, "Root": g.dir})
}

func askForToken(w http.ResponseWriter, next string, wrong bool) error {
	return render(w, http.StatusForbidden, "login.html", object{"Next": next, "Wrong": wrong})
}
