package pipeline

// A Vector is the width in bits of a family of SIMD instructions.
// The simulated processors have no such instructions; package linalg uses the real ones.
type Vector int

// The widths of x86's families.
const (
	AVX    Vector = 256
	AVX2   Vector = 256
	AVX512 Vector = 512
)

// Lanes returns how many numbers of so many bits one instruction works on.
func (v Vector) Lanes(bits int) int {
	if bits < 1 || int(v)%bits != 0 {
		fail("numbers of %d bits do not fill a vector of %d", bits, v)
	}
	return int(v) / bits
}
