package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/gophernb/gophernb/internal/exit"
	"github.com/gophernb/gophernb/kernel/server"
)

const tokenVariable = "GOPHERNB_TOKEN"

var serveCommand = command{
	name: "serve", args: "[FLAGS] [DIR]", summary: "open a folder's notebooks and the course in the browser",
	details: `The address also serves JupyterLab (--gateway-url) and VS Code (Existing Jupyter Server).
Whoever has the token can run any code as you. Ctrl-C stops the server and its kernels.`,
	most: 1, define: defineServe,
}

func defineServe(flags *pflag.FlagSet) action {
	opts := server.Options{Dir: ".", Log: log.New(os.Stderr, "", log.LstdFlags)}
	flags.IntVar(&opts.Port, "port", server.DefaultPort,
		fmt.Sprint("listen on port `N`; by default the first free one from ", server.DefaultPort))
	flags.StringVar(&opts.Token, "token", os.Getenv(tokenVariable),
		"the `SECRET` that clients must know; by default $"+tokenVariable+", or a random one")
	noBrowser := flags.Bool("no-browser", false, "do not open a browser")
	flags.IntVar(&opts.MaxKernels, "max-kernels", server.DefaultMaxKernels,
		fmt.Sprintf("refuse more than `N` kernels (default %d)", server.DefaultMaxKernels))
	flags.DurationVar(&opts.Idle, "idle", server.DefaultIdle,
		fmt.Sprintf("stop a kernel that has done nothing for this `TIME`; 0 for never (default %v)",
			server.DefaultIdle))
	flags.StringVar(&opts.IP, "ip", "", "listen on this `ADDRESS`, not on loopback; needs --cert and --key")
	flags.StringVar(&opts.CertFile, "cert", "", "use TLS, with the certificate in this PEM `FILE`")
	flags.StringVar(&opts.KeyFile, "key", "", "the PEM `FILE` with the certificate's key")
	flags.StringArrayVar(&opts.Hosts, "allow-host", nil,
		"answer to this `NAME` too, as behind a proxy; may be repeated")

	return func(words []string) error {
		switch {
		case opts.Port < 0 || opts.Port > 65535:
			return exit.Usagef("--port must be from 0 to 65535")
		case opts.MaxKernels < 1:
			return exit.Usagef("--max-kernels must be at least 1")
		case opts.Idle < 0:
			return exit.Usagef("--idle must not be negative")
		}
		if len(words) > 0 && words[0] != "" {
			opts.Dir = words[0]
		}
		opts.NextPort = !flags.Changed("port")
		return serve(opts, *noBrowser)
	}
}

func serve(opts server.Options, noBrowser bool) error {
	// A cell that prints its environment would save the token in the notebook.
	if err := os.Unsetenv(tokenVariable); err != nil {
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
