package worker

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/gophernb/gophernb/dsl"
	"github.com/gophernb/gophernb/internal/hosting"
	"github.com/gophernb/gophernb/stdlib/display"
)

func TestMain(m *testing.M) {
	serveIfWorker(func(o dsl.Options) (evaluator, error) {
		if os.Getenv("FAKE_BROKEN") != "" {
			return nil, errors.New("no Go here")
		}
		return &fake{options: o, interrupts: make(chan struct{}, 1), lines: bufio.NewReader(os.Stdin)}, nil
	})
	if os.Getenv("FAKE_HOST") != "" {
		// A host to be killed. It prints the ids of its worker and of that one's child.
		c, _ := Start(Options{})
		_, _ = c.Run(dsl.Cell{Source: "pid; child; hang"}, IO{Output: func(e Event) { fmt.Print(e.Text) }})
	}
	m.Run()
}

var spins atomic.Int64

// A fake evaluates cells that are commands separated by semicolons. The commands do, in compiled code,
// what the real evaluator would catch or be slow to do.
type fake struct {
	options    dsl.Options
	interrupts chan struct{}
	lines      *bufio.Reader
}

func (f *fake) Host() hosting.Host { return hosting.Plain{} }

func (f *fake) Run(c dsl.Cell) (display.Bundle, *dsl.Error) {
	f.interrupted() // too late for the last cell
	for command := range strings.SplitSeq(c.Source, "; ") {
		name, arg, _ := strings.Cut(command, " ")
		f.do(name, arg)
	}
	if f.interrupted() {
		return nil, failure("Interrupted", "interrupted")
	}
	return display.Bundle{display.Text: "done"}, nil
}

func (f *fake) interrupted() bool {
	select {
	case <-f.interrupts:
		return true
	default:
		return false
	}
}

// do runs a command that prints or shows, and passes on any other.
func (f *fake) do(name, arg string) {
	n, _ := strconv.Atoi(arg)
	switch name {
	case "out":
		fmt.Print(arg)
	case "err":
		fmt.Fprint(os.Stderr, arg)
	case "builtin":
		print(arg)
	case "show":
		display.Show(display.Bundle{display.Text: arg})
	case "shows":
		for range n {
			f.do("show", "x")
		}
	case "updates":
		h := display.Live(display.Bundle{display.Text: "0"})
		for i := range n {
			h.Update(display.Bundle{display.Text: fmt.Sprint(i + 1)})
		}
	case "lines":
		for i := range n {
			fmt.Println("line", i)
		}
	case "turns":
		for i := range n {
			fmt.Println(i)
			fmt.Fprintln(os.Stderr, i)
		}
	case "euros":
		fmt.Print(strings.Repeat("€", n))
	case "later":
		time.AfterFunc(20*time.Millisecond, func() { _, _ = f.Run(dsl.Cell{Source: arg}) })
	default:
		f.useSystem(name, arg)
	}
}

// useSystem runs a command that reads input or uses the process, and passes on any other.
func (f *fake) useSystem(name, arg string) {
	switch name {
	case "sh":
		cmd := exec.Command("sh", "-c", arg)
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		_ = cmd.Run()
	case "child":
		cmd := exec.Command("sleep", "100")
		_ = cmd.Start()
		fmt.Println(cmd.Process.Pid)
	case "pid":
		fmt.Println(os.Getpid())
	case "where":
		dir, _ := os.Getwd()
		fmt.Print(dir, os.Args)
	case "scan":
		var word string
		_, err := fmt.Scan(&word)
		fmt.Printf("<%s %v>", word, err)
	case "readline":
		line, err := f.lines.ReadString('\n')
		fmt.Printf("<%d %v>", len(line), err)
	case "readall":
		all, _ := io.ReadAll(os.Stdin)
		fmt.Printf("%q", all)
	case "close":
		closeAll(os.Stdin, os.Stdout, os.Stderr)
	case "collect":
		runtime.GC()
		time.Sleep(10 * time.Millisecond) // for finalizers
	case "var":
		f.options.Committed(dsl.Cell{Source: arg})
	default:
		f.misbehave(name, arg)
	}
}

// misbehave runs a command that hangs or crashes.
func (f *fake) misbehave(name, arg string) {
	n, _ := strconv.Atoi(arg)
	switch name {
	case "wait":
		<-f.interrupts
		f.Interrupt() // for Run to find. A plain send could block, since the worker repeats its interrupt.
	case "spin":
		var spinners sync.WaitGroup
		for range n {
			spinners.Go(func() {
				for len(f.interrupts) == 0 {
					spins.Add(1)
				}
			})
		}
		spinners.Wait()
	case "hang":
		time.Sleep(time.Hour)
	case "unlock":
		new(sync.Mutex).Unlock()
	case "map":
		m := map[int]int{}
		for range 4 {
			go func() {
				for i := 0; ; i++ {
					m[i%1000] = i
				}
			}()
		}
		f.do("hang", "")
	case "recurse":
		debug.SetMaxStack(1 << 20)
		var deep func(int) int
		deep = func(n int) int { return deep(n+1) + 1 }
		deep(0)
	case "hog":
		for all := []string{""}; len(all) > 0; {
			all = append(all, strings.Repeat("x", 1<<20))
		}
	case "panic":
		go panic("boom")
		f.do("hang", "")
	case "kill":
		self, _ := os.FindProcess(os.Getpid())
		_ = self.Kill()
		f.do("hang", "")
	case "exit":
		syscall.Exit(n)
	default:
		panic("no command " + name)
	}
}

func (f *fake) Interrupt() {
	select {
	case f.interrupts <- struct{}{}:
	default:
	}
}

func (f *fake) Restore(cells []dsl.Cell) (lost []string) {
	for _, c := range cells {
		if c.Source == "poison" {
			f.do("unlock", "")
		}
		lost = append(lost, c.Source)
	}
	return lost
}

func (f *fake) Complete(source string, offset int) dsl.Completion {
	return dsl.Completion{End: offset, Matches: []dsl.Match{{Text: source[:offset] + "!"}}}
}

func (f *fake) Inspect(source string, _ int, detail bool) display.Bundle {
	return display.Bundle{display.Text: fmt.Sprint(source, " ", detail)}
}
