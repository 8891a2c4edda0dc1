package hosting

// A Watch makes sure that some calls of the user's code depend on their arguments alone, and change nothing else.
//
// Memory is shared if it can be reached from the roots of the watch, or from a variable that the code uses and that is
// older than the watch. Code is stopped when it is about to write such memory, read the clock, draw a random number,
// or do anything else whose effect reaches beyond the call.
type Watch interface {
	// Do calls f, and watches all of the user's code that f leads to. Any number of goroutines may call Do at once.
	// If the code was stopped, Do says why, as in "writes the shared variable ready at In[3]:7".
	Do(rules Rules, f func()) (fault string)
	// Close ends the watch. A process has one watch at a time, except that code in Do may open another.
	Close()
}

// Rules vary what one call of [Watch.Do] allows.
type Rules struct {
	// Choose, if set, decides the order of maps wherever that may matter. It returns a number below n.
	Choose func(n int) int
	// Others are further values, such as functions, whose memory counts as shared.
	Others []any

	// Foresees stops the code before it gives shared memory to a library function that could change it.
	// Otherwise the code is stopped after the call, if the memory has changed.
	Foresees bool
	// Silent stops the code before it prints or shows anything.
	Silent bool
	// AllowsWrites lets the code write shared memory, and AllowsEffects lets it do all the rest.
	AllowsWrites, AllowsEffects bool
}
