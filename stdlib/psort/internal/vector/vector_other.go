//go:build !amd64 || purego

package vector

const supported = false

// Partition leaves all keys to the caller, for there is no kernel for this processor.
func Partition[K Integer](x []K, pivot K) (k, done int) { return 0, 0 }

// Sort declines.
func Sort[K Integer](x []K) bool { return false }
