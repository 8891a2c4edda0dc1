package launch

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"os"
	"strings"

	"github.com/gophernb/gophernb/dsl"
	"github.com/gophernb/gophernb/dsl/cellerr"
	"github.com/gophernb/gophernb/dsl/worker"
	"github.com/gophernb/gophernb/internal/cluster"
)

// A program is the first line that a node reads. The file need not exist on the node's host.
type program struct {
	Path, Dir string
	Cells     []step
	Function  string
}

type step struct {
	dsl.Cell
	MayFail bool
}

// Node serves as one node. It reads the launcher's lines, writes each report as a line, and ends when its input does.
func Node(in io.Reader, out io.Writer) error {
	lines := bufio.NewReader(in)
	var p program
	first, _ := lines.ReadBytes('\n')
	if err := json.Unmarshal(first, &p); err != nil {
		return err
	}
	if _, err := os.Stat(p.Dir); err != nil {
		p.Dir = ""
	}
	client, err := worker.Start(worker.Options{Dir: p.Dir, Args: []string{p.Path}, Unlimited: true})
	if err != nil {
		return err
	}
	orders := make(chan string, 2)
	go func() {
		defer client.Close()
		for range cap(orders) {
			line, _ := lines.ReadString('\n')
			orders <- strings.TrimSpace(line)
		}
		close(orders)
		_, _ = io.Copy(io.Discard, lines)
	}()

	reports := json.NewEncoder(out)
	failure := p.run(client, worker.IO{
		Input: func(context.Context) (string, error) { return nextOrder(orders) },
		Output: func(e worker.Event) {
			if report, ok := e.Display.Bundle[cluster.MIME]; ok {
				_ = reports.Encode(json.RawMessage(report))
			} else if e.Stream != "" {
				_ = reports.Encode(cluster.Report{Printed: e.Text})
			}
		},
	})
	_ = client.Close()
	switch {
	case failure == nil || failure.Kind == cellerr.Exit && failure.Status == 0:
		return nil
	case failure.WasKilled:
		return reports.Encode(cluster.Report{WasKilled: true})
	}
	return reports.Encode(cluster.Report{Failure: failure.Error()})
}

// nextOrder gives sim.Join its two lines. The function itself finds its standard input empty.
func nextOrder(orders chan string) (string, error) {
	line, ok := <-orders
	if !ok {
		return "", io.EOF
	}
	return line, nil
}

// run runs the cells without showing their outputs, and then the function.
func (p program) run(client *worker.Client, streams worker.IO) *dsl.Error {
	for _, cell := range p.Cells {
		if _, failure := client.Run(cell.Cell, worker.IO{}); failure != nil && !cell.MayFail {
			return failure
		}
	}
	_, failure := client.Run(dsl.Cell{Name: "launch", Source: "sim.Join(" + p.Function + ")", Script: true}, streams)
	return failure
}
