package interrupt

import "github.com/gophernb/gophernb/internal/hosting"

// An Owner is a piece of work that the host stops as a whole, such as a cell.
// A goroutine has the owner of the goroutine that started it. A goroutine that outlives that work and serves others,
// as the workers of a pool do, must say whose work it is doing by calling the owner's Do.
type Owner hosting.Owner

// Current returns the owner of the calling goroutine. Owners can be compared.
func Current() Owner { return hosting.Current().Owner() }
