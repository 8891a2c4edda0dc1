package server

import (
	"archive/zip"
	"encoding/base64"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// plantTree makes a folder with files that are served, and with each kind that is not.
func (s *site) plantTree() {
	s.write("../outside/key.png", "private")
	s.write("é a/.hidden/key.png", "private")
	s.write("é a/inner/own.png", "public")
	must(s.t, os.Mkdir(filepath.Join(s.Dir(), "é a/empty"), 0o755))
	for name, target := range map[string]string{
		"out.png": "../../outside/key.png", "hidden.png": ".hidden/key.png", "outer": "../../outside",
		"cycle": ".", "fine.png": "inner/own.png",
	} {
		if err := os.Symlink(target, filepath.Join(s.Dir(), "é a", name)); err != nil {
			s.t.Skip(err)
		}
	}
}

func expectServedTree(t *testing.T, tree fs.FS, top string) {
	t.Helper()
	var got []string
	must(t, fs.WalkDir(tree, top, func(name string, _ fs.DirEntry, err error) error {
		content, _ := fs.ReadFile(tree, name)
		got = append(got, strings.TrimPrefix(name, top)+":"+string(content))
		return err
	}))
	want := []string{":", "/empty:", "/fine.png:public", "/inner:", "/inner/own.png:public"}
	if !slices.Equal(got, want) {
		t.Errorf("%s holds %q, want %q", top, got, want)
	}
}

func TestAFolderIsCopiedAndDownloadedAsItIsServed(t *testing.T) {
	s := startSite(t)
	s.plantTree()
	for request, top := range map[string]string{"GET /files/é%20a?zip": "é a", "GET /files/?zip": "served/é a"} {
		body := s.expect(200, request, "").body
		archive, err := zip.NewReader(strings.NewReader(body), int64(len(body)))
		must(t, err)
		expectServedTree(t, archive, top)
	}
	for _, step := range [][2]string{{"", "é a-Copy"}, {"é%20a/inner", "é a/inner/é a"}} {
		if got := s.expect(201, "POST /api/contents/"+step[0], `{"copy_from": "é a"}`).text("path"); got != step[1] {
			t.Fatalf("the copy is %q, want %q", got, step[1])
		}
		expectServedTree(t, os.DirFS(s.Dir()), step[1])
	}
	s.expect(400, "POST /api/contents", `{"copy_from": "/"}`)
}

func TestDeletingAFolderSparesWhatIsNotShown(t *testing.T) {
	s := startSite(t)
	s.plantTree()
	const remove = "DELETE /api/contents/é%20a?recursive"
	contain(t, s.expect(400, remove, "").text("message"), "hidden files")
	s.expect(400, "DELETE /api/contents/?recursive", "")
	s.expect(204, "DELETE /api/contents/é%20a/cycle?recursive", "")
	contain(t, s.read("é a/inner/own.png"), "public")

	must(t, os.Rename(filepath.Join(s.Dir(), "é a/.hidden"), filepath.Join(s.Dir(), "é a/.ipynb_checkpoints")))
	s.expect(204, remove, "")
	s.expect(404, "GET /api/contents/é%20a", "")
	contain(t, s.read("../outside/key.png"), "private")
}

func TestAnExportHasOnlyPicturesThatAreServed(t *testing.T) {
	s := startSite(t)
	s.plantTree()
	text := "![](inner/own.png)"
	refused := []string{
		"out.png", "hidden.png", "outer/key.png", ".hidden/key.png", "../../outside/key.png",
		filepath.ToSlash(filepath.Join(s.Dir(), "../outside/key.png")),
	}
	for _, address := range refused {
		text += " ![](" + address + ")"
	}
	a := s.expect(200, "POST /api/export/é%20a/a.ipynb",
		fmt.Sprintf(`{"content": {"nbformat": 4, "cells": [{"cell_type": "markdown", "source": %q}]}}`, text))
	encode := base64.StdEncoding.EncodeToString
	contain(t, a.text("html"), encode([]byte("public")), "not run again")
	warnings, _ := a.field("warnings").([]any)
	if strings.Contains(a.body, encode([]byte("private"))) || len(warnings) != len(refused) {
		t.Errorf("the page has a private picture, or the warnings are %q", warnings)
	}
}

func TestKernelsFollowTheirNotebooks(t *testing.T) {
	s := startSite(t)
	kernelOf := func(path string) string {
		return s.expect(201, "POST /api/sessions", fmt.Sprintf(`{"path": %q}`, path)).text("kernel", "id")
	}
	s.write("a/Untitled.ipynb", "")
	s.write("ab/Untitled.ipynb", "")
	moved, other := kernelOf("a/Untitled.ipynb"), kernelOf("ab/Untitled.ipynb")
	s.expect(200, "PATCH /api/contents/a", `{"path": "b"}`)
	s.expect(200, "PATCH /api/contents/b/Untitled.ipynb", `{"path": "b/Untitled.ipynb"}`)
	if kernelOf("b/Untitled.ipynb") != moved || kernelOf("ab/Untitled.ipynb") != other {
		t.Error("a notebook has another kernel after a folder was renamed")
	}
	client := s.dial(moved, "")
	client.run(`self, _ := os.FindProcess(os.Getpid()); self.Kill(); time.Sleep(time.Minute)`)
	contain(t, client.run(`dir, _ := os.Getwd(); fmt.Print("in ", filepath.Base(dir))`), "in b")
	s.expect(204, "DELETE /api/contents/b?recursive", "")
	s.expect(404, "GET /api/kernels/"+moved, "")

	must(t, os.Remove(filepath.Join(s.Dir(), "ab/Untitled.ipynb")))
	s.expect(201, "POST /api/contents/ab", `{"type": "notebook"}`)
	s.expect(404, "GET /api/kernels/"+other, "")
}
