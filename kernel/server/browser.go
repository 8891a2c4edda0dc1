package server

import (
	"context"
	"fmt"
	"html"
	"os"
	"time"
)

// OpenBrowser shows the server in the user's browser through a temporary file.
// It returns when it has removed that file, after half a minute or when ctx ends.
//
// Other users can read a command line, so the token travels in a private file. That lies in the home folder,
// the only place where a browser from a snap may look.
func (s *Server) OpenBrowser(ctx context.Context) error {
	home, err := os.UserHomeDir()
	if err != nil {
		return err
	}
	file, err := os.CreateTemp(home, "gophernb-open-*.html")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	const page = `<!DOCTYPE html><meta http-equiv="refresh" content="0;url=%s"><title>gophernb</title>`
	_, err = fmt.Fprintf(file, page, html.EscapeString(s.SignInURL()))
	file.Close()
	if err != nil {
		return err
	}
	cmd := opener(file.Name())
	failed := make(chan error, 1)
	go func() {
		if err := cmd.Run(); err != nil {
			failed <- err
		}
	}()
	select {
	case err = <-failed:
	case <-time.After(30 * time.Second):
	case <-ctx.Done():
	}
	return err
}
