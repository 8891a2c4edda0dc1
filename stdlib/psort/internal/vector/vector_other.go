//go:build !amd64 || purego

package vector

const supported = false

// Partition leaves all keys to the caller, because there is no kernel for this processor.
func Partition[K Integer](x []K, pivot K) (k, done int) { return 0, 0 }

// Sort reports that it has not sorted x.
func Sort[K Integer](x []K) bool { return false }
