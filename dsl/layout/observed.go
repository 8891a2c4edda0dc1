package layout

import (
	"sync"
	"time"
	"unsafe"
)

// SetLocked makes m look locked or unlocked. Nothing may be waiting for it.
func SetLocked(m *sync.Mutex, isLocked bool) {
	state := int32(0)
	if isLocked {
		state = 1
	}
	*(*int32)(unsafe.Pointer(m)) = state
}

// hchan is the runtime's channel.
type hchan struct {
	length, capacity   int
	buffer             unsafe.Pointer
	elementSize        uint16
	closed             uint32
	timer, elementType unsafe.Pointer
	sendAt, receiveAt  int
	receivers, senders waitQueue
	_                  unsafe.Pointer
	lock               uintptr
}

// A Channel is what a channel holds at one moment.
type Channel struct {
	Values     []unsafe.Pointer // the addresses of the buffered values, oldest first
	IsClosed   bool
	HasWaiters bool
	HasTimer   bool
}

// ChannelState looks at a channel, which is not nil, without changing it.
func ChannelState(channel unsafe.Pointer) Channel {
	c := (*hchan)(channel)
	state := Channel{IsClosed: c.closed != 0, HasTimer: c.timer != nil}
	state.HasWaiters = c.receivers.first != nil || c.senders.first != nil
	for i := range c.length {
		state.Values = append(state.Values, unsafe.Add(c.buffer, (c.receiveAt+i)%c.capacity*int(c.elementSize)))
	}
	return state
}

func probeObserved() bool {
	c := make(chan int, 2)
	c <- 1
	c <- 2
	<-c
	close(c)
	state := ChannelState(DataOf(c))
	timer := time.NewTimer(time.Hour)
	defer timer.Stop()
	var m sync.RWMutex
	SetLocked((*sync.Mutex)(unsafe.Pointer(&m)), true)
	isRight := len(state.Values) == 1 && *(*int)(state.Values[0]) == 2 && state.IsClosed && !state.HasWaiters
	return isRight && !state.HasTimer && ChannelState(DataOf(timer.C)).HasTimer && !m.TryLock()
}
