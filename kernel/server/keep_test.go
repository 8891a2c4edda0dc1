package server

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gophernb/gophernb/kernel"
	"github.com/gophernb/gophernb/kernel/notebook"
)

// runCell asks for a run as the page does.
func (p peer) runCell(cell string, index int, code string) (id string) {
	p.t.Helper()
	id = newID()
	place := object{"id": cell, "index": index}
	must(p.t, p.WriteJSON(kernel.Message{
		Header:  marshal(object{"msg_id": id, "msg_type": "execute_request", "gophernb_cell": place}),
		Content: marshal(object{"code": code, "allow_stdin": true}),
	}))
	return id
}

func (s *site) openPage(path string) (id string, page peer) {
	id = s.expect(201, "POST /api/sessions", fmt.Sprintf(`{"path": %q}`, path)).text("kernel", "id")
	return id, s.dial(id, "", protocolPage)
}

func codeNotebook(minor int, cells ...object) string {
	for _, c := range cells {
		c["cell_type"] = notebook.Code
	}
	return string(marshal(object{"nbformat": 4, "nbformat_minor": minor, "cells": cells}))
}

func (s *site) storedOutputs(name string) (texts []string) {
	nb, err := notebook.Read(filepath.Join(s.Dir(), name))
	must(s.t, err)
	for _, c := range nb.Cells {
		text := ""
		for _, o := range c.Outputs {
			text += o.Text + o.Data["text/plain"]
		}
		texts = append(texts, text)
	}
	return texts
}

func TestOutputsReachTheFileAfterThePageHasGone(t *testing.T) {
	s := startSite(t)
	const asks = `var n int; fmt.Print("10%\r99%\n"); fmt.Scan(&n)`
	s.write("a/a.ipynb", codeNotebook(5,
		object{"id": "x", "source": asks}, object{"id": "y", "source": "n * 2 // edited since"},
		object{"id": "z", "source": `panic("oh")`}, object{"id": "w", "source": "1"}))
	_, first := s.openPage("a/a.ipynb")
	first.runCell("x", 0, asks)
	first.runCell("y", 1, "n * 2")
	first.runCell("z", 2, `panic("oh")`)
	first.runCell("w", 3, "1")
	first.until(func(h heard) bool { return h.Type == "input_request" })
	first.Close()
	s.expect(200, "PATCH /api/contents/a", `{"path": "b"}`)

	_, second := s.openPage("b/a.ipynb")
	_, summary, err := second.ReadMessage()
	must(t, err)
	contain(t, string(summary), `"state":"running"`, `"wantsInput":true`, `"text":"99%\n"`, `"state":"queued"`)
	second.send(kernel.Stdin, "input_reply", object{"value": "21"})
	second.until(func(h heard) bool { return h.Type == "execute_reply" })
	second.Close()

	for deadline := time.Now().Add(time.Minute); !strings.Contains(s.storedOutputs("b/a.ipynb")[2], "oh"); {
		if time.Now().After(deadline) {
			t.Fatalf("the file is:\n%s", s.read("b/a.ipynb"))
		}
		time.Sleep(50 * time.Millisecond)
	}
	if got := s.storedOutputs("b/a.ipynb"); got[0] != "99%\n21\n" || got[1] != "42" || got[3] != "" {
		t.Errorf("the outputs are %q", got)
	}
	contain(t, s.read("b/a.ipynb"), `"gophernb_edited_after": 2`, "// edited since")
}

func TestAServerThatStopsSavesOnlyWhatNoPageHas(t *testing.T) {
	s := startSite(t)
	withoutIDs := codeNotebook(4, object{"source": "1"}, object{"source": "2"}, object{"source": "2"})
	s.write("a.ipynb", withoutIDs)
	id, page := s.openPage("a.ipynb")
	page.until(idleAfter(page.runCell("x", 0, "1")))
	// The page has heard all so far, and its user has cleared the output.
	const save = `{"type": "notebook", "content": %s, "heard": {"kernel": %q, "number": 1000}}`
	s.expect(200, "PUT /api/contents/a.ipynb", fmt.Sprintf(save, withoutIDs, id))
	page.until(idleAfter(page.runCell("z", 2, "2")))
	s.stop()
	if got := fmt.Sprintf("%q", s.storedOutputs("a.ipynb")); got != `["" "" "2"]` {
		t.Errorf("the outputs are %s", got)
	}
}
