package replace

import (
	"cmp"
	"context"
	"net"
	"net/http"

	"github.com/gophernb/gophernb/dsl/rt"
	"github.com/gophernb/gophernb/internal/cluster"
)

// A server must give up its port when its cell is stopped.
// Under "gophernb launch" it must also keep to the address of its own node.
func addListening(all map[string]any) {
	all["net.Listen"] = listen
	all["(*net/http.Server).ListenAndServe"] = listenAndServe
	all["net/http.ListenAndServe"] = func(address string, handler http.Handler) error {
		return listenAndServe(&http.Server{Addr: address, Handler: handler})
	}
	all["net.ListenPacket"] = func(network, address string) (net.PacketConn, error) {
		return net.ListenPacket(network, cluster.Bind(address))
	}
	all["net.ListenTCP"] = listenAt(net.ResolveTCPAddr, net.ListenTCP)
	all["net.ListenUDP"] = listenAt(net.ResolveUDPAddr, net.ListenUDP)
}

func listen(network, address string) (net.Listener, error) {
	l, err := net.Listen(network, cluster.Bind(address))
	if err == nil {
		context.AfterFunc(rt.Current().Group().Context(), func() { _ = l.Close() })
	}
	return l, err
}

func listenAndServe(server *http.Server) error {
	defer context.AfterFunc(rt.Current().Group().Context(), func() { _ = server.Close() })()
	l, err := listen("tcp", cmp.Or(server.Addr, ":http"))
	if err != nil {
		return err
	}
	return server.Serve(l)
}

func listenAt[Address net.Addr, Listener any](
	resolve func(network, address string) (Address, error),
	listen func(network string, address Address) (Listener, error),
) func(string, Address) (Listener, error) {
	return func(network string, address Address) (Listener, error) {
		if own := cluster.Bind(address.String()); own != address.String() {
			address, _ = resolve(network, own)
		}
		return listen(network, address)
	}
}
