package clock

// Lamport is a logical clock, and also a reading of one. Its zero value is a clock before its first event.
//
// If e happened before f, then e's reading is less than f's. The converse does not hold.
//
// Source: Lamport, 1978.
type Lamport int

// Tick counts an event of the node's own, such as a send, and returns its stamp.
func (l *Lamport) Tick() Lamport {
	*l++
	return *l
}

// Receive counts the receipt of a message with the given stamp, and returns the stamp of that event.
func (l *Lamport) Receive(stamp Lamport) Lamport {
	*l = max(*l, stamp)
	return l.Tick()
}

// Precedes orders the stamps of all nodes totally: by time, and equal times by id.
func Precedes(a Lamport, idA int, b Lamport, idB int) bool {
	if a == b {
		return idA < idB
	}
	return a < b
}
