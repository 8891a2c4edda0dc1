package sim

import (
	"fmt"
	"go/token"
	"strings"

	"github.com/gophernb/gophernb/internal/hosting"
)

// checkTypeName returns an error if no type of the program has the name. It is not enough that a name is close to
// that of a type that was sent, because a run may send a Ping and no Pong.
func checkTypeName(function, name string) error {
	if token.IsIdentifier(name) && hosting.Current().LacksType(name) {
		return fmt.Errorf("%s(%q): no type has that name", function, name)
	}
	return nil
}

// checkSpelling panics if given is the name of a type but for its case, a package or a *.
func checkSpelling(function, given, name string) {
	if given != name && strings.EqualFold(given[strings.LastIndexAny(given, ".*")+1:], name) {
		panic(fmt.Errorf("sim: %s(%q): did you mean %q?", function, given, name))
	}
}
