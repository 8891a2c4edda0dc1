package kernel

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gophernb/gophernb/dsl/worker"
)

func TestMain(m *testing.M) {
	worker.Main()
	m.Run()
}

// A client talks to a kernel with no transport in between. It sees all channels in one order.
type client struct {
	t        *testing.T
	kernel   *Kernel
	incoming chan Message
	seen     map[string][]string // by request, its messages as "type content"
	sent     int
}

func start(t *testing.T) *client {
	t.Helper()
	c := &client{t: t, incoming: make(chan Message, 10000), seen: map[string][]string{}}
	var err error
	c.kernel, err = New(worker.Options{}, c.take)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.kernel.Close)
	return c
}

func (c *client) take(m Message) { c.incoming <- m }

func (c *client) send(channel Channel, kind string, content object) (id string) {
	c.t.Helper()
	c.sent++
	id = fmt.Sprint(c.sent)
	m := Message{channel, marshal(header{ID: id, Type: kind}), emptyObject, emptyObject, marshal(content), nil}
	if err := c.kernel.Handle(m, c.take); err != nil {
		c.t.Fatal(err)
	}
	return id
}

// until reads messages until one for the request holds text, and returns all that the request has had, a line each.
func (c *client) until(id, text string) string {
	c.t.Helper()
	for !slices.ContainsFunc(c.seen[id], func(line string) bool { return strings.Contains(line, text) }) {
		select {
		case m := <-c.incoming:
			var own, parent header
			_, _ = json.Unmarshal(m.Header, &own), json.Unmarshal(m.Parent, &parent)
			c.seen[parent.ID] = append(c.seen[parent.ID], own.Type+" "+string(m.Content))
		case <-time.After(3 * time.Minute): // the first cell on a machine builds a cache
			c.t.Fatalf("no %q in %q", text, c.seen[id])
		}
	}
	return strings.Join(c.seen[id], "\n")
}

func (c *client) wait(id string) string {
	c.t.Helper()
	return c.until(id, `"idle"`)
}

func (c *client) ask(kind string, content object) string {
	c.t.Helper()
	return c.wait(c.send(Shell, kind+"_request", content))
}

func (c *client) run(code string) string {
	c.t.Helper()
	return c.ask("execute", object{"code": code})
}

// want checks that got holds the parts, in order.
func (c *client) want(got string, parts ...string) {
	c.t.Helper()
	rest := got
	for _, part := range parts {
		var found bool
		_, rest, found = strings.Cut(rest, part)
		if !found {
			c.t.Errorf("%s is missing or out of order in:\n%s", part, got)
			return
		}
	}
}

func TestExecute(t *testing.T) {
	c := start(t)
	got := c.run(`fmt.Print("<é>"); 6 * 7`)
	if want := `status {"execution_state":"busy"}
execute_input {"code":"fmt.Print(\"<é>\"); 6 * 7","execution_count":1}
stream {"name":"stdout","text":"<é>"}
execute_result {"data":{"text/plain":"42"},"execution_count":1,"metadata":{}}
execute_reply {"execution_count":1,"payload":[],"status":"ok","user_expressions":{}}
status {"execution_state":"idle"}`; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	got = c.ask("execute", object{"code": `x := 5; fmt.Print(x); x`, "silent": true})
	if strings.Count(got, "\n") != 2 {
		t.Errorf("a silent cell sent:\n%s", got)
	}
	c.want(c.ask("execute", object{"code": "x", "store_history": false}), `"5"`, `execute_reply {"execution_count":1`)
	c.want(c.run("nonsense"), `error {"ename":"CompileError"`, "In[2]", `execute_reply`, `"execution_count":2`,
		`"status":"error"`)
	c.want(c.ask("execute", object{"code": "x++", "user_expressions": object{"a": "x * 2", "b": "y"}}),
		`"a":{"data":{"text/plain":"12"}`, `"status":"ok"`, `"b":{"ename":"CompileError"`, `"status":"error"`)
	c.want(c.run(`fmt.Print("old\033[H\033[2Jnew")`), "clear_output", `"text":"new"`)
	c.want(c.run("strings.Cut?"), `"payload":[{"data":`, "func ", `"source":"page"`)
	c.want(c.run(`import "github.com/gophernb/gophernb/stdlib/display"
h := display.Live(display.Bundle{display.Text: "one"})
fmt.Print("between")
h.Update(display.Bundle{display.Text: "two"})`),
		`display_data {"data":{"text/plain":"one"}`, "display_id", "between",
		`update_display_data {"data":{"text/plain":"two"}`, "display_id")
}

func TestJSONIsEncodedOnce(t *testing.T) {
	c := start(t)
	const forms = `{"application/geo+json":[1],"application/json":{"a":1e400},` +
		`"application/x+json":"{","text/plain":"2"}`
	c.want(c.ask("execute", object{"user_expressions": object{"b": "b"}, "code": `b := display.Bundle{
		"application/json": "{\"a\": 1e400}\n", "application/geo+json": "[1]",
		"application/x+json": "{", "text/plain": "2",
	}
	display.Live(b).Update(b)
	b`}), "display_data", forms, "update_display_data", forms, "execute_result", forms, "user_expressions", forms)
}

func TestAGoroutinePrintsUnderItsOwnCell(t *testing.T) {
	c := start(t)
	first := c.send(Shell, "execute_request", object{"code": `gate, done := make(chan bool), make(chan bool)
		go func() {
			<-gate
			fmt.Println("A1")
			fmt.Fprintf(os.Stderr, "A2")
			Show("A3")
			os.Stdout.WriteString("A4")
			Show(0)
			log.Print("A5")
			println("A6")
			slog.Info("A7")
			Show(0)
			w := bufio.NewWriter(os.Stdout)
			w.WriteString("A8")
			w.Flush()
			func(w io.Writer) { w.Write([]byte("A through an interface")) }(os.Stdout)
			bytes.NewBufferString("A from a buffer").WriteTo(os.Stdout)
			json.NewEncoder(os.Stdout).Encode("A9")
			close(done)
		}()`})
	c.wait(first)
	second := c.run(`fmt.Print("B1"); close(gate); <-done; fmt.Print("B2")`)
	c.want(second, `"text":"B1`, `B2"}`)
	if strings.Contains(second, "A") {
		t.Errorf("the second cell got\n%s", second)
	}
	c.want(c.until(first, "A9"), "idle", `"stdout","text":"A1\n"`, `"stderr","text":"A2"`, "display_data", "A3",
		`"text":"A4"`, "A5", "A6", "A7", "A8", "A through an interface", "A from a buffer", "A9")
}

func TestStopOnError(t *testing.T) {
	c := start(t)
	for stop, status := range map[bool]string{true: "aborted", false: "ok"} {
		c.send(Shell, "execute_request",
			object{"code": `time.Sleep(50 * time.Millisecond); panic("no")`, "stop_on_error": stop})
		cell := c.send(Shell, "execute_request", object{"code": "1"})
		other := c.send(Shell, "comm_info_request", nil)
		c.want(c.wait(cell), "busy", "execute_reply", `"status":"`+status+`"`)
		c.want(c.wait(other), `"comms":{},"status":"ok"`)
		c.want(c.run("2"), "execute_result")
	}
}

func TestInputAndInterrupt(t *testing.T) {
	c := start(t)
	const code = `var name string; fmt.Print("Name? "); _, err := fmt.Scan(&name); fmt.Print("<", name, err, ">")`
	c.want(c.run(code), "<EOF>")
	c.send(Stdin, "input_reply", object{"value": "unasked"})
	for answer, want := range map[string]string{"Ada": "<Ada<nil>>", "\x04": "<EOF>"} {
		id := c.send(Shell, "execute_request", object{"code": code, "allow_stdin": true})
		c.want(c.until(id, "input_request"), `"text":"Name? "`, "input_request")
		c.send(Stdin, "input_reply", object{"value": answer})
		c.want(c.wait(id), want)
	}

	id := c.send(Shell, "execute_request", object{"code": code, "allow_stdin": true})
	c.until(id, "input_request")
	c.want(c.ask("complete", object{"code": "nam", "cursor_pos": 3}), `"name"`)
	c.want(c.wait(c.send(Control, "interrupt_request", nil)), `interrupt_reply {"status":"ok"}`)
	c.want(c.wait(id), "input_request", "busy", `"ename":"Interrupted"`)
}

func TestHelp(t *testing.T) {
	c := start(t)
	c.want(c.ask("complete", object{"code": `"😀é" + fmt.Sprintl; 1`, "cursor_pos": 18}),
		`"cursor_end":18,"cursor_start":11,"matches":["Sprintln"]`, `"type":"function"`)
	c.want(c.ask("complete", object{"code": `zzz`, "cursor_pos": 99}), `"cursor_end":3,"cursor_start":3,"matches":[]`)
	c.want(c.ask("inspect", object{"code": `"😀😀😀" + strings.ToUpper`, "cursor_pos": 18}), "ToUpper", `"found":true`)
	c.want(c.ask("inspect", object{"code": "", "cursor_pos": -1}), `{"data":{},"found":false`)
	for code, status := range map[string]string{"x := 1": "complete", "for {": "incomplete", "x?": "complete"} {
		c.want(c.ask("is_complete", object{"code": code}), `"status":"`+status+`"`)
	}
}

func TestOddRequests(t *testing.T) {
	c := start(t)
	c.want(c.ask("execute", object{"code": 5}), "execute_reply", "malformed", `"status":"error"`)
	c.want(c.ask("debug", nil), "debug_reply", "does not support")
	c.want(c.wait(c.send(Shell, "comm_open", object{"comm_id": "c1"})), `comm_close {"comm_id":"c1"`)
	c.want(c.ask("kernel_info", nil), `"name":"go"`, `"protocol_version":"5.3"`)
	c.want(c.wait(c.send(Control, "shutdown_request", object{"restart": true})),
		`shutdown_reply {"restart":true,"status":"ok"}`)
	<-c.kernel.Done()
}

func TestHistory(t *testing.T) {
	var h history
	for _, input := range []string{"a[0]", "b\n+1", "a[0]", "c"} {
		h.add(input)
	}
	h.setOutput("3")
	for query, want := range map[string]string{
		`"tail", "n": 2, "output": true`:              `[[1,3,["a[0]",null]],[1,4,["c","3"]]]`,
		`"tail", "n": 0`:                              `[]`,
		`"range", "start": 2, "stop": 3`:              `[[1,2,"b\n+1"]]`,
		`"range", "session": 1, "start": 4`:           `[[1,4,"c"]]`,
		`"range", "session": -1`:                      `[]`,
		`"search", "pattern": "a[?]"`:                 `[[1,1,"a[0]"],[1,3,"a[0]"]]`,
		`"search", "pattern": "a*", "unique": true`:   `[[1,3,"a[0]"]]`,
		`"search", "pattern": "b*1", "n": null`:       `[[1,2,"b\n+1"]]`,
		`"search", "pattern": "*", "n": 1, "raw": {}`: `[[1,4,"c"]]`,
	} {
		r := &request{Message: Message{Content: json.RawMessage(`{"hist_access_type": ` + query + "}")}}
		if got := string(marshal(with(r, historyQuery{}, h.query)["history"])); got != want {
			t.Errorf("%s: got %s, want %s", query, got, want)
		}
	}
}
