//go:build !amd64 || purego

package vector

func supported() (avx2, avx512 bool) { return false, false }

// Partition reports that it has not partitioned x, because there is no kernel for this processor.
func Partition[K Integer](x []K, pivot K) (k int, ok bool) { return 0, false }

// Sort reports that it has not sorted x.
func Sort[K Integer](x []K) bool { return false }
