package server

import (
	"net/http"
	"testing"
)

func TestOnlyTheUsersOwnServerProvesAndUnseals(t *testing.T) {
	t.Setenv("GOPHERNB_CACHE", t.TempDir())
	first, next := startSite(t), startSite(t)
	t.Setenv("GOPHERNB_CACHE", t.TempDir())
	stranger, sealer := startSite(t), first.guard.identity.sealer
	for s, isOwn := range map[*site]bool{first: true, next: true, stranger: false} {
		proof, _ := sealer.Open(nil, nil, []byte(s.send("GET /proof?challenge=c", "").body), nil)
		if got := string(proof) == s.address.Host+" c "+s.guard.identity.run; got != isOwn {
			t.Errorf("a server proves %q, and is the user's: %v", proof, isOwn)
		}
		a := s.send("POST /api/markdown", string(sealer.Seal(nil, nil, []byte(`["*a*"]`), nil)),
			"Cookie", "gophernb-"+s.address.Port()+"="+s.guard.cookie, keyHeader, s.guard.key, sealedHeader, "1")
		if (a.status == http.StatusOK) != isOwn {
			t.Errorf("a sealed request gives %v, and the server is the user's: %v", a, isOwn)
		}
	}
}
