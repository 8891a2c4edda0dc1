package netstack

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net"
	"reflect"
	"strings"
	"time"
)

// Substitutes returns the functions that the process calls in place of those of net, net/rpc and net/http,
// by their full names. A method's receiver is its first parameter.
func (h *Host) Substitutes() map[string]any {
	background := context.Background()
	all := map[string]any{
		"net.Dial": func(network, address string) (net.Conn, error) {
			return h.dial(&net.Dialer{}, background, network, address)
		},
		"net.DialTimeout": func(network, address string, timeout time.Duration) (net.Conn, error) {
			return h.dial(&net.Dialer{Timeout: timeout}, background, network, address)
		},
		"(*net.Dialer).Dial": func(d *net.Dialer, network, address string) (net.Conn, error) {
			return h.dial(d, background, network, address)
		},
		"(*net.Dialer).DialContext": h.dial,
		"net.DialTCP": func(_ string, _, remote *net.TCPAddr) (*net.TCPConn, error) {
			c, err := h.dialTCP(background, remote.String(), time.Time{})
			return handleUnless[net.TCPConn](err, h, c), err
		},
		"net.DialUDP": func(_ string, local, remote *net.UDPAddr) (*net.UDPConn, error) {
			m, err := h.dialUDP(addressOrAny(local), remote.String())
			return handleUnless[net.UDPConn](err, h, m), err
		},
		"net.Listen":                 h.listen,
		"net.ListenPacket":           h.listenPacket,
		"(*net.ListenConfig).Listen": h.listenWithConfig,
		"net.ListenTCP": func(_ string, local *net.TCPAddr) (*net.TCPListener, error) {
			return h.listenTCP(addressOrAny(local))
		},
		"net.ListenUDP": func(_ string, local *net.UDPAddr) (*net.UDPConn, error) {
			m, err := h.listenUDP(addressOrAny(local))
			return handleUnless[net.UDPConn](err, h, m), err
		},
		"(*net.TCPConn).WriteTo":  func(from *net.TCPConn, to io.Writer) (int64, error) { return h.copy(to, from) },
		"(*net.TCPConn).ReadFrom": func(to *net.TCPConn, from io.Reader) (int64, error) { return h.copy(to, from) },
		"net.ResolveTCPAddr":      h.resolveTCP,
		"net.ResolveUDPAddr": func(network, address string) (*net.UDPAddr, error) {
			resolved, err := h.resolveTCP(network, address)
			return (*net.UDPAddr)(resolved), err
		},
		"net.LookupHost": func(name string) ([]string, error) {
			id, err := h.lookUp(name)
			if err != nil {
				return nil, err
			}
			return []string{ipOf(id).String()}, nil
		},
	}
	h.addMethods(all, reflect.TypeFor[*net.TCPListener](), reflect.TypeFor[*listener]())
	h.addMethods(all, reflect.TypeFor[*net.TCPConn](), reflect.TypeFor[*conn]())
	h.addMethods(all, reflect.TypeFor[*net.UDPConn](), reflect.TypeFor[*mailbox]())
	maps.Copy(all, h.rpcSubstitutes())
	maps.Copy(all, h.httpSubstitutes())
	return all
}

func (h *Host) dial(d *net.Dialer, ctx context.Context, network, address string) (c net.Conn, err error) {
	switch {
	case strings.HasPrefix(network, "tcp"):
		c, err = h.dialTCP(ctx, address, earlier(d.Deadline, h.within(d.Timeout)))
	case strings.HasPrefix(network, "udp"):
		c, err = h.dialUDP(":0", address)
	default:
		err = unknownNetwork("dial", network, "tcp and udp")
	}
	if err != nil {
		return nil, err
	}
	return c, nil
}

func (h *Host) listen(network, address string) (net.Listener, error) {
	if !strings.HasPrefix(network, "tcp") {
		return nil, unknownNetwork("listen", network, "tcp")
	}
	l, err := h.listenTCP(address)
	if err != nil {
		return nil, err
	}
	return l, nil
}

func (h *Host) listenWithConfig(_ *net.ListenConfig, _ context.Context, network, address string) (net.Listener, error) {
	return h.listen(network, address)
}

func (h *Host) listenPacket(network, address string) (net.PacketConn, error) {
	if !strings.HasPrefix(network, "udp") {
		return nil, unknownNetwork("listen", network, "udp")
	}
	m, err := h.listenUDP(address)
	if err != nil {
		return nil, err
	}
	return m, nil
}

func (h *Host) copy(to io.Writer, from io.Reader) (int64, error) {
	return io.Copy(unwrap(h, to), unwrap(h, from))
}

func unknownNetwork(op, network, known string) error {
	return &net.OpError{Op: op, Net: network, Err: fmt.Errorf("a simulated process can %s only with %s", op, known)}
}

func (h *Host) resolveTCP(_, address string) (*net.TCPAddr, error) {
	id, port, err := h.resolve(address)
	if err != nil {
		return nil, err
	}
	return &net.TCPAddr{IP: ipOf(id), Port: port}, nil
}

// addressOrAny returns an address as text. Nil stands for any free port.
func addressOrAny(address net.Addr) string {
	if reflect.ValueOf(address).IsNil() {
		return ":0"
	}
	return address.String()
}

// A handle is an empty value of one of package net's own types, which stands for a simulated socket.
// The process needs one where a signature or a type assertion names such a type.
type handle struct {
	empty, socket any
}

func newHandle[T any](h *Host, socket any) *T {
	empty := new(T)
	h.handles[reflect.ValueOf(empty).Pointer()] = handle{empty, socket}
	return empty
}

func handleUnless[T any](err error, h *Host, socket any) *T {
	if err != nil {
		return nil
	}
	return newHandle[T](h, socket)
}

// unwrap returns the socket that a value stands for, or else the value.
func unwrap[T any](h *Host, value T) T {
	if v := reflect.ValueOf(value); v.Kind() == reflect.Pointer {
		if socket, ok := h.handles[v.Pointer()].socket.(T); ok {
			return socket
		}
	}
	return value
}

// addMethods sends the calls of a handle's methods on to the methods of its socket that have the same names and types.
func (h *Host) addMethods(all map[string]any, handleType, socketType reflect.Type) {
	for method := range socketType.Methods() {
		original, ok := handleType.MethodByName(method.Name)
		if !ok {
			continue
		}
		forward := reflect.MakeFunc(original.Type, func(args []reflect.Value) []reflect.Value {
			known, ok := h.handles[args[0].Pointer()]
			if !ok {
				panic("a simulated process cannot use a socket that it has not opened itself")
			}
			return reflect.ValueOf(known.socket).MethodByName(method.Name).Call(args[1:])
		}).Interface()
		all[fmt.Sprintf("(%s).%s", handleType, method.Name)] = forward
		all["(*net.conn)."+method.Name] = forward // Connections inherit some methods from this type.
	}
}
