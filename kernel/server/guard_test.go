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
	if _, err := Listen(Options{IP: "0.0.0.0", Dir: filepath.Join(t.TempDir(), "missing")}); err == nil || !strings.Contains(err.Error(), "--cert") {
		t.Errorf("all addresses without TLS gave %v", err)
	}
}

func TestEveryRouteNeedsTheToken(t *testing.T) {
	s := startSite(t)
	s.write("a.txt", "private")
	for _, request := range []string{
		"GET /", "GET /tree/", "GET /notebooks/tour.ipynb", "GET /files/a.txt", "GET /api", "GET /api/status", "GET /api/kernelspecs",
		"GET /kernelspecs/gophernb/logo-svg.svg", "POST /api/kernels", "GET /api/kernels/x/channels", "POST /api/sessions", "GET /api/course",
		"GET /api/contents/a.txt", "DELETE /api/contents/a.txt", "POST /api/markdown", "GET /api/kernels?token=", "GET /?token=wrong",
		"GET /files/..%2Fstatic/a.txt", "GET /static/..%2Ffiles%2Fa.txt", "POST /login",
	} {
		for _, headers := range [][]string{nil, {"Authorization", "token "}, {"Authorization", "token " + testToken[1:]}, {"Cookie", s.guard.cookieName + "=" + testToken}} {
			if a := s.send(request, "", headers...); a.status != 403 || strings.Contains(a.body, "private") || a.header.Get("Set-Cookie") != "" {
				t.Errorf("%s with %q: %v", request, headers, a)
			}
		}
	}
	for _, a := range []answer{s.send("GET /api/kernels?token="+testToken, ""), s.send("GET /api/kernels", "", "Authorization", "Bearer "+testToken)} {
		if a.body != "[]\n" {
			t.Error(a)
		}
	}
}

func TestTokenIsExchangedForACookie(t *testing.T) {
	s := startSite(t)
	a := s.send("GET /notebooks/a%20b.ipynb?token="+testToken, "")
	setCookie := a.header.Get("Set-Cookie")
	contain(t, setCookie, "HttpOnly", "SameSite=Lax")
	if a.status != 303 || a.header.Get("Location") != "/notebooks/a%20b.ipynb" || strings.Contains(setCookie+a.body, testToken) {
		t.Fatal(a)
	}
	cookie, _, _ := strings.Cut(setCookie, ";")
	for _, test := range []struct {
		request, site, destination string
		want                       int
	}{
		{"POST /api/sessions", "same-origin", "empty", 400},
		{"GET /api/kernels", "same-origin", "image", 403},
		{"GET /api/kernels", "same-site", "empty", 403},
		{"GET /api/kernels", "cross-site", "document", 403},
		{"GET /files/a.png", "same-site", "image", 403},
		{"GET /files/a.png", "same-origin", "image", 404},
		{"GET /", "cross-site", "iframe", 403},
		{"GET /", "cross-site", "document", 200},
	} {
		if a := s.send(test.request, "", "Cookie", cookie, "Sec-Fetch-Site", test.site, "Sec-Fetch-Dest", test.destination); a.status != test.want {
			t.Errorf("%+v: status %d", test, a.status)
		}
	}
	for next, want := range map[string]string{"/tree/a": "/tree/a", "//example.com": "/", `/\example.com`: "/", "/%09/example.com": "/", "https://example.com": "/"} {
		if got := s.send("POST /login", "token="+testToken+"&next="+next).header.Get("Location"); got != want {
			t.Errorf("signing in for %s leads to %q", next, got)
		}
	}
	s.expect(201, "POST /api/kernels?token="+testToken, "")
	if logged := s.stop(); logged == "" || strings.Contains(logged, testToken) {
		t.Errorf("the log is %q", logged)
	}
}

func TestHostAndOrigin(t *testing.T) {
	s := startSite(t, func(o *Options) { o.Hosts = []string{"Lab.example"} })
	for host, want := range map[string]int{"localhost:1": 200, "[::1]:1": 200, "lab.example": 200, "other.example": 403, "localhost.example:1": 403, "127.0.0.1.example": 403} {
		s.expect(want, "GET /api/status", "", "Host", host)
	}
	for origin, want := range map[string]int{"http://localhost:1": 200, "http://localhost:2": 403, "null": 403, "http://other.example": 403} {
		s.expect(want, "GET /api/status", "", "Host", "localhost:1", "Origin", origin)
	}
	s.expect(403, "GET /api/kernels/"+s.startKernel()+"/channels", "", "Origin", "http://other.example",
		"Connection", "Upgrade", "Upgrade", "websocket", "Sec-WebSocket-Version", "13", "Sec-WebSocket-Key", "AAAAAAAAAAAAAAAAAAAAAA==")
}

func TestLargeBodyIsRefusedUnread(t *testing.T) {
	s := startSite(t)
	for request, limit := range map[string]int{"PUT /api/contents/a.ipynb": maxUpload, "POST /api/sessions": maxBody, "POST /api/markdown": maxMessage, "POST /login": maxBody} {
		conn, err := net.Dial("tcp", s.address.Host)
		must(t, err)
		defer conn.Close()
		fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: localhost\r\nAuthorization: token %s\r\nContent-Length: %d\r\n\r\n", request, testToken, limit+1)
		response, err := http.ReadResponse(bufio.NewReader(conn), nil)
		must(t, err)
		if response.Body.Close(); response.StatusCode != http.StatusRequestEntityTooLarge {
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
	must(t, os.WriteFile(file, append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))

	s := startSite(t, func(o *Options) { o.IP, o.CertFile, o.KeyFile = "127.0.0.1", file, file })
	roots := x509.NewCertPool()
	roots.AddCert(donor.Certificate())
	s.client.Transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}
	contain(t, s.send("GET /?token="+testToken, "").header.Get("Set-Cookie"), "Secure")
	s.expect(200, "GET /api/status", "", "Host", "example.com", "Origin", "https://example.com")
	s.expect(403, "GET /api/status", "", "Host", "example.com", "Origin", "http://example.com")
	s.expect(403, "GET /api/status", "", "Host", "other.example")
	if got := s.dial(s.startKernel(), "", protocolV1).run("6 * 7"); got != "42" {
		t.Errorf("over TLS the cell gave %q", got)
	}
}
