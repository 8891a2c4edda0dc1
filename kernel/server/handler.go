package server

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/gophernb/gophernb/kernel"
	"github.com/gophernb/gophernb/kernel/notebook"
)

// The sizes in bytes past which a request's body, or a websocket message, is refused.
const (
	maxBody    = 1 << 20
	maxMessage = 32 << 20 // also for Markdown
	maxUpload  = notebook.MaxSize
)

// An object is a JSON object.
type object = map[string]any

// lenient lets through what encoding/json does, such as half a surrogate pair from a browser, or a file's name that is
// not UTF-8.
var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true),
	json.MatchCaseInsensitiveNames(true))

// A handler answers a request, or returns why not. The client gets the error's text.
type handler func(http.ResponseWriter, *http.Request) error

func (handle handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	err := handle(w, r)
	if err == nil {
		return
	}
	status := http.StatusInternalServerError
	if refused, ok := errors.AsType[refusal](err); ok {
		status = refused.status
	} else if errors.Is(err, fs.ErrPermission) {
		status = http.StatusForbidden
	}
	_ = respond(w, status, object{"message": err.Error(), "reason": nil})
}

// A refusal is an error with its HTTP status.
type refusal struct {
	status int
	error
}

func refuse(status int, format string, args ...any) error {
	return refusal{status, fmt.Errorf(format, args...)}
}

func respond(w http.ResponseWriter, status int, value any) error {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	out := bufio.NewWriterSize(w, 64<<10)
	// It fails only if the client has left.
	_ = json.MarshalEncode(jsontext.NewEncoder(out, lenient), value, json.Deterministic(true))
	_ = out.Flush()
	return nil
}

// marshal is for values that the server has made, which are all valid.
func marshal(value any) []byte {
	data, _ := json.Marshal(value, lenient)
	return data
}

func noContent(w http.ResponseWriter) error {
	w.WriteHeader(http.StatusNoContent)
	return nil
}

// readBody returns a body of at most limit bytes. One that announces more is not read.
func readBody(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error) {
	if r.ContentLength <= limit {
		body, err := notebook.ReadAll(http.MaxBytesReader(w, r.Body, limit), r.ContentLength)
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); !tooLarge {
			return body, err
		}
	}
	w.Header().Set("Connection", "close")
	return nil, refuse(http.StatusRequestEntityTooLarge, "the request is larger than the limit of %d MiB", limit>>20)
}

// readJSON decodes the body over the defaults in value. The body may be empty.
func readJSON(w http.ResponseWriter, r *http.Request, limit int64, value any) error {
	body, err := readBody(w, r, limit)
	if err != nil || len(bytes.TrimSpace(body)) == 0 {
		return err
	}
	if !utf8.Valid(body) {
		return refuse(http.StatusBadRequest, "the request is not UTF-8 text")
	}
	if err := json.Unmarshal(body, value, lenient); err != nil {
		return refuse(http.StatusBadRequest, "the request is not the JSON that was expected: %w", err)
	}
	return nil
}

func stamp(t time.Time) string { return t.UTC().Format(kernel.TimeFormat) }

// newID returns a random id in the shape of a UUID, which Jupyter's routes insist on.
func newID() string {
	var b [16]byte
	rand.Read(b[:])
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}
