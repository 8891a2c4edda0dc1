package kernel

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"time"

	"github.com/gophernb/gophernb/dsl/worker"
)

// protocolVersion is the version of the Jupyter messaging protocol that the kernel speaks.
const protocolVersion = "5.3"

// TimeFormat is how Jupyter writes a time in UTC. Some of its parsers take no other number of digits.
const TimeFormat = "2006-01-02T15:04:05.000000Z"

// A Channel is one of the ways between a kernel and its clients.
type Channel string

// The channels that carry messages.
const (
	Shell   Channel = "shell"
	Control Channel = "control"
	Stdin   Channel = "stdin"
	IOPub   Channel = "iopub"
)

// A Message is a Jupyter message. Its parts stay JSON, which is what transports sign and send.
type Message struct {
	Channel  Channel         `json:"channel"`
	Header   json.RawMessage `json:"header"`
	Parent   json.RawMessage `json:"parent_header"`
	Metadata json.RawMessage `json:"metadata"`
	Content  json.RawMessage `json:"content"`
	// Shown is the text, the display or the value that Content holds, for a transport that keeps outputs.
	Shown *worker.Event `json:"-"`
}

type header struct {
	ID       string `json:"msg_id"`
	Type     string `json:"msg_type"`
	Session  string `json:"session"`
	Username string `json:"username"`
	Date     string `json:"date"`
	Version  string `json:"version"`
}

// An object is the content of a message that the kernel sends.
type object = map[string]any

var emptyObject = json.RawMessage("{}")

// message makes a message that answers the one with the header parent.
func (k *Kernel) message(channel Channel, kind string, parent json.RawMessage, content object) Message {
	date := time.Now().UTC().Format(TimeFormat)
	head := header{rand.Text(), kind, k.session, Name, date, protocolVersion}
	return Message{channel, marshal(head), parent, emptyObject, marshal(content), nil}
}

// marshal leaves < and > as they are: escaped, they would make a figure half as large again.
func marshal(v any) json.RawMessage {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		panic(err) // the kernel sends only strings, numbers and collections of them
	}
	return bytes.TrimSuffix(b.Bytes(), []byte("\n"))
}

// A request is a message from a client, on its way to an answer.
type request struct {
	Message
	kind string
	send func(Message) // to the client

	previous <-chan struct{} // closed when the shell request before this one has been answered
	answered chan struct{}
}

// with decodes the content of r over the defaults in params and passes it to handle.
func with[P any](r *request, params P, handle func(P) object) object {
	if err := json.Unmarshal(r.Content, &params); err != nil {
		return refusal("the content of " + r.kind + " is malformed: " + err.Error())
	}
	return handle(params)
}

// refusal is the reply to a request that makes no sense.
func refusal(why string) object {
	return object{"status": "error", "ename": "ProtocolError", "evalue": why, "traceback": []string{why}}
}
