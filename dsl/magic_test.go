package dsl_test

import (
	"flag"
	"os"
	"runtime"
	"slices"
	"testing"
	"time"
)

func TestMagicsAmongGo(t *testing.T) {
	d := newDesk(t)
	d.prints("x := 1\n!echo shell\n  %time y := x +\n\t1\nfmt.Println(y)\ny * 21", "shell\nWall time: ", "\n2\n42")
	d.prints("%%time\n!echo inside\n6 * 7\n// the end", "inside\nWall time: ", "CPU time: ", "42")
	d.prints("%time for range 2 {\n\tfmt.Print(\"a\")\n}\n", "aaWall")
	d.prints("func f() int { return 5 }\n%%\nfmt.Println(f(), g())\nfunc g() int { return 6 }", "5 6")
	d.prints("!echo windows\r\n%time 1\r\n", "windows\n")
}

func TestGonbsMagics(t *testing.T) {
	t.Setenv("GREETING", "")
	args, flags := os.Args, flag.CommandLine
	defer func() { os.Args, flag.CommandLine = args, flags }()
	flag.CommandLine = flag.NewFlagSet("", flag.ExitOnError)
	d := newDesk(t)
	d.prints("var who = flag.String(`who`, ``, ``)\n%% --who=\"wide world\" rest\n"+
		"fmt.Println(*who, flag.Args(), len(os.Args))", "wide world [rest] 3")
	d.prints("%env GREETING good day\n%main\nos.Getenv(`GREETING`)", "good day")
	d.prints("%% one two\nos.Args[1:]", "[one two]")
	if runtime.GOOS == "windows" {
		d.prints("%args C:\\a \"b\\c d\"\nos.Args[1:]", `[C:\a b\c d]`)
	}
	d.prints("%main --who=main\n*who", "main")
	d.prints("func main() { fmt.Print(*who) }", "main")
	d.prints("%% // a remark\nlen(os.Args)", "2")
	d.fails("%% race\nfmt.Print(`ran`)", "UsageError", "leave out the space", "not ran")
	d.fails("%cd ..", "UsageError", "use os.Chdir")
	d.fails(`import "github.com/janpfeifer/gonb/gonbui"`, "CompileError", "work only in gonb")
	d.fails("%args -whom x", "MagicError", "but not defined: -whom")
	d.fails("%env GREETING", "UsageError", "usage: %env NAME=VALUE")
}

func TestPastedCharactersAreNamed(t *testing.T) {
	d := newDesk(t)
	d.fails("fmt.Println(“hi”)", "CompileError", "curly quotation mark", "not missing")
	d.fails("x := 1 – 2", "CompileError", "a dash", "type -", "not expected")
	d.fails("c := ‘a’", "CompileError", "a curly quote", "not expected")
	d.fails("a := 1\u200b", "CompileError", "an invisible character", "not expected")
	d.fails("s := „a“", "CompileError", "a typeset quotation mark")
	d.fails("a := 1\vb := 2", "CompileError", "a line break")
	d.fails("a :=\u00a01", "CompileError", "a no-break space")
}

func TestGoThatLooksLikeMagic(t *testing.T) {
	d := newDesk(t, "ok := false")
	for source, want := range map[string]string{
		"`\n%who\n!ls`":                          "\n%who\n!ls",
		"/*\n%who\n*/ 1":                         "1",
		"true &&\n\t// why\n\t!ok":               "true",
		"[]bool{\n!ok,\n}":                       "[true]",
		"!ok":                                    "true",
		"no := true\n!(no && ok)":                "true",
		"!strings.HasPrefix(\n\"ab\", \"a\",\n)": "false",
	} {
		if got := d.prints(source); got != want {
			t.Errorf("%q: got %q, want %q", source, got, want)
		}
	}
	d.fails("n := 1\n!ok || n > limit", "CompileError", "undefined: limit")
	if _, err := os.Stat("limit"); err == nil {
		t.Error("a mistake in Go ran in the shell")
	}
	d.prints("echo := 1\n!echo / 2", "/ 2")
	d.fails("!strings.HasPrefx(`a`, `b`)", "CompileError", "did you mean HasPrefix?")
}

func TestMagicErrors(t *testing.T) {
	d := newDesk(t)
	d.fails("!echo a\n\n%time missing", "CompileError", "In[1]:3:7: undefined: missing")
	d.fails("%%time\n!echo a\npanic(1)", "Panic", "In[2]:3", "not Wall")
	d.fails("fmt.Print(`ran`)\n%tme 1", "UsageError",
		"In[3]:2: there is no magic %tme (did you mean %time?)", "not ran")
	d.fails("!echo first\nx := )", "CompileError", "In[4]:2", "not first")
	d.fails("!exit 3\nfmt.Print(`ran`)", "ShellError", "In[5]:1: exit 3: exit status 3", "not ran")
	d.fails("%writefile a", "UsageError", "did you mean %%writefile?")
	d.fails("%matplotlib inline", "UsageError", "%help lists them")
	d.fails("%load", "UsageError", "usage: %load FILE")
	d.fails("%reset x", "UsageError", "usage: %reset")
	d.fails("%%writefile -a", "UsageError", "usage: %%writefile")
	d.fails("%load none.go", "MagicError", "none.go")
	d.fails("%load .", "MagicError", "is not a file")
	d.fails("a := 1\n%who\ngo func() { panic(`late`) }(); time.Sleep(time.Minute)", "Panic", "late")
}

func TestHelpMagic(t *testing.T) {
	d := newDesk(t)
	d.prints("%help", "%%writefile [-a] FILE", "!COMMAND")
	d.prints("%help writefile", "with -a")
	d.fails("%help woh", "UsageError", "did you mean %who?")
}

func TestWho(t *testing.T) {
	d := newDesk(t, "type T struct{ next *T }\nfunc (T) String() string { panic(1) }\n"+
		"func f() int { return 1 }\nfunc g() int { return f() }",
		"loop := &T{}; loop.next = loop\nbig := make([]int, 1e6)\ntext := \"a\\tb\"\n"+
			"m := map[int]int{1: 2}\nwait := time.Second\nconst c = 1.5",
		"func f() {}")
	d.prints("%who", "T.String", "&{&{…}}", "(1000000) [0 0 0", `"a\tb"`, "map of 1", "1s", "untyped float",
		"g no longer compiles since In[3]")
	d.prints("%reset\n%who", "Nothing is declared.")
}

func TestFiles(t *testing.T) {
	d := newDesk(t)
	d.prints("%%writefile \"my lab/a.go\"\nfunc half(n int) int {", "Wrote my lab/a.go")
	d.prints("%%writefile -a my lab/a.go\n\treturn 10 / n\n}\n%time 1")
	d.prints("%load my lab/a.go\nhalf(2)", "Wall", "5")
	d.fails("half(0)", "Panic", "my lab/a.go:2, in half")
	d.prints("%%writefile self\n%load ./self")
	d.fails("%load self", "MagicError", "loads itself")
	const fromNotepad = "\uFEFFpackage main\r\nfunc main() { fmt.Print(7) }\r\n"
	if err := os.WriteFile("saved.go", []byte(fromNotepad), 0o644); err != nil {
		t.Fatal(err)
	}
	d.prints("%load saved.go", "7")
}

func TestRestoreRepeatsNoMagic(t *testing.T) {
	d := newDesk(t, "gone := 1", "%%writefile a.go\nfunc loaded() int { return 1 }",
		"%reset\n!echo x > made\n%load a.go\n%time kept := 2\nfunc later() int { return 1 / (loaded() - 1) }")
	restored := newDesk(t)
	if lost := restored.Restore(d.committed); !slices.Equal(lost, []string{"kept"}) {
		t.Errorf("lost %v", lost)
	}
	restored.fails("later()", "Panic", "In[3]:5")
	if files, _ := os.ReadDir("."); len(files) > 0 {
		t.Errorf("Restore made %v", files)
	}
}

// interruptAt interrupts the session once the file exists.
func (d *desk) interruptAt(file string) {
	go func() {
		for d.Context().Err() == nil {
			if _, err := os.Stat(file); err == nil {
				d.Interrupt()
				return
			}
			time.Sleep(5 * time.Millisecond)
		}
	}()
}

func TestInterruptShell(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the command is for sh")
	}
	d := newDesk(t, "ended := make(chan bool)")
	d.interruptAt("started")
	d.fails("go func() { defer close(ended); time.Sleep(time.Hour) }()\n"+
		"!touch started; sleep 1000\nfmt.Print(`ran`)", "Interrupted", "not ran")
	d.prints("<-ended", "false")
}
