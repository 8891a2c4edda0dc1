package server

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/gophernb/gophernb/kernel"
)

// protocolV1 names the binary protocol. A client that does not ask for it gets the legacy one, which is JSON.
// In both, a message may have buffers. Only comms use them, so they are skipped.
const protocolV1 = "v1.kernel.websocket.jupyter.org"

// encodeLegacy adds the number of the message, by which a page tells what it has saved. See [heardMark].
func encodeLegacy(e entry) []byte {
	const format = `{"channel":%q,"msg_id":%q,"msg_type":%q,"number":%d,` +
		`"header":%s,"parent_header":%s,"metadata":%s,"content":%s,"buffers":[]}`
	return fmt.Appendf(make([]byte, 0, e.size()+100), format,
		e.Channel, e.ID, e.Type, e.number, e.Header, e.Parent, e.Metadata, e.Content)
}

// encodeV1 writes the number of offsets, the offsets of the parts and of the end, and the parts.
// Numbers are 64 bits, little-endian.
func encodeV1(m kernel.Message) []byte {
	parts := [...][]byte{[]byte(m.Channel), m.Header, m.Parent, m.Metadata, m.Content}
	const offsets = len(parts) + 1
	data := make([]byte, 8*(1+offsets), 128+len(m.Header)+len(m.Parent)+len(m.Content))
	binary.LittleEndian.PutUint64(data, uint64(offsets))
	for i, part := range parts {
		binary.LittleEndian.PutUint64(data[8*(1+i):], uint64(len(data)))
		data = append(data, part...)
	}
	binary.LittleEndian.PutUint64(data[8*offsets:], uint64(len(data)))
	return data
}

var errOffsets = errors.New("the offsets of a binary message do not fit it")

func decode(data []byte, isBinary bool, protocol string) (m kernel.Message, err error) {
	switch {
	case isBinary && protocol == protocolV1:
		m, err = decodeV1(data)
	case isBinary:
		m, err = decodeLegacyBinary(data)
	default:
		err = json.Unmarshal(data, &m)
	}
	if m.Channel == "" {
		m.Channel = kernel.Shell // as Jupyter has it
	}
	switch {
	case err != nil:
	case m.Channel != kernel.Shell && m.Channel != kernel.Control && m.Channel != kernel.Stdin:
		err = fmt.Errorf("a client cannot send on the channel %.20q", m.Channel)
	case !utf8.Valid(m.Header): // It goes to all clients as a parent, and a browser would hang up.
		err = errors.New("the header is not UTF-8")
	}
	return m, err
}

func decodeV1(data []byte) (kernel.Message, error) {
	var parts [5][]byte
	number := func(i int) uint64 { return binary.LittleEndian.Uint64(data[8*i:]) }
	if len(data) < 8*(len(parts)+2) || number(0) <= uint64(len(parts)) {
		return kernel.Message{}, errOffsets
	}
	for i := range parts {
		start, end := number(1+i), number(2+i)
		if start > end || end > uint64(len(data)) {
			return kernel.Message{}, errOffsets
		}
		parts[i] = data[start:end]
	}
	return kernel.Message{
		Channel: kernel.Channel(parts[0]), Header: parts[1], Parent: parts[2], Metadata: parts[3], Content: parts[4],
	}, nil
}

// decodeLegacyBinary reads a message with buffers: the number of parts and their offsets, in 32 bits, big-endian.
// The first part is JSON.
func decodeLegacyBinary(data []byte) (m kernel.Message, err error) {
	if len(data) < 12 {
		return m, errOffsets
	}
	number := func(i int) uint64 { return uint64(binary.BigEndian.Uint32(data[4*i:])) }
	start, end := number(1), uint64(len(data))
	if number(0) > 1 {
		end = number(2)
	}
	if start > end || end > uint64(len(data)) {
		return m, errOffsets
	}
	err = json.Unmarshal(data[start:end], &m)
	return m, err
}
