//go:build e2e

package e2e

import (
	"bufio"
	"bytes"
	"io"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// A served is a running "gophernb serve" with a folder of its own.
type served struct {
	t               testing.TB
	dir, url, token string
	// stop sends SIGTERM, waits, and returns all that the server has printed but its address.
	stop func() string
}

func startServe(t testing.TB) *served { return startServeAt(t, t.TempDir(), "0") }

func startServeAt(t testing.TB, dir, port string) *served {
	t.Helper()
	s := &served{t: t, dir: dir}
	cmd := exec.Command(binary, "serve", s.dir, "--port", port, "--no-browser")
	var logged bytes.Buffer
	cmd.Stderr = &logged
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewScanner(stdout)
	s.stop = sync.OnceValue(func() (printed string) {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		for lines.Scan() {
			printed += lines.Text()
		}
		if err := cmd.Wait(); err != nil {
			t.Errorf("the server ended with %v:\n%s", err, &logged)
		}
		return printed + logged.String()
	})
	t.Cleanup(func() { s.stop() })
	for lines.Scan() {
		if address := strings.TrimSpace(lines.Text()); strings.HasPrefix(address, "http") {
			s.url, s.token, _ = strings.Cut(address, "?token=")
			return s
		}
	}
	t.Fatal("the server printed no address")
	return nil
}

func (s *served) write(name, content string) {
	s.t.Helper()
	if err := os.WriteFile(filepath.Join(s.dir, name), []byte(content), 0o644); err != nil {
		s.t.Fatal(err)
	}
}

func (s *served) read(name string) string { return readText(s.t, filepath.Join(s.dir, name)) }

// A cable carries connections on loopback to a server, and can be pulled.
type cable struct {
	url string

	mu     sync.Mutex
	pulled bool
	conns  []net.Conn
}

func (s *served) cable() *cable {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { listener.Close() })
	c := &cable{url: "http://" + listener.Addr().String() + "/"}
	target, _ := url.Parse(s.url)
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			far, err := net.Dial("tcp", target.Host)
			if err != nil {
				near.Close()
				continue
			}
			c.mu.Lock()
			c.conns = append(c.conns, near, far)
			pulled := c.pulled
			c.mu.Unlock()
			for to, from := range map[net.Conn]net.Conn{near: far, far: near} {
				go func() {
					defer to.Close()
					if !pulled {
						_, _ = io.Copy(to, from)
					}
				}()
			}
		}
	}()
	return c
}

func (c *cable) pull(pulled bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pulled = pulled
	for _, conn := range c.conns {
		conn.Close()
	}
}

func TestServeAsJupyterLabsGateway(t *testing.T) {
	s := startServe(t)
	path := filepath.Join(t.TempDir(), "ring-election.ipynb")
	writeFile(t, path, readText(t, lecture))
	address := startJupyterLab(t, filepath.Dir(path), filepath.Base(path),
		"--gateway-url="+strings.TrimSuffix(s.url, "/"), "--GatewayClient.auth_token="+s.token)
	b := startBrowser(t)
	openInLab(b, address)
	labCommand(b, "notebook:clear-all-cell-outputs")
	labCommand(b, "notebook:run-all-cells")
	scrollThroughLab(b)
	// Charts come alive only if ECharts has come through the gateway.
	awaitFigures(b, expectedFigures(t, lecture))
	labCommand(b, "docmanager:save")
	b.waitFor(`!` + panel + `.context.model.dirty`)
	if got, want := results(readNotebook(t, path)), results(readNotebook(t, lecture)); !slices.Equal(got, want) {
		t.Errorf("through the gateway the %d outputs are not the %d stored ones", len(got), len(want))
	}
	id := evaluate[string](b, panel+`.sessionContext.session.kernel.id`)
	b.open(s.url + "api/kernels?token=" + s.token)
	b.see("body", id)
}

func TestServeForJupyterLabServices(t *testing.T) {
	s, modules := startServe(t), t.TempDir()
	mustRun(t, "npm", "install", "--prefix", modules,
		"--prefer-offline", "--ignore-scripts", "--no-audit", "--no-fund", "@jupyterlab/services@7.6.7")
	cmd := exec.CommandContext(t.Context(), "node", "testdata/services.cjs", s.url, s.token)
	cmd.Env = append(os.Environ(), "NODE_PATH="+filepath.Join(modules, "node_modules"))
	if out, err := cmd.CombinedOutput(); err != nil || !bytes.Contains(out, []byte("all is well")) {
		t.Fatalf("%v\n%s", err, out)
	}
}
