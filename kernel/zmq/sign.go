package zmq

import (
	"crypto/hmac"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"slices"
	"sync"

	"github.com/gophernb/gophernb/kernel"
)

// delimiter ends the frames that route a message. The signature and the message's four parts follow it.
const delimiter = "<IDS|MSG>"

// remembered is the least number of recent signatures that cannot be replayed.
const remembered = 1 << 15

// A signer turns messages into signed frames and back. With no key, signatures are empty and not checked.
type signer struct {
	hash func() hash.Hash
	key  []byte

	mu            sync.Mutex
	seen, earlier map[string]bool
}

func newSigner(scheme, key string) (*signer, error) {
	h := map[string]func() hash.Hash{
		"hmac-sha256": sha256.New, "hmac-sha384": sha512.New384, "hmac-sha512": sha512.New,
	}[scheme]
	if h == nil && key != "" {
		return nil, fmt.Errorf("the signature scheme is %q, not hmac-sha256, hmac-sha384 or hmac-sha512", scheme)
	}
	return &signer{hash: h, key: []byte(key), seen: map[string]bool{}}, nil
}

func (s *signer) sign(parts [][]byte) []byte {
	if len(s.key) == 0 {
		return nil
	}
	mac := hmac.New(s.hash, s.key)
	for _, part := range parts {
		mac.Write(part)
	}
	return hex.AppendEncode(nil, mac.Sum(nil))
}

func (s *signer) encode(route [][]byte, m kernel.Message) [][]byte {
	parts := [][]byte{m.Header, m.Parent, m.Metadata, m.Content}
	return slices.Concat(route, [][]byte{[]byte(delimiter), s.sign(parts)}, parts)
}

func (s *signer) decode(frames [][]byte) (route [][]byte, m kernel.Message, err error) {
	i := slices.IndexFunc(frames, func(f []byte) bool { return string(f) == delimiter })
	if i < 0 || len(frames) < i+6 {
		return nil, m, errors.New("frames are missing")
	}
	signature, parts := frames[i+1], frames[i+2:i+6]
	if len(s.key) > 0 {
		if !hmac.Equal(signature, s.sign(parts)) {
			return nil, m, errors.New("bad signature")
		}
		if s.replayed(string(signature)) {
			return nil, m, errors.New("it has been received before")
		}
	}
	return frames[:i], kernel.Message{Header: parts[0], Parent: parts[1], Metadata: parts[2], Content: parts[3]}, nil
}

func (s *signer) replayed(signature string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.seen[signature] || s.earlier[signature] {
		return true
	}
	if len(s.seen) == remembered {
		s.seen, s.earlier = map[string]bool{}, s.seen
	}
	s.seen[signature] = true
	return false
}
