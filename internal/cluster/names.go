package cluster

import (
	"context"
	"encoding/binary"
	"io"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/net/dns/dnsmessage"
)

// ownLoopback is this node's address, if it shares the machine with other nodes.
var ownLoopback atomic.Pointer[netip.Addr]

// Bind returns the address to listen on when a program asks for the given one.
// For example, node 3 of a run on loopback gets "127.0.0.3:7000" for ":7000", so that all nodes can use that port.
func Bind(address string) string {
	host, port, err := net.SplitHostPort(address)
	own := ownLoopback.Load()
	if own == nil || err != nil || host != "" && !net.ParseIP(host).IsUnspecified() {
		return address
	}
	return net.JoinHostPort(own.String(), port)
}

// HeadStart is how long the names of other nodes take to resolve at first. It lets servers listen before their
// clients dial, as the delay of a simulated network does.
const HeadStart = 250 * time.Millisecond

// UseNames makes n1, n2 and so on the names of the hosts, for all code in this process.
func (a Assignment) UseNames() {
	if own := a.Hosts[a.ID-1]; own.IsLoopback() {
		ownLoopback.Store(&own)
	}
	server := nameServer{Assignment: a, opening: time.Now().Add(HeadStart)}
	net.DefaultResolver.PreferGo = true
	net.DefaultResolver.Dial = func(context.Context, string, string) (net.Conn, error) {
		ours, theirs := net.Pipe()
		go server.serve(ours)
		return theirs, nil
	}
}

// A nameServer answers the DNS queries of its own process.
type nameServer struct {
	Assignment
	opening time.Time
}

// serve answers one query. On a stream, each message follows its length.
func (s nameServer) serve(conn net.Conn) {
	defer conn.Close()
	var length uint16
	if binary.Read(conn, binary.BigEndian, &length) != nil {
		return
	}
	query := make([]byte, length)
	_, err := io.ReadFull(conn, query)
	var message dnsmessage.Message
	if err != nil || message.Unpack(query) != nil || len(message.Questions) != 1 {
		return
	}
	s.answer(&message)
	if answer, err := message.Pack(); err == nil {
		_, _ = conn.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(answer))), answer...))
	}
}

// answer turns a query into its response.
func (s nameServer) answer(message *dnsmessage.Message) {
	question := message.Questions[0]
	message.Response, message.Authoritative, message.Additionals = true, true, nil
	addresses := s.lookUp(question.Name.String())
	if addresses == nil {
		message.RCode = dnsmessage.RCodeNameError
	}
	for _, address := range addresses {
		record := dnsmessage.Resource{Header: dnsmessage.ResourceHeader{Name: question.Name, Class: question.Class}}
		switch address := address.Unmap(); {
		case address.Is4() && question.Type == dnsmessage.TypeA:
			record.Body = &dnsmessage.AResource{A: address.As4()}
		case address.Is6() && question.Type == dnsmessage.TypeAAAA:
			record.Body = &dnsmessage.AAAAResource{AAAA: address.As16()}
		default:
			continue
		}
		message.Answers = append(message.Answers, record)
	}
}

// lookUp goes by the first label of a name, because the resolver may have added a search domain.
func (s nameServer) lookUp(name string) []netip.Addr {
	label, _, _ := strings.Cut(name, ".")
	number, isHost := strings.CutPrefix(label, "n")
	id, err := strconv.Atoi(number)
	if !isHost || err != nil {
		addresses, _ := new(net.Resolver).LookupNetIP(context.Background(), "ip", name)
		return addresses
	}
	if id < 1 || id > len(s.Hosts) {
		return nil
	}
	if id != s.ID {
		time.Sleep(time.Until(s.opening))
	}
	return s.Hosts[id-1 : id]
}
