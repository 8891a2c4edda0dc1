package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/gophernb/gophernb/kernel/server"
)

const tokenVariable = "GOPHERNB_TOKEN"

var serveCommand = command{"serve", "[FLAGS] [DIR]", "open a folder's notebooks and the course in the browser", fmt.Sprintf(
	`  --port N            listen on this port; by default the first free one from %d
  --token T           the secret that clients must know; by default $%s, or a random one
  --no-browser        do not open a browser
  --max-kernels N     refuse more kernels than this (default %d)
  --idle TIME         stop a kernel that has done nothing for this long; 0 for never (default %v)
  --ip ADDRESS        listen on this address, not on loopback; needs --cert and --key
  --cert F, --key F   use TLS, with this certificate and key in PEM
  --allow-host NAME   answer to this name too, as behind a proxy; may be repeated

The address also serves JupyterLab (--gateway-url) and VS Code (Existing Jupyter Server).
Whoever has the token can run any code as you. Ctrl-C stops the server and its kernels.`,
	server.DefaultPort, tokenVariable, server.DefaultMaxKernels, server.DefaultIdle), serve}

func serve(args []string) error {
	opts, noBrowser, err := serveOptions(args)
	if err != nil {
		return err
	}
	if err := os.Unsetenv(tokenVariable); err != nil { // A cell that prints its environment would save it in the notebook.
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var opening sync.WaitGroup
	defer opening.Wait()
	defer stop()
	s, err := server.Listen(opts)
	if err != nil {
		return err
	}
	address := s.URL()
	if opts.Token == "" { // A token that the user has chosen is never shown.
		address = s.SignInURL()
	}
	fmt.Printf("Serving %s at\n\n    %s\n\nPress Ctrl-C to stop.\n", s.Dir(), address)
	if !noBrowser {
		opening.Go(func() {
			if err := s.OpenBrowser(ctx); err != nil && ctx.Err() == nil {
				opts.Log.Printf("no browser has opened (%v), so copy the address into one", err)
			}
		})
	}
	return s.Serve(ctx)
}

// serveOptions reads flags from before and after the folder.
func serveOptions(args []string) (opts server.Options, noBrowser bool, err error) {
	opts = server.Options{NextPort: true, Log: log.New(os.Stderr, "", log.LstdFlags)}
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.IntVar(&opts.Port, "port", server.DefaultPort, "")
	flags.StringVar(&opts.Token, "token", os.Getenv(tokenVariable), "")
	flags.BoolVar(&noBrowser, "no-browser", false, "")
	flags.IntVar(&opts.MaxKernels, "max-kernels", server.DefaultMaxKernels, "")
	flags.DurationVar(&opts.Idle, "idle", server.DefaultIdle, "")
	flags.StringVar(&opts.IP, "ip", "", "")
	flags.StringVar(&opts.CertFile, "cert", "", "")
	flags.StringVar(&opts.KeyFile, "key", "", "")
	flags.Func("allow-host", "", func(name string) error {
		opts.Hosts = append(opts.Hosts, name)
		return nil
	})
	if err = flags.Parse(args); err == nil && flags.NArg() > 0 {
		opts.Dir = flags.Arg(0)
		err = flags.Parse(flags.Args()[1:])
	}
	opts.Dir = cmp.Or(opts.Dir, ".")
	flags.Visit(func(f *flag.Flag) { opts.NextPort = opts.NextPort && f.Name != "port" })
	switch {
	case errors.Is(err, flag.ErrHelp):
	case err != nil:
		err = usageError{err}
	case flags.NArg() > 0:
		err = usagef("unexpected argument %q", flags.Arg(0))
	case opts.Port < 0 || opts.Port > 65535:
		err = usagef("--port must be from 0 to 65535")
	case opts.MaxKernels < 1:
		err = usagef("--max-kernels must be at least 1")
	case opts.Idle < 0:
		err = usagef("--idle must not be negative")
	}
	return opts, noBrowser, err
}
