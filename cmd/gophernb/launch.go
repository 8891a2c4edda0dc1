package main

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"runtime"
	"strings"

	"github.com/google/shlex"
	"github.com/spf13/pflag"

	"github.com/gophernb/gophernb/internal/exit"
	"github.com/gophernb/gophernb/kernel/launch"
	"github.com/gophernb/gophernb/kernel/runner"
)

var launchCommand = command{
	name: "launch", args: "FILE FUNCTION [OPTIONS]", summary: "run the function of sim.Main in real processes",
	details: `Each node is an operating-system process. It runs the cells of FILE without showing their outputs,
and then FUNCTION, which is a func(p *sim.Process). The run ends when all nodes are done, or with Ctrl-C.`,
	most: 2, define: defineLaunch,
}

// mostLocalNodes is the last number that fits in 127.0.0.n.
const mostLocalNodes = 254

func defineLaunch(flags *pflag.FlagSet) action {
	count := flags.IntP("nodes", "n", 3, "run `N` nodes on this machine")
	names := flags.StringSlice("hosts", nil, "run one node on each of these `HOSTS`, such as pi1,pi2,kim@pi3")
	via := flags.String("via", "ssh {host} gophernb", "the `COMMAND` that starts gophernb on a host")
	duration := flags.Duration("for", 0, "end the run after this `TIME`, such as 10s")
	isNode := flags.Bool("node", false, "")
	flags.Lookup("node").Hidden = true
	return func(words []string) error {
		ctx, release := exit.OnSignal() // A node ignores Ctrl-C. It ends when the launcher closes its input.
		defer release()
		switch {
		case *isNode:
			return launch.Node(os.Stdin, os.Stdout)
		case len(words) < 2:
			return exit.Usagef("give a file, and the name of a function in it")
		case flags.Changed("nodes") && len(*names) > 0:
			return exit.Usagef("--hosts gives the number of nodes, so leave out --nodes")
		case *count < 1 || *count > mostLocalNodes:
			return exit.Usagef("--nodes must be from 1 to %d", mostLocalNodes)
		}
		input, err := runner.Open(words[0], nil)
		if err != nil {
			return err
		}
		hosts, err := listedHosts(ctx, *names, *via)
		if len(*names) == 0 {
			hosts, err = localHosts(*count)
		}
		if err != nil {
			return err
		}
		return launch.Run(ctx, input.Notebook, words[1], hosts, *duration)
	}
}

func localHosts(count int) (hosts []launch.Host, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	for id := 1; id <= count; id++ {
		address := netip.AddrFrom4([4]byte{127, 0, 0, byte(id)})
		if runtime.GOOS == "darwin" { // It has only 127.0.0.1 until it is given more.
			probe, err := net.Listen("tcp", address.String()+":0")
			if err != nil {
				return nil, fmt.Errorf("node %d needs the address %s; add it with: sudo ifconfig lo0 alias %[2]s",
					id, address)
			}
			probe.Close()
		}
		hosts = append(hosts, launch.Host{Address: address, Command: []string{self}})
	}
	return hosts, nil
}

func listedHosts(ctx context.Context, names []string, via string) (hosts []launch.Host, err error) {
	words, err := shlex.Split(via)
	if err != nil || len(words) == 0 {
		return nil, exit.Usagef("--via must be a command, such as \"ssh {host} bin/gophernb\"")
	}
	for _, name := range names {
		if strings.HasPrefix(name, "-") {
			return nil, exit.Usagef("%q is not the name of a host", name)
		}
		addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip", name[strings.LastIndex(name, "@")+1:])
		if err != nil {
			return nil, fmt.Errorf("the nodes need the address of each host: %w", err)
		}
		host := launch.Host{Address: addresses[0].Unmap()}
		for _, word := range words {
			host.Command = append(host.Command, strings.ReplaceAll(word, "{host}", name))
		}
		hosts = append(hosts, host)
	}
	return hosts, nil
}
