package callers

// Hash returns a hash of the return addresses on the stack.
// It follows frame pointers, which is many times faster than [runtime.Callers].
func Hash() uint64
