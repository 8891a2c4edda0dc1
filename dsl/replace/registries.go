package replace

import (
	"database/sql"
	"database/sql/driver"
	"encoding/gob"
	"flag"
	"fmt"
	"net/http"
	"net/rpc"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gophernb/gophernb/dsl/cellrun"
	"github.com/gophernb/gophernb/dsl/layout"
	"github.com/gophernb/gophernb/dsl/rt"
)

// Packages flag, http, rpc and sql refuse a name that is registered twice, so a cell that registers one could not
// run again. With the functions in this file, a name from an earlier run of any cell is replaced,
// as a function is. A name that one run registers twice is still refused.
func addRegistries(all map[string]any) {
	addFlagDefiners(all)
	all["encoding/gob.RegisterName"] = registerNameWithGob
	all["database/sql.Register"] = registerDriver
	all["database/sql.Open"] = openDatabase
	all["database/sql.Drivers"] = driverNames

	all["(*net/http.ServeMux).Handle"] = handle
	all["(*net/http.ServeMux).HandleFunc"] = handleFunc
	all["net/http.Handle"] = func(pattern string, h http.Handler) { handle(http.DefaultServeMux, pattern, h) }
	all["net/http.HandleFunc"] = func(pattern string, f func(http.ResponseWriter, *http.Request)) {
		handleFunc(http.DefaultServeMux, pattern, f)
	}

	all["(*net/rpc.Server).Register"] = registerService
	all["(*net/rpc.Server).RegisterName"] = registerServiceAs
	all["(*net/rpc.Server).HandleHTTP"] = handleRPC
	all["net/rpc.Register"] = func(receiver any) error { return registerService(rpc.DefaultServer, receiver) }
	all["net/rpc.RegisterName"] = func(name string, receiver any) error {
		return registerServiceAs(rpc.DefaultServer, name, receiver)
	}
	all["net/rpc.HandleHTTP"] = func() { handleRPC(rpc.DefaultServer, rpc.DefaultRPCPath, rpc.DefaultDebugPath) }
}

// A registration is a name in a registry, such as a flag set, a mux or an RPC server.
type registration struct {
	registry any
	name     string
}

// registered has the run that made each registration.
var registered sync.Map

// replaces notes that the calling goroutine's run registers a name, and reports whether another run had it before.
func replaces(registry any, name string) bool {
	run := rt.Current().Group().CellRun
	before, existed := registered.Swap(registration{registry, name}, run)
	return existed && before.(*cellrun.Run) != run
}

// addFlagDefiners adds String, IntVar, Func and the others, as functions and as methods.
// They are the methods of a FlagSet that take both a name and a usage text.
func addFlagDefiners(all map[string]any) {
	for method := range reflect.TypeFor[*flag.FlagSet]().Methods() {
		params, results := slices.Collect(method.Type.Ins()), slices.Collect(method.Type.Outs())
		nameIndex := slices.Index(params, reflect.TypeFor[string]())
		takesUsage := slices.Contains(params[nameIndex+1:], reflect.TypeFor[string]())
		if nameIndex < 0 || !takesUsage || method.Name == "Set" {
			continue
		}
		define := func(args []reflect.Value) []reflect.Value {
			return defineFlag(method.Func, args, args[nameIndex].String())
		}
		defineOnCommandLine := func(args []reflect.Value) []reflect.Value {
			return define(append([]reflect.Value{reflect.ValueOf(flag.CommandLine)}, args...))
		}
		function := reflect.FuncOf(params[1:], results, false)
		all["(*flag.FlagSet)."+method.Name] = reflect.MakeFunc(method.Type, define).Interface()
		all["flag."+method.Name] = reflect.MakeFunc(function, defineOnCommandLine).Interface()
	}
}

// defineFlag calls a method that defines a flag. To replace a flag, it defines the new one in a set of its own,
// and copies that over the old one.
func defineFlag(method reflect.Value, args []reflect.Value, name string) []reflect.Value {
	set := args[0].Interface().(*flag.FlagSet)
	old := set.Lookup(name)
	if !replaces(set, name) || old == nil {
		return method.Call(args)
	}
	var scratch flag.FlagSet
	results := method.Call(append([]reflect.Value{reflect.ValueOf(&scratch)}, args[1:]...))
	*old = *scratch.Lookup(name)
	return results
}

// registerNameWithGob gives a type that has been declared again a name of its own, since gob keeps the old one.
func registerNameWithGob(name string, value any) {
	if replaces("gob", name) {
		defer func() {
			if recover() != nil {
				gob.RegisterName(fmt.Sprintf("%s at %p", name, reflect.TypeOf(value)), value)
			}
		}()
	}
	gob.RegisterName(name, value)
}

// Package sql cannot forget a driver, so one that replaces another is registered under an alias.
// An alias is the name, aliasMark and a number. driverAliases has the latest alias of each name.
var driverAliases sync.Map

const aliasMark = "\x00"

func registerDriver(name string, d driver.Driver) {
	alias := name
	if replaces("sql", name) {
		alias = fmt.Sprint(name, aliasMark, len(sql.Drivers()))
	}
	sql.Register(alias, d)
	driverAliases.Store(name, alias)
}

func openDatabase(name, source string) (*sql.DB, error) {
	if alias, ok := driverAliases.Load(name); ok {
		name = alias.(string)
	}
	return sql.Open(name, source)
}

func driverNames() []string {
	return slices.DeleteFunc(sql.Drivers(), func(name string) bool { return strings.Contains(name, aliasMark) })
}

// A route is a handler that can be replaced while its mux serves. A mux cannot forget a pattern.
type route struct{ current atomic.Pointer[http.Handler] }

func (r *route) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	(*r.current.Load()).ServeHTTP(w, request)
}

var (
	// routes has the route of each registration with a mux.
	routes sync.Map

	wildcardName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{\w+`) })
	registeredAt = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(` \(registered at .*?:\d+\)`) })
)

func handleFunc(mux *http.ServeMux, pattern string, f func(http.ResponseWriter, *http.Request)) {
	if f == nil {
		mux.HandleFunc(pattern, nil) // It panics.
	}
	handle(mux, pattern, http.HandlerFunc(f))
}

func handle(mux *http.ServeMux, pattern string, handler http.Handler) {
	if handler == nil {
		mux.Handle(pattern, nil) // It panics.
	}
	key := registration{mux, wildcardName().ReplaceAllString(pattern, "{")}
	old, exists := routes.Load(key)
	if replaces(mux, key.name) && exists {
		// The wildcards may have new names, which only a mux with the new pattern can fill in.
		inner := http.NewServeMux()
		addPattern(inner, pattern, handler)
		old.(*route).current.Store(new(http.Handler(inner)))
		return
	}
	r := new(route)
	r.current.Store(&handler)
	addPattern(mux, pattern, r)
	routes.Store(key, r)
}

// addPattern is mux.Handle. Its panic names the cell, where package http would name this file.
func addPattern(mux *http.ServeMux, pattern string, handler http.Handler) {
	failure := func() (value any) {
		defer func() { value = recover() }()
		mux.Handle(pattern, handler)
		return nil
	}()
	if failure != nil {
		_, cell, line, _ := caller(0)
		panic(fmt.Errorf("%s:%d: %s", cell, line, registeredAt().ReplaceAllString(fmt.Sprint(failure), "")))
	}
}

func registerService(server *rpc.Server, receiver any) error {
	forgetService(server, reflect.Indirect(reflect.ValueOf(receiver)).Type().Name())
	return server.Register(receiver)
}

func registerServiceAs(server *rpc.Server, name string, receiver any) error {
	forgetService(server, name)
	return server.RegisterName(name, receiver)
}

func forgetService(server *rpc.Server, name string) {
	if replaces(server, name) {
		layout.Services(server).Delete(name)
	}
}

// handleRPC is server.HandleHTTP. The handler of the debugging page is private to package rpc, which hands it
// only to the default mux, along with the server. So that page stays the one of the first server.
func handleRPC(server *rpc.Server, rpcPath, debugPath string) {
	handle(http.DefaultServeMux, rpcPath, server)
	if !replaces(http.DefaultServeMux, debugPath) {
		server.HandleHTTP(debugPath+"/server", debugPath)
	}
}
