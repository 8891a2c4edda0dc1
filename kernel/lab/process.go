package lab

import (
	"context"
	"fmt"
	"time"

	"github.com/gophernb/gophernb/dsl"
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
	if p.client != nil || ctx.Err() != nil {
		return ctx.Err()
	}
	// While a collection ran beside it, a goroutine that waited for that would lose its turn.
	env := []string{"GODEBUG=gcstoptheworld=1", fmt.Sprint("GOPHERNB_MEMORY=", p.rules.memory), "GOPHERNB_TIER=interpreted"}
	if p.client, err = worker.Start(worker.Options{Confine: &p.rules.Rules, Env: env}); err != nil {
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
		p.timed, failure = true, &dsl.Error{Kind: outOfTime, Message: fmt.Sprintf("no end within %d s", p.rules.seconds)}
		failure.Traceback = []string{failure.Message}
	}
	if failure != nil && failure.Kind != compileError {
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
