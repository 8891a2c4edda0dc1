package replace

import (
	"fmt"
	"log"
	"path/filepath"
	"regexp"
	"sync"

	"github.com/gophernb/gophernb/internal/hosting"
)

// addLogging adds the replacements for package log, which would name gophernb's own files and end the process.
func addLogging(replacements map[string]any) {
	for name, then := range map[string]func(text string){
		"Print": func(string) {},
		"Fatal": func(string) { exit(1) },
		"Panic": func(text string) { panic(text) },
	} {
		write := func(l *log.Logger, text string) {
			logAtCaller(l, text)
			then(text)
		}
		replacements["log."+name] = func(v ...any) { write(log.Default(), fmt.Sprint(v...)) }
		replacements["log."+name+"ln"] = func(v ...any) { write(log.Default(), fmt.Sprintln(v...)) }
		replacements["log."+name+"f"] = func(format string, v ...any) {
			write(log.Default(), fmt.Sprintf(format, v...))
		}
		replacements["(*log.Logger)."+name] = func(l *log.Logger, v ...any) { write(l, fmt.Sprint(v...)) }
		replacements["(*log.Logger)."+name+"ln"] = func(l *log.Logger, v ...any) { write(l, fmt.Sprintln(v...)) }
		replacements["(*log.Logger)."+name+"f"] = func(l *log.Logger, format string, v ...any) {
			write(l, fmt.Sprintf(format, v...))
		}
	}
}

// logging orders the lines that name a file, for each has a logger of its own.
var logging sync.Mutex

// markTimeStamps marks the date and time in a logger's lines as measurements, but not the messages after them.
func markTimeStamps(l *log.Logger) {
	const date, clock = `\d{4}/\d\d/\d\d `, `\d\d:\d\d:\d\d(\.\d{6})? `
	prefix := ""
	if l.Flags()&log.Lmsgprefix == 0 {
		prefix = regexp.QuoteMeta(l.Prefix())
	}
	hosting.SendMark(hosting.MarkPattern, "(?m)^"+prefix+"("+date+clock+"|"+date+"|"+clock+")")
}

func logAtCaller(l *log.Logger, text string) {
	if l.Flags()&(log.Ldate|log.Ltime|log.Lmicroseconds) != 0 {
		markTimeStamps(l)
	}
	const withFile = log.Lshortfile | log.Llongfile
	if flags, prefix := l.Flags(), l.Prefix(); flags&withFile != 0 {
		_, file, line, _ := caller(0)
		if flags&log.Lshortfile != 0 {
			file = filepath.Base(file)
		}
		if flags&log.Lmsgprefix != 0 {
			prefix, text = "", prefix+text
		}
		l, text = log.New(l.Writer(), prefix, flags&^withFile), fmt.Sprintf("%s:%d: %s", file, line, text)
		logging.Lock()
		defer logging.Unlock()
	}
	_ = l.Output(0, text)
}
