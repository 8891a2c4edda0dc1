//go:build !amd64

package callers

import "runtime"

// Hash returns a hash of the innermost return addresses on the stack.
func Hash() (hash uint64) {
	var pcs [128]uintptr
	for _, pc := range pcs[:runtime.Callers(2, pcs[:])] {
		hash = (hash + uint64(pc)) * 0x9e3779b97f4a7c15
	}
	return hash
}
