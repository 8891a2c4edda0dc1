package lab

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gophernb/gophernb/dsl"
	"github.com/gophernb/gophernb/dsl/cellerr"
	"github.com/gophernb/gophernb/dsl/worker"
	"github.com/gophernb/gophernb/stdlib/display"
)

// A process is a confined worker, which is replaced whenever a cell has failed while it ran.
type process struct {
	rules  rules
	client *worker.Client
	loaded bool // it has run the submission
	timed  bool // the clock has ended a cell
}

// start returns when a worker is ready, which takes long only on a machine's first run.
func (p *process) start(ctx context.Context) (err error) {
	for range mostKills {
		err = p.startOnce(ctx)
		if failure, ok := errors.AsType[*dsl.Error](err); !ok || !failure.WasKilled {
			break
		}
		p.stop()
	}
	return err
}

func (p *process) startOnce(ctx context.Context) (err error) {
	if p.client != nil || ctx.Err() != nil {
		return ctx.Err()
	}
	env := []string{
		fmt.Sprint("GOPHERNB_MEMORY=", p.rules.memory),
		"GOPHERNB_TIER=interpreted",
	}
	p.client, err = worker.Start(worker.Options{Confine: &p.rules.Rules, Env: env})
	if err != nil {
		return err
	}
	client := p.client
	defer context.AfterFunc(ctx, func() { _ = client.Close() })()
	if _, failure := client.Run(dsl.Cell{Script: true}, worker.IO{}); failure != nil && ctx.Err() == nil {
		return failure
	}
	return ctx.Err()
}

func (p *process) run(ctx context.Context, c dsl.Cell) (display.Bundle, *dsl.Error) {
	ctx, cancel := context.WithTimeout(ctx, p.limit())
	defer cancel()
	client := p.client
	disarm := context.AfterFunc(ctx, func() { _ = client.Close() })
	answer, failure := client.Run(c, worker.IO{})
	if !disarm() {
		p.timed = true
		failure = cellerr.New(cellerr.OutOfTime, fmt.Sprintf("no end within %d s", p.rules.seconds))
	}
	if failure != nil && failure.Kind != cellerr.Compile {
		p.stop()
	}
	return answer, failure
}

func (p *process) limit() time.Duration { return time.Duration(p.rules.seconds) * time.Second }

func (p *process) stop() {
	if p.client != nil {
		_ = p.client.Close() // a crash after the last cell changes no grade
	}
	p.client, p.loaded = nil, false
}
