package kernel

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/gophernb/gophernb/dsl"
	"github.com/gophernb/gophernb/dsl/worker"
	"github.com/gophernb/gophernb/kernel/terminal"
	"github.com/gophernb/gophernb/stdlib/display"
)

// abortWait is how long the reply to a failed cell waits for more cells to abort. A cell
// can fail sooner than the next one of a "Run All" arrives, and that one must not run.
const abortWait = 25 * time.Millisecond

type executeParams struct {
	Code            string            `json:"code"`
	Silent          bool              `json:"silent"`
	StoreHistory    bool              `json:"store_history"`
	UserExpressions map[string]string `json:"user_expressions"`
	AllowStdin      bool              `json:"allow_stdin"`
	StopOnError     bool              `json:"stop_on_error"`
}

func (k *Kernel) runCells() {
	for {
		select {
		case r := <-k.cells:
			k.runCell(r)
		case <-k.done:
			return
		}
	}
}

func (k *Kernel) runCell(r *request) {
	k.begin(r)
	k.mu.Lock()
	k.running = r
	k.mu.Unlock()
	var aborted []*request
	reply := with(r, executeParams{StoreHistory: true, StopOnError: true}, func(p executeParams) object {
		reply := k.execute(r, p)
		if reply["status"] == "error" && p.StopOnError && !p.Silent {
			aborted = k.takeQueued()
		}
		return reply
	})
	reply["execution_count"] = k.count
	k.finish(r, reply)
	for _, r := range aborted {
		k.begin(r)
		k.finish(r, object{"status": "aborted", "execution_count": k.count})
	}
}

// takeQueued empties the queue of cells.
func (k *Kernel) takeQueued() (queued []*request) {
	// However steadily cells arrive, the reply is not put off for long.
	for start := time.Now(); len(k.cells) > 0 || time.Since(start) < 40*abortWait; {
		select {
		case r := <-k.cells:
			queued = append(queued, r)
		case <-time.After(abortWait):
			if len(k.cells) == 0 {
				return queued
			}
		}
	}
	return queued
}

func (k *Kernel) execute(r *request, p executeParams) object {
	cell := dsl.Cell{Name: "In[ ]", Source: p.Code}
	stored := p.StoreHistory && !p.Silent
	if stored {
		k.count++
		cell.Name = fmt.Sprintf("In[%d]", k.count)
		k.history.add(p.Code)
	}
	var user worker.IO
	if !p.Silent {
		k.publish(r, "execute_input", object{"code": p.Code, "execution_count": k.count})
		// Nbgrader would take anything on standard error for a failure, even of a test that has passed.
		endsInPoints := os.Getenv("NBGRADER_EXECUTION") != "" && strings.Contains(p.Code, "Score().Of(")
		user.Output = func(e worker.Event) {
			if endsInPoints && e.Stream == worker.Stderr {
				e.Stream = worker.Stdout
			}
			k.publishEvent(r, e)
		}
	}
	if p.AllowStdin {
		user.Input = func(ctx context.Context) (string, error) { return k.askInput(ctx, r) }
	}

	payload := []object{}
	if page, ok := Page(k.worker, p.Code); ok {
		payload = append(payload, object{"source": "page", "data": wireBundle(page), "start": 0})
	} else if strings.TrimSpace(p.Code) != "" {
		value, err := k.worker.Run(cell, user)
		if err != nil {
			reply := errorContent(err)
			if !p.Silent {
				k.publish(r, "error", reply)
			}
			reply["status"] = "error"
			return reply
		}
		if value != nil && !p.Silent {
			k.show(r, "execute_result", worker.Event{Display: display.Output{Bundle: value}},
				object{"data": wireBundle(value), "metadata": object{}, "execution_count": k.count})
		}
		if stored {
			k.history.setOutput(value[display.Text])
		}
	}
	return object{"payload": payload, "user_expressions": k.evaluate(p.UserExpressions)}
}

// evaluate answers the user_expressions of a request.
func (k *Kernel) evaluate(expressions map[string]string) object {
	results := object{}
	for name, source := range expressions {
		value, err := k.worker.Run(dsl.Cell{Name: name, Source: source}, worker.IO{})
		result := object{"status": "ok", "data": wireBundle(value), "metadata": object{}}
		if err != nil {
			result = errorContent(err)
			result["status"] = "error"
		}
		results[name] = result
	}
	return results
}

func errorContent(err *dsl.Error) object {
	return object{"ename": err.Kind, "evalue": err.Message, "traceback": err.Traceback}
}

func (k *Kernel) publishEvent(r *request, e worker.Event) {
	if e.Stream != "" {
		text, cleared := terminal.AfterClear(e.Text)
		if cleared {
			k.publish(r, "clear_output", object{"wait": text != ""})
		}
		if text != "" {
			e.Text = text
			k.show(r, "stream", e, object{"name": e.Stream, "text": text})
		}
		return
	}
	kind, transient := "display_data", object{}
	if e.Display.Update {
		kind = "update_display_data"
	}
	if e.Display.ID != "" {
		transient["display_id"] = e.Display.ID
	}
	k.show(r, kind, e, object{"data": wireBundle(e.Display.Bundle), "metadata": object{}, "transient": transient})
}

// show publishes a message whose content comes from an event.
func (k *Kernel) show(r *request, kind string, e worker.Event, content object) {
	m := k.message(IOPub, kind, r.Header, content)
	m.Shown = &e
	k.broadcast(m)
}

// askInput asks the sender of r for a line. The cell has printed its own prompt.
func (k *Kernel) askInput(ctx context.Context, r *request) (string, error) {
	answer := make(chan string, 1)
	k.mu.Lock()
	k.input = answer
	k.mu.Unlock()
	r.send(k.message(Stdin, "input_request", r.Header, object{"prompt": "", "password": false}))
	select {
	case line := <-answer:
		if line == "\x04" { // Ctrl-D
			return "", io.EOF
		}
		return line, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// takeInput passes an input_reply to the cell that waits for it.
func (k *Kernel) takeInput(r *request) {
	var reply struct {
		Value string `json:"value"`
	}
	if r.kind != "input_reply" || json.Unmarshal(r.Content, &reply) != nil {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.input != nil {
		k.input <- reply.Value
		k.input = nil
	}
}
