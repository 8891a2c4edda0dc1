package lab

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"strings"

	"github.com/gophernb/gophernb/kernel/notebook"
)

// A page is a cell of a master, with only what may reach a student once its blocks are stripped.
type page struct {
	Type        string         `json:"cell_type"`
	Source      string         `json:"source"`
	Attachments map[string]any `json:"attachments,omitempty"`
	Metadata    struct {
		Tags     []string  `json:"tags,omitempty"`
		Nbgrader *nbgrader `json:"nbgrader,omitempty"`
	} `json:"metadata"`

	blocks []block
}

func (p page) isCode() bool { return p.Type == notebook.Code }

func (p page) has(kind string) bool {
	for _, b := range p.blocks {
		if b.kind == kind {
			return true
		}
	}
	return false
}

// pagesOf returns the cells of a master.
func pagesOf(nb *notebook.Notebook) ([]page, error) {
	data, err := nb.WithoutOutputs().JSON()
	var stored struct {
		Cells []struct {
			page
			Source json.RawMessage `json:"source"` // a list of lines
		}
	}
	if err == nil {
		err = json.Unmarshal(data, &stored)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", nb.Path, err)
	}
	var pages []page
	for i, c := range stored.Cells {
		p := c.page
		p.Source = unixLines(nb.Cells[i].Source)
		p.blocks, err = findBlocks(p.Source)
		if err != nil {
			return nil, fmt.Errorf("%s: cell %d: %w", nb.Path, i+1, err)
		}
		// To nbgrader, all of a cell is a solution if its metadata says so and it has no markers.
		if g := p.Metadata.Nbgrader; g != nil && g.Solution && !p.has(solution) {
			p.blocks = []block{{solution, 0, len(p.Source)}}
		}
		p.Metadata.Nbgrader = nil
		pages = append(pages, p)
	}
	return pages, nil
}

func unixLines(text string) string {
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
}

// handoutOf builds a hand-out anew from the cells' text, their tags and the pictures that the text still shows.
// So it has no outputs, and none of the master's ids or other metadata.
func handoutOf(pages []page) (handout []page) {
	for _, p := range pages {
		p.Source = strip(p.Source, p.blocks, p.isCode())
		if len(p.blocks) > 0 && strings.TrimSpace(p.Source) == "" {
			continue
		}
		p.Attachments = maps.Clone(p.Attachments)
		maps.DeleteFunc(p.Attachments, func(name string, _ any) bool {
			isShown := func(spelling string) bool { return strings.Contains(p.Source, "attachment:"+spelling) }
			return !isShown(name) && !isShown(url.PathEscape(name))
		})
		handout = append(handout, p)
	}
	return handout
}

// markStubs gives each cell of a hand-out that waits for code an empty solution, and reports whether there is one.
func markStubs(pages []page) (found bool) {
	for i, p := range pages {
		if p.isCode() && strings.Contains(p.Source, codeStub) {
			pages[i].blocks, found = []block{{kind: solution}}, true
		}
	}
	return found
}

// bind makes a notebook of pages.
func bind(path string, pages []page) (*notebook.Notebook, error) {
	data, err := json.Marshal(map[string]any{"nbformat": 4, "nbformat_minor": 5, "cells": append([]page{}, pages...)})
	if err != nil {
		return nil, err
	}
	nb, err := notebook.Parse("lab.ipynb", data)
	if err == nil {
		nb.Path = path
	}
	return nb, err
}
