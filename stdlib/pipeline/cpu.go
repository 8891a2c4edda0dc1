package pipeline

import (
	"cmp"
	"fmt"
	"strings"
)

// A CPU describes a processor. The zero value is the textbook's: it has the stages IF, ID, EX, MEM and WB, is one
// instruction wide, forwards results, and guesses that branches are not taken. A field that is zero has its default.
type CPU struct {
	// Depth is the number of stages, 5 by default. Further stages lengthen IF. A branch is decided in EX,
	// so a wrong guess costs Depth-3 cycles.
	Depth int
	// Width is how many instructions may enter each stage in a cycle, 1 by default.
	Width int
	// NoForwarding lets a value be used only after its WB.
	NoForwarding bool

	Predictor Predictor
	// Targets is the size of the direct-mapped branch target buffer; by default there is none.
	// A target that is not in it is known only after ID, or for jalr after EX.
	Targets int

	// OutOfOrder lets an instruction start EX when its operands are ready, before earlier ones. WB stays in order.
	OutOfOrder bool
	// Window is the most instructions between ID and WB when out of order, 32 by default.
	Window int
	// NoRenaming makes an instruction wait for earlier ones that read or write the register which it writes.
	NoRenaming bool

	// SharedMemory makes one memory serve instructions and data.
	// Nothing is fetched in a cycle in which a load or store starts MEM.
	SharedMemory bool
	// MemoryPorts is how many loads and stores may start MEM in a cycle, 1 by default.
	MemoryPorts int
	// Multipliers is how many mul, div and rem may be at work at once, 1 by default.
	Multipliers int
	// MulCycles and DivCycles are their times in EX, 3 and 10 by default.
	// LoadCycles is a load's time in MEM, 1 by default.
	MulCycles, DivCycles, LoadCycles int
}

// A Predictor guesses whether a branch is taken.
// The dynamic predictors keep a counter for each branch, and first guess "not taken".
type Predictor int

// The predictors.
const (
	NotTaken      Predictor = iota
	Taken                   // always
	BackwardTaken           // if the target is not after the branch, as in a loop
	OneBit                  // as the last time
	TwoBit                  // by a saturating counter, which forgives one exception
	NoPrediction            // fetch waits for every branch
)

func (p Predictor) String() string {
	if p < NotTaken || p > NoPrediction {
		return fmt.Sprintf("Predictor(%d)", int(p))
	}
	return [...]string{"not taken", "taken", "backward taken", "one bit", "two bits", "no prediction"}[p]
}

// complete returns c with its defaults filled in, or panics if a field is out of range.
func (c CPU) complete() CPU {
	field := func(name string, value *int, usual, least, most int) {
		*value = cmp.Or(*value, usual)
		if *value < least || *value > most {
			fail("%s is %d, but must be from %d to %d", name, *value, least, most)
		}
	}
	field("Depth", &c.Depth, 5, 5, 32)
	field("Width", &c.Width, 1, 1, 16)
	field("Predictor", (*int)(&c.Predictor), 0, 0, int(NoPrediction))
	field("Targets", &c.Targets, 0, 0, 1<<16)
	field("Window", &c.Window, 32, 1, 512)
	field("MemoryPorts", &c.MemoryPorts, 1, 1, 16)
	field("Multipliers", &c.Multipliers, 1, 1, 16)
	field("MulCycles", &c.MulCycles, 3, 1, 100)
	field("DivCycles", &c.DivCycles, 10, 1, 100)
	field("LoadCycles", &c.LoadCycles, 1, 1, 500)
	return c
}

// String names the depth, and whatever else differs from the default.
func (c CPU) String() string {
	parts := []string{fmt.Sprint(cmp.Or(c.Depth, 5), " stages")}
	flag := func(set bool, text string) {
		if set {
			parts = append(parts, text)
		}
	}
	number := func(value, usual int, format string) { flag(value != 0 && value != usual, fmt.Sprintf(format, value)) }
	usual := CPU{}.complete()
	number(c.Width, usual.Width, "%d wide")
	flag(c.OutOfOrder, "out of order")
	number(c.Window, usual.Window, "window of %d")
	flag(c.NoRenaming, "no renaming")
	flag(c.NoForwarding, "no forwarding")
	flag(c.Predictor != NotTaken, c.Predictor.String())
	number(c.Targets, usual.Targets, "%d targets")
	flag(c.SharedMemory, "shared memory")
	number(c.MemoryPorts, usual.MemoryPorts, "%d memory ports")
	number(c.Multipliers, usual.Multipliers, "%d multipliers")
	number(c.MulCycles, usual.MulCycles, "mul in %d")
	number(c.DivCycles, usual.DivCycles, "div in %d")
	number(c.LoadCycles, usual.LoadCycles, "load in %d")
	return strings.Join(parts, ", ")
}
