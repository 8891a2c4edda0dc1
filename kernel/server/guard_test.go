package server

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestLoopbackAndRandomTokenByDefault(t *testing.T) {
	noToken := func(o *Options) { o.Token = "" }
	a, b := startSite(t, noToken), startSite(t, noToken)
	if !a.listener.Addr().(*net.TCPAddr).IP.IsLoopback() || len(a.guard.token) < 26 || a.guard.token == b.guard.token {
		t.Errorf("%s and %s", a.SignInURL(), b.SignInURL())
	}
	// The folder is missing too, so that nothing would listen if this check were lost.
	if _, err := Listen(Options{IP: "0.0.0.0", Dir: filepath.Join(t.TempDir(), "missing")}); err == nil ||
		!strings.Contains(err.Error(), "--cert") {
		t.Errorf("all addresses without TLS gave %v", err)
	}
}

func TestEveryRouteNeedsTheToken(t *testing.T) {
	s := startSite(t)
	s.write("a.txt", "private")
	for _, request := range []string{
		"GET /", "GET /tree/", "GET /notebooks/tour.ipynb", "GET /files/a.txt", "GET /api", "GET /api/status",
		"GET /api/kernelspecs",
		"GET /kernelspecs/gophernb/logo-svg.svg", "POST /api/kernels", "GET /api/kernels/x/channels",
		"POST /api/sessions", "GET /api/course",
		"GET /api/contents/a.txt", "DELETE /api/contents/a.txt", "POST /api/markdown", "GET /api/kernels?token=",
		"GET /?token=wrong",
		"GET /files/..%2Fstatic/a.txt", "GET /static/..%2Ffiles%2Fa.txt", "POST /login", "GET /login",
		"GET /api/tickets/a.txt", "GET /api/identity", "GET /files/?zip", "POST /api/export/a.ipynb",
	} {
		for _, headers := range [][]string{
			nil, {"Authorization", "token "}, {"Authorization", "token " + testToken[1:]},
			{"Cookie", "gophernb-" + s.address.Port() + "=" + testToken}, {keyHeader, s.guard.key},
			{"Accept", "text/html"},
		} {
			a := s.send(request, "", headers...)
			if a.status != 403 || strings.Contains(a.body, "private") || a.header.Get("Set-Cookie") != "" {
				t.Errorf("%s with %q: %v", request, headers, a)
			}
		}
	}
	for _, a := range []answer{
		s.send("GET /api/kernels?token="+testToken, ""),
		s.send("GET /api/kernels", "", "Authorization", "Bearer "+testToken),
	} {
		if a.body != "[]\n" {
			t.Error(a)
		}
	}
}

func TestTokenIsExchangedForACookieAndAKey(t *testing.T) {
	s := startSite(t)
	s.write("a.txt", "private")
	a := s.send("GET /notebooks/a%20b.ipynb?token="+testToken, "", "Accept", "text/html")
	setCookie := a.header.Get("Set-Cookie")
	contain(t, setCookie, "HttpOnly", "SameSite=Lax")
	contain(t, a.body, `data-next="/notebooks/a%20b.ipynb"`, s.guard.key)
	if a.header.Get("Referrer-Policy") != "no-referrer" || strings.Contains(setCookie+a.body, testToken) {
		t.Fatal(a)
	}
	cookie, _, _ := strings.Cut(setCookie, ";")
	for _, a := range []answer{
		s.send("GET /files/a.txt", "", "Cookie", cookie, keyHeader, s.guard.key),
		s.send("GET /files/a.txt?token="+testToken, ""),
	} {
		if a.body != "private" {
			t.Error(a)
		}
	}
	for next, want := range map[string]string{
		"/tree/a": "/tree/a", "//example.com": "/", `/\example.com`: "/", "/%09/example.com": "/",
		"https://example.com": "/", "javascript:f()": "/",
	} {
		contain(t, s.send("POST /login", "token="+testToken+"&next="+next).body, `data-next="`+want+`"`)
	}
	// Two tunnels may lead to servers that have the same port.
	contain(t, s.send("POST /login", "token="+testToken, "Host", "localhost:9").header.Get("Set-Cookie"), "gophernb-9=")
	s.expect(201, "POST /api/kernels?token="+testToken, "")
	if logged := s.stop(); logged == "" || strings.Contains(logged, testToken) {
		t.Errorf("the log is %q", logged)
	}
}

// Another user's port gets the cookie from a browser, and can then send it with any header.
func TestCookieAloneGetsNothing(t *testing.T) {
	s := startSite(t)
	s.write("a b.txt", "shown")
	s.write("secret.txt", "private")
	cookie, _, _ := strings.Cut(s.send("POST /login", "token="+testToken).header.Get("Set-Cookie"), ";")
	_, value, _ := strings.Cut(cookie, "=")
	ticket, kernel := s.expect(200, "GET /api/tickets/a%20b.txt", "").text(), s.startKernel()
	for request, want := range map[string]int{
		"GET /": 200, "GET /tree/": 200, "GET /notebooks/secret.txt": 200, "GET /login": 403, "POST /login": 403,
		"GET /?token=" + value:  403,
		"GET /files/secret.txt": 200, "GET /files/secret.txt?ticket=" + ticket: 200, "HEAD /files/secret.txt": 403,
		"GET /api/tickets/secret.txt":  403,
		"GET /api/contents/secret.txt": 403, "DELETE /api/contents/a%20b.txt?ticket=" + ticket: 403,
		"POST /api/kernels": 403, "GET /api/identity": 403,
		"GET /api/kernels/" + kernel + "/channels": 403, "GET /tree/../files/secret.txt": 307,
		"GET /tree/..%2Ffiles/secret.txt": 200,
	} {
		a := s.send(request, "", "Cookie", cookie, "Accept", "text/html", "Sec-Fetch-Site", "same-origin",
			keyHeader, value,
			"Connection", "Upgrade", "Upgrade", "websocket",
			"Sec-WebSocket-Version", "13", "Sec-WebSocket-Key", "AAAAAAAAAAAAAAAAAAAAAA==",
			"Sec-WebSocket-Protocol", protocolPage+", "+keyProtocol+", "+keyProtocol+value)
		all := fmt.Sprint(a)
		secrets := []string{"private", s.guard.key, s.guard.ticket("secret.txt"), s.Dir()}
		leaks := slices.ContainsFunc(secrets, func(secret string) bool { return strings.Contains(all, secret) })
		if a.status != want || leaks {
			t.Errorf("%s: %v", request, a)
		}
	}
	with := s.send("GET /files/a%20b.txt?ticket="+ticket, "", "Cookie", cookie)
	without := s.send("GET /files/a%20b.txt?ticket="+ticket, "")
	if with.body != "shown" || without.status != 403 {
		t.Errorf("a ticket gives %v with the cookie, and %v without", with, without)
	}
}

func TestHostAndOrigin(t *testing.T) {
	s := startSite(t, func(o *Options) { o.Hosts = []string{"Lab.example"} })
	for host, want := range map[string]int{
		"localhost:1": 200, "[::1]:1": 200, "lab.example": 200, "other.example": 403, "localhost.example:1": 403,
		"127.0.0.1.example": 403,
	} {
		s.expect(want, "GET /api/status", "", "Host", host)
	}
	for origin, want := range map[string]int{
		"http://localhost:1": 200, "http://localhost:2": 403, "null": 403, "http://other.example": 403,
	} {
		s.expect(want, "GET /api/status", "", "Host", "localhost:1", "Origin", origin)
	}
	s.expect(403, "GET /api/kernels/"+s.startKernel()+"/channels", "", "Origin", "http://other.example",
		"Connection", "Upgrade", "Upgrade", "websocket",
		"Sec-WebSocket-Version", "13", "Sec-WebSocket-Key", "AAAAAAAAAAAAAAAAAAAAAA==")
}

func TestLargeBodyIsRefusedUnread(t *testing.T) {
	s := startSite(t)
	for request, limit := range map[string]int{
		"PUT /api/contents/a.ipynb": maxUpload, "POST /api/sessions": maxBody, "POST /api/markdown": maxMessage,
		"POST /login": maxBody,
	} {
		conn, err := net.Dial("tcp", s.address.Host)
		must(t, err)
		defer conn.Close()
		fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: localhost\r\nAuthorization: token %s\r\nContent-Length: %d\r\n\r\n",
			request, testToken, limit+1)
		response, err := http.ReadResponse(bufio.NewReader(conn), nil)
		must(t, err)
		response.Body.Close()
		if response.StatusCode != http.StatusRequestEntityTooLarge {
			t.Errorf("%s: %s", request, response.Status)
		}
	}
}

func TestTLS(t *testing.T) {
	// The certificate of httptest is for example.com and loopback.
	donor := httptest.NewTLSServer(nil)
	defer donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	must(t, err)
	file := filepath.Join(t.TempDir(), "both.pem")
	must(t, os.WriteFile(file,
		append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}),
			pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))

	s := startSite(t, func(o *Options) { o.IP, o.CertFile, o.KeyFile = "127.0.0.1", file, file })
	roots := x509.NewCertPool()
	roots.AddCert(donor.Certificate())
	s.client.Transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}
	contain(t, s.send("POST /login", "token="+testToken).header.Get("Set-Cookie"), "Secure")
	s.expect(200, "GET /api/status", "", "Host", "example.com", "Origin", "https://example.com")
	s.expect(403, "GET /api/status", "", "Host", "example.com", "Origin", "http://example.com")
	s.expect(403, "GET /api/status", "", "Host", "other.example")
	if got := s.dial(s.startKernel(), "", protocolV1).run("6 * 7"); got != "42" {
		t.Errorf("over TLS the cell gave %q", got)
	}
}
