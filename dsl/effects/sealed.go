package effects

import "strings"

// libraryPrefix begins the path of each package of gophernb's own library.
const libraryPrefix = "github.com/gophernb/gophernb/stdlib/"

// InLibrary reports whether a package belongs to gophernb's own library.
func InLibrary(path string) bool { return strings.HasPrefix(path, libraryPrefix) }

// IsSealed reports whether a package is one of the simulators that call the user's code. Their functions change
// none of the user's memory, and the user's code cannot change theirs.
func IsSealed(path string) bool {
	if !InLibrary(path) {
		return false
	}
	switch root, _, _ := strings.Cut(path[len(libraryPrefix):], "/"); root {
	case "sim", "check", "threads", "sweep", "internal":
		return true
	}
	return false
}
