package native

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/builtin"
	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/layout"
	"github.com/gophernb/gophernb/dsl/revision"
	"github.com/gophernb/gophernb/dsl/rt"
)

// support is the start of every plugin.
const support = `
// tabs is ir.Tab.
type tabs struct { current ptr; older *tabs }
func (t *tabs) has(tab ptr) bool {
	for t.current != tab { if t = t.older; t == nil { return false } }
	return true
}

// hide keeps p from escaping, for a callee that is known not to keep it.
func hide(p ptr) ptr { x := uintptr(p); return *(*ptr)(ptr(&x)) }

// A value escapes by being assigned to sink, which never happens.
var never bool
var sink any
`

// A hook is a function of the host that the plugin calls, with the signature that it has there.
type hook struct {
	name, signature string
	fn              any
}

func (c *Compiler) hooks(u *unit) []hook {
	// caught returns the panic in progress, given the one that was and what the runtime's recover has returned.
	caught := func(g *rt.Goroutine, p *rt.Panic, value any) *rt.Panic {
		if value != nil {
			return g.Caught(value)
		}
		return p
	}
	return []hook{
		{"poll", "()", rt.Poll},
		{"moved", "(int, ptr, uintptr) ptr", func(index int, args unsafe.Pointer, size uintptr) unsafe.Pointer {
			return c.moved(u, index, args, size)
		}},
		{"deferred", "(ptr, any, ptr) ptr", func(p *rt.Panic, value any, call func()) *rt.Panic {
			g := rt.Current()
			return g.Deferred(caught(g, p, value), call)
		}},
		{"rethrow", "(ptr)", func(p *rt.Panic) { rt.Current().Rethrow(p) }},
		{"newList", "() ptr", func() *rt.DeferList { return new(rt.DeferList) }},
		{"push", "(ptr, ptr)", (*rt.DeferList).Push},
		{"runList", "(ptr, any) ptr", func(list *rt.DeferList, value any) *rt.Panic {
			g := rt.Current()
			return list.Run(g, caught(g, nil, value))
		}},
		{"inlined", "(int)", func(index int) {
			rt.Poll()
			u.refuseIfReplaced(index)
		}},
		{"beginWait", "(ptr, bool, string) ptr", rt.BeginPlainWait},
		{"endWait", "(ptr, bool, string)", (*rt.Goroutine).EndPlainWait},
		{"trip", "(ptr)", rt.Trip},
		{"serve", "(ptr)", rt.Serve},
		{"failAssertion", "(ptr, ptr, ptr)", builtin.FailAssertion},
		{"mapNext", "(ptr, ptr, ptr) (ptr, ptr)", layout.MapNext},
		{"equal", "(ptr, ptr, ptr) bool", revision.Equal},
		{"equalInterfaces", "(words, words, ptr) bool", revision.EqualInterfaces},
		{"decodeRune", "(string) (int32, int)", utf8.DecodeRuneInString},
	}
}

// A file is the text of one unit while it is written. It has no address and no name from a cell,
// so the same code gives the same text in any session. The plugin's K holds the addresses.
type file struct {
	*unit
	twins
	text      strings.Builder
	imports   map[string]bool
	constant  map[unsafe.Pointer]int
	hooks     map[string]string // the expression for each
	callLines map[int32]bool    // the line numbers of direct calls
	redirects map[string]string // the name of the function that follows a redefinition, by signature
}

// glue is the line number of code that is no part of a traceback.
const glue = 999_999

// source returns the unit's text, and a profile to compile it with.
func (u *unit) source(hooks []hook) (text, profile string) {
	f := &file{
		unit:      u,
		twins:     twins{byType: map[reflect.Type]string{}, byText: map[string]string{}},
		imports:   map[string]bool{"unsafe": true},
		constant:  map[unsafe.Pointer]int{},
		hooks:     map[string]string{},
		redirects: map[string]string{},
		callLines: map[int32]bool{},
	}
	for _, h := range hooks {
		f.hooks[h.name] = fmt.Sprintf("(*(*func%s)(ptr(&%s)))", h.signature, f.address(layout.DataOf(h.fn)))
	}
	for i, fn := range u.Funcs {
		if u.whole[i] {
			fmt.Fprintln(&f.text, f.function(i, fmt.Sprint("f", i), nil, "", false))
			if u.hasBareForm(i) {
				fmt.Fprintln(&f.text, f.function(i, fmt.Sprint("bare", i), nil, "", true))
			}
			if fn.Captured > 0 {
				env := numbered("e", fn.Captured)
				fmt.Fprintf(&f.text, "/*line glue:%d*/func b%d(env []ptr) ptr {\n", glue+1, i)
				for j, name := range env {
					fmt.Fprintf(&f.text, "%s := env[%d]\n", name, j)
				}
				fmt.Fprintf(&f.text, "f := %s\nreturn *(*ptr)(ptr(&f))\n}\n", f.closure(fn, env, ""))
			}
		}
		for _, head := range u.loops[i] {
			f.text.WriteString(f.loop(i, head))
		}
	}
	f.placeVariables()
	var head strings.Builder
	for _, path := range slices.Sorted(maps.Keys(f.imports)) {
		fmt.Fprintf(&head, "import %s %q\n", importName(path), path)
	}
	tables := fmt.Sprintf("var K [%d]ptr\nvar Flags [%d]uint32\nvar Entries = []any{%s}\n",
		len(u.constants), len(u.Funcs)+1, join(u.entryNames()))
	parts := []string{"package main", head.String(), layout.PluginSource(), support, f.decls.String(), tables}
	return strings.Join(append(parts, f.text.String()), "\n"), f.profile()
}

// profile returns a made-up profile, in the compiler's own format, in which the calls of small functions are hot.
// The compiler then inlines them, as it would have done with their source, which counts for far less than our text.
// The path of the package stands in it as %[1]s.
func (f *file) profile() string {
	small := f.inlined()
	if len(small) == 0 {
		return ""
	}
	var text strings.Builder
	text.WriteString("GO PREPROFILE V1\n")
	for _, callee := range small {
		fmt.Fprintf(&text, "%%[1]s.none\n%%[1]s.f%d\n0 1\n%%[1]s.none\n%%[1]s.bare%[1]d\n0 1\n", callee)
	}
	// The compiler knows a call by its caller and by its line, which it counts from the caller's first line.
	// Inlining moves calls into other functions, so every caller gets every line.
	callers := append(f.entryNames(), numbered("f", len(f.Funcs))...)
	for _, caller := range slices.Compact(slices.Sorted(slices.Values(callers))) {
		for _, line := range slices.Sorted(maps.Keys(f.callLines)) {
			fmt.Fprintf(&text, "%%[1]s.%s\n%%[1]s.f%d\n%d 1\n", caller, small[0], line-(glue+1))
		}
	}
	return text.String()
}

// entryNames lists the functions that the host takes from the plugin.
func (u *unit) entryNames() (names []string) {
	for i, fn := range u.Funcs {
		if u.whole[i] {
			name := fmt.Sprint("f", i)
			if u.hasBareForm(i) {
				name = fmt.Sprint("bare", i)
			}
			names = append(names, name)
			if fn.Captured > 0 {
				names = append(names, fmt.Sprint("b", i))
			}
		}
		for _, head := range u.loops[i] {
			names = append(names, fmt.Sprintf("l%d_%d", i, head))
		}
	}
	return names
}

// address returns the expression for an address in the host.
func (f *file) address(p unsafe.Pointer) string {
	if p == nil {
		return "ptr(nil)"
	}
	i, ok := f.constant[p]
	if !ok {
		i = len(f.constants)
		f.constant[p], f.constants = i, append(f.constants, p)
	}
	return fmt.Sprintf("K[%d]", i)
}

func (f *file) word(t reflect.Type) string { return f.address(layout.Word(t)) }

// signature returns the twins of fn's parameters, the captured variables first, and of its results.
func (f *file) signature(fn *ir.Func) (in, out []string) {
	in = append(slices.Repeat([]string{"ptr"}, fn.Captured), f.list(slices.Collect(fn.Type.Ins()))...)
	return in, f.list(slices.Collect(fn.Type.Outs()))
}

// placeVariables notes where the table of addresses has those of the session's variables.
func (f *file) placeVariables() {
	f.variables = map[*ir.Variable]int{}
	for _, fn := range f.Funcs {
		for v := range fn.Variables {
			if slot, ok := f.constant[v.Address]; ok {
				f.variables[v] = slot
			}
		}
	}
}

// closure returns a function literal for fn with the given captured variables. The statement keep comes first in it.
// [rt.Captured] relies on the literal's file, and on the order in which it mentions its variables.
func (f *file) closure(fn *ir.Func, env []string, keep string) string {
	index := f.index[fn]
	if body := f.part(index, 0).Func; sizeOf(body) <= smallFunc && !has(body, ir.MakeClosure) {
		// The literal holds the body, because a second call would be felt.
		// A literal cannot be declared again, so it needs its flag only for the sake of what it calls, or of a watch.
		return f.function(index, "", env, keep, f.isQuick(index) && !has(fn, ir.Call) && !mayNeedWatch(fn))
	}
	in, out := f.signature(fn)
	args := numbered("a", len(in)-len(env))
	call := fmt.Sprintf("f%d(%s)", f.index[fn], join(slices.Concat(env, args)))
	if len(out) > 0 {
		call = "return " + call
	}
	params := join(declare(args, in[len(env):]))
	return fmt.Sprintf("/*line f%d:%d*/func(%s) (%s) { %s%s }", f.index[fn], glue+1, params, join(out), keep, call)
}

// mayNeedWatch reports whether a function writes memory and could be one that a simulator calls back, as an observer
// is. No such function takes and returns only numbers, so the bodies of parallel loops stay bare.
func mayNeedWatch(fn *ir.Func) bool {
	types := slices.AppendSeq(slices.Collect(fn.Type.Ins()), fn.Type.Outs())
	writes := []ir.Op{ir.Store, ir.MapUpdate, ir.Delete, ir.Append, ir.AppendSlice, ir.Copy}
	return slices.ContainsFunc(types, func(t reflect.Type) bool { return t.Kind() > reflect.Complex128 }) &&
		slices.ContainsFunc(writes, func(op ir.Op) bool { return has(fn, op) })
}

// redirect returns the name of a function that polls, and then calls what has replaced a function, if anything has.
// It does not let the arguments escape: see [Compiler.moved].
func (f *file) redirect(in, out []string) string {
	signature := f.funcType(in, out)
	if f.redirects[signature] != "" {
		return f.redirects[signature]
	}
	name, params, results := fmt.Sprint("redirect", len(f.redirects)), numbered("a", len(in)), numbered("o", len(out))
	f.redirects[signature] = name
	packed := f.alias("struct{" + strings.Join(declare(params, in), "; ") + "}")
	call := fmt.Sprintf("(*(*%s)(ptr(&to)))(%s)", signature, join(numbered("hidden.a", len(in))))
	if len(out) > 0 {
		call = join(results) + " = " + call
	}
	fmt.Fprintf(&f.decls, `//go:noinline
func %s(%s) (%s) {
	args := %s{%s}
	hidden := (*%[4]s)(hide(ptr(&args)))
	if to := %[6]s(index, ptr(hidden), unsafe.Sizeof(args)); to != nil {
		%s
		moved = true
	}
	return
}
`, name, join(append([]string{"index int"}, declare(params, in)...)), join(append(declare(results, out), "moved bool")),
		packed, join(params), f.hooks["moved"], call)
	return name
}
