package zmq

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net"
	"os"
	"strconv"

	"github.com/gophernb/gophernb/kernel"
)

// A connection is the content of a connection file.
type connection struct {
	Transport   string `json:"transport"`
	IP          string `json:"ip"`
	ShellPort   int    `json:"shell_port"`
	ControlPort int    `json:"control_port"`
	StdinPort   int    `json:"stdin_port"`
	IOPubPort   int    `json:"iopub_port"`
	HBPort      int    `json:"hb_port"`
	Key         string `json:"key"`
	Scheme      string `json:"signature_scheme"`
	CurveKey    string `json:"curve_secretkey"`
}

func readConnection(file string) (connection, error) {
	c := connection{Transport: "tcp", Scheme: "hmac-sha256"}
	data, err := os.ReadFile(file)
	if err != nil {
		return c, err
	}
	if err := json.Unmarshal(data, &c); err != nil {
		return c, fmt.Errorf("%s is not a connection file: %w", file, err)
	}
	if c.Transport != "tcp" && c.Transport != "ipc" {
		return c, fmt.Errorf("%s: the transport is %q, not tcp or ipc", file, c.Transport)
	}
	if c.CurveKey != "" {
		return c, fmt.Errorf("%s asks for CurveZMQ encryption, which this kernel lacks", file)
	}
	for channel, port := range c.ports() {
		if port <= 0 {
			return c, fmt.Errorf("%s has no port for the %s socket", file, channel)
		}
	}
	if c.IP == "" {
		c.IP = "127.0.0.1"
	}
	return c, nil
}

func (c connection) ports() map[kernel.Channel]int {
	return map[kernel.Channel]int{
		kernel.Shell: c.ShellPort, kernel.Control: c.ControlPort, kernel.Stdin: c.StdinPort,
		kernel.IOPub: c.IOPubPort, heartbeat: c.HBPort,
	}
}

func (c connection) listen(port int) (net.Listener, error) {
	if c.Transport == "tcp" {
		if c.IP == "*" {
			c.IP = ""
		}
		return net.Listen("tcp", net.JoinHostPort(c.IP, strconv.Itoa(port)))
	}
	// A kernel that was killed has left its socket behind.
	path := fmt.Sprintf("%s-%d", c.IP, port)
	if info, err := os.Lstat(path); err == nil && info.Mode().Type() == fs.ModeSocket {
		_ = os.Remove(path) // if this fails, so does Listen
	}
	return net.Listen("unix", path)
}
