// Package launch runs the function of sim.Main for real, with an operating-system process for each node.
//
// The launcher starts "gophernb launch --node" for each node, here or on another host, and talks to it over its
// standard streams; see package cluster. It prints what the nodes report, and keeps their stable storage.
package launch

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gophernb/gophernb/internal/cluster"
	"github.com/gophernb/gophernb/kernel/notebook"
	"github.com/gophernb/gophernb/kernel/runner"
)

// A Host is where one node runs.
type Host struct {
	Address netip.Addr
	// Command starts gophernb there.
	Command []string
}

// restartDelay is how long a node that was killed stays down.
const restartDelay = time.Second

// A launcher is one run.
type launcher struct {
	program  program
	duration time.Duration
	stop     context.CancelCauseFunc

	mu       sync.Mutex
	ports    []int
	isDone   []bool
	allReady chan struct{}
	began    time.Time
}

// errOver ends a run that has not failed.
var errOver = errors.New("the run is over")

// Run runs the function until all nodes are done, one fails, the context ends, or the duration has passed.
// A duration of zero sets no limit.
func Run(ctx context.Context, nb *notebook.Notebook, function string, hosts []Host, d time.Duration) error {
	l := &launcher{
		program: programOf(nb, function), duration: d,
		ports: make([]int, len(hosts)), isDone: make([]bool, len(hosts)), allReady: make(chan struct{}),
	}
	ctx, l.stop = context.WithCancelCause(ctx)
	defer l.stop(nil)
	common := cluster.Assignment{Token: rand.Text()}
	for _, host := range hosts {
		common.Hosts = append(common.Hosts, host.Address)
	}
	var nodes sync.WaitGroup
	for i, host := range hosts {
		n := &node{launcher: l, command: host.Command, Assignment: common}
		n.ID, n.Storage = i+1, map[string][]byte{}
		nodes.Go(func() { n.keepRunning(ctx) })
	}
	nodes.Wait()
	if err := context.Cause(ctx); err != errOver {
		return err
	}
	return nil
}

func programOf(nb *notebook.Notebook, function string) program {
	p := program{Path: nb.Path, Function: function}
	dir := filepath.Dir(nb.Path)
	if nb.Script {
		dir = "."
	}
	p.Dir, _ = filepath.Abs(dir)
	for _, c := range nb.Cells {
		if c.Runs() {
			p.Cells = append(p.Cells, step{runner.CellOf(nb, c, len(p.Cells)+1), c.HasTag(notebook.RaisesException)})
		}
	}
	return p
}

// A node is the launcher's record of one node.
type node struct {
	*launcher
	cluster.Assignment
	command        []string
	unfinishedLine string
	wasKilled      bool
}

func (n *node) keepRunning(ctx context.Context) {
	for {
		err := n.live(ctx)
		if err != nil {
			n.stop(fmt.Errorf("node %d: %w", n.ID, err))
		}
		if !n.wasKilled || ctx.Err() != nil {
			n.setDone(true)
			return
		}
		n.setDone(false)
		n.say(" was killed, and restarts in a second")
		n.wasKilled = false
		n.Restarts++
		time.Sleep(restartDelay)
	}
}

// live attends the node's process from its start to its end.
func (n *node) live(ctx context.Context) error {
	cmd := exec.CommandContext(ctx, n.command[0], slices.Concat(n.command[1:], []string{"launch", "--node"})...)
	cmd.Stderr, cmd.WaitDelay = os.Stderr, 5*time.Second
	in, err1 := cmd.StdinPipe()
	out, err2 := cmd.StdoutPipe()
	cmd.Cancel = func() error { return in.Close() }
	if err := errors.Join(err1, err2, cmd.Start()); err != nil {
		return err
	}
	orders := json.NewEncoder(in)
	_ = orders.Encode(n.program)
	_ = orders.Encode(n.Assignment)
	for reports := json.NewDecoder(out); ; {
		var report cluster.Report
		if reports.Decode(&report) != nil {
			break
		}
		n.take(report)
		if report.Port != 0 {
			go n.sendPorts(ctx, orders)
		}
	}
	if n.unfinishedLine != "" {
		n.print("\n")
	}
	in.Close()
	if err := cmd.Wait(); err != nil {
		return fmt.Errorf("%s: %w", strings.Join(n.command, " "), err)
	}
	return nil
}

func (n *node) take(report cluster.Report) {
	switch {
	case report.Port != 0:
		n.Port = report.Port
		n.noteReady()
	case report.Saved != nil:
		n.Storage[report.Saved.Key] = report.Saved.Value
	case report.News != "":
		n.say(" " + report.News)
	case report.IsDone:
		n.setDone(true)
	case report.Failure != "":
		n.stop(fmt.Errorf("node %d has failed:\n%s", n.ID, report.Failure))
	case report.WasKilled && n.Port == 0:
		n.stop(fmt.Errorf("node %d was killed before it could start", n.ID))
	case report.WasKilled:
		n.wasKilled = true
	default:
		n.print(report.Printed)
	}
}

func (n *node) noteReady() {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.Restarts > 0 {
		return
	}
	n.ports[n.ID-1] = n.Port
	if slices.Contains(n.ports, 0) {
		return
	}
	n.began = time.Now()
	if n.duration > 0 {
		time.AfterFunc(n.duration, func() { n.stop(errOver) })
	}
	close(n.allReady)
}

func (l *launcher) sendPorts(ctx context.Context, orders *json.Encoder) {
	select {
	case <-l.allReady:
		_ = orders.Encode(l.ports)
	case <-ctx.Done():
	}
}

func (n *node) setDone(isDone bool) {
	if n.Port == 0 {
		n.stop(fmt.Errorf("node %d has ended before it could start, as it does if a cell calls os.Exit", n.ID))
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.isDone[n.ID-1] = isDone
	if !slices.Contains(n.isDone, false) {
		n.stop(errOver)
	}
}

func (n *node) print(text string) {
	lines := strings.Split(n.unfinishedLine+text, "\n")
	n.unfinishedLine = lines[len(lines)-1]
	for _, line := range lines[:len(lines)-1] {
		n.say(": " + line)
	}
}

// say prints a line after the seconds since the start and the name of the host.
func (n *node) say(rest string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if _, err := fmt.Printf("%6.2f n%d%s\n", time.Since(n.began).Seconds(), n.ID, rest); err != nil {
		n.stop(err)
	}
}
