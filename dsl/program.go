package dsl

import (
	"flag"
	"log"
	"net/http"
	"net/rpc"
	"os"
	"runtime"
)

// startProgram gives a cell with a package clause the fresh state of a process, as far as programs commonly rely on it.
// The result undoes the settings that would surprise later cells.
func startProgram() (end func()) {
	http.DefaultServeMux, rpc.DefaultServer = http.NewServeMux(), rpc.NewServer()
	flag.CommandLine = flag.NewFlagSet(os.Args[0], flag.ExitOnError)
	flag.CommandLine.Usage = func() { flag.Usage() }
	cores, flags, prefix, output := runtime.GOMAXPROCS(0), log.Flags(), log.Prefix(), log.Writer()
	return func() {
		if runtime.GOMAXPROCS(0) != cores {
			runtime.GOMAXPROCS(cores)
		}
		log.SetFlags(flags)
		log.SetPrefix(prefix)
		log.SetOutput(output)
	}
}
