package server

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"

	"github.com/gophernb/gophernb/dsl/toolchain"
)

// An identity is how a page tells this server from one that has taken over its port.
//
// A page that has signed in gets the secret, holds it only in memory, and never sends it. It asks for a proof before
// each request, and seals what it sends, in case the port changes hands between the two. It seals its drafts too,
// since a page that another server puts at this address can read the browser's storage. See page/trust.js.
type identity struct {
	// The secret is the user's and outlasts the server, so that the next one can give the drafts back.
	secret []byte
	sealer cipher.AEAD
	// A proof names the listener, or one from the user's server on another port could be passed on.
	listener string
	run      string // differs for each server
}

const sealedHeader = "X-Gophernb-Sealed"

func newIdentity(listener string) *identity {
	secret := sha256.Sum256(userSecret())
	block, _ := aes.NewCipher(secret[:]) // It fails only for a key of another size.
	sealer, _ := cipher.NewGCMWithRandomNonce(block)
	return &identity{secret[:], sealer, listener, rand.Text()}
}

// userSecret returns the secret in the cache. Where there can be none, it makes one for this server alone.
func userSecret() []byte {
	secret := []byte(rand.Text())
	if dir, err := toolchain.CacheDir("serve"); err == nil {
		path := filepath.Join(dir, "secret")
		_ = toolchain.Cached(path, func(_, result string) error { return os.WriteFile(result, secret, 0o600) })
		if kept, _ := os.ReadFile(path); len(kept) >= len(secret) {
			return kept
		}
	}
	return secret
}

func (id *identity) tell(w http.ResponseWriter, _ *http.Request) error {
	return respond(w, http.StatusOK, object{"secret": id.secret, "listener": id.listener})
}

// prove answers anyone.
func (id *identity) prove(w http.ResponseWriter, r *http.Request) error {
	w.Header().Set("Content-Type", "application/octet-stream")
	proof := fmt.Appendf(nil, "%s %s %s", id.listener, r.URL.Query().Get("challenge"), id.run)
	_, _ = w.Write(id.sealer.Seal(nil, nil, proof, nil)) // It fails only if the client has left.
	return nil
}

// unseal gives a request its plain body.
func (id *identity) unseal(w http.ResponseWriter, r *http.Request) error {
	if r.Header.Get(sealedHeader) == "" {
		return nil
	}
	body, err := readBody(w, r, maxUpload+int64(id.sealer.Overhead()))
	if err != nil {
		return err
	}
	body, err = id.sealer.Open(body[:0], nil, body, nil)
	if err != nil {
		return refuse(http.StatusBadRequest, "the request was sealed for another server")
	}
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return nil
}
