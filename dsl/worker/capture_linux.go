package worker

import (
	"errors"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// A capture reads the worker's standard output and error.
//
// Two ordinary pipes do not tell which was written first. So these run in lockstep: each holds a single write
// (one slot, in packet mode), a second write waits for the first to be read, and epoll lists them in the order
// in which they were filled. That costs a context switch for each write. During a burst the pipes are
// widened instead and emptied every few milliseconds, which keeps the order within each stream only.
type capture struct {
	stdout, stderr *os.File // the ends that the worker writes

	emit    func(stream string, text []byte)
	readers [2]int
	epoll   int
	stop    int // an eventfd
	stopped chan struct{}

	mu       sync.Mutex
	buffer   []byte
	wide     bool
	burst    float64 // recent writes, less those that burstLeak forgives
	lastRead time.Time
}

const (
	burstWrites = 500
	burstLeak   = 2000 // writes a second
	widePipe    = 1 << 20
	widePoll    = 2 * time.Millisecond
	quietPolls  = 10 // empty polls that end a burst
)

func newCapture(emit func(stream string, text []byte)) (*capture, error) {
	// A read that is too small for a packet drops the rest, so the buffer is larger than the pipe.
	c := &capture{emit: emit, stopped: make(chan struct{}), buffer: make([]byte, 2*widePipe)}
	var err1, err2 error
	c.epoll, err1 = unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	c.stop, err2 = unix.Eventfd(0, unix.EFD_CLOEXEC)
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	for i, writer := range []**os.File{&c.stdout, &c.stderr} {
		var ends [2]int
		if err := unix.Pipe2(ends[:], unix.O_CLOEXEC); err != nil {
			return nil, err
		}
		c.readers[i], *writer = ends[0], os.NewFile(uintptr(ends[1]), streams[i])
		event := unix.EpollEvent{Events: unix.EPOLLIN | unix.EPOLLET, Fd: int32(i)}
		watched := unix.EpollCtl(c.epoll, unix.EPOLL_CTL_ADD, ends[0], &event)
		if err := errors.Join(unix.SetNonblock(ends[0], true), watched); err != nil {
			return nil, err
		}
	}
	c.wide = true
	c.narrow()
	go c.watch()
	return c, nil
}

func (c *capture) watch() {
	defer close(c.stopped)
	fds := []unix.PollFd{{Fd: int32(c.stop), Events: unix.POLLIN}, {Fd: int32(c.epoll), Events: unix.POLLIN}}
	for quiet := 0; fds[0].Revents == 0; {
		c.mu.Lock()
		n := c.read()
		quiet++
		if n > 0 {
			quiet = 0
		}
		if quiet >= quietPolls {
			c.narrow()
		}
		wide := c.wide
		c.mu.Unlock()

		switch {
		case !wide || quiet >= quietPolls:
			_, _ = unix.Poll(fds, -1)
		case n >= 32<<10: // the writer is fast enough to fill the pipe
			_, _ = unix.Poll(fds[:1], 0)
		default: // not waiting on the pipes spares the writer from waking us
			_, _ = unix.Poll(fds[:1], int(widePoll.Milliseconds()))
		}
	}
}

// read emits what has been written so far and returns its size.
func (c *capture) read() (total int) {
	var events [2]unix.EpollEvent
	ready, _ := unix.EpollWait(c.epoll, events[:], 0)
	if c.wide {
		for i := range c.readers {
			// The first packet of a burst ends a read early.
			total += c.readOnce(i) + c.readOnce(i)
		}
		return total
	}
	for _, event := range events[:max(ready, 0)] {
		total += c.readOnce(int(event.Fd))
	}
	now := time.Now()
	c.burst = max(c.burst-now.Sub(c.lastRead).Seconds()*burstLeak, 0) + float64(ready)
	c.lastRead = now
	if c.burst > burstWrites {
		c.widen()
	}
	return total
}

func (c *capture) readOnce(i int) int {
	n, _ := unix.Read(c.readers[i], c.buffer)
	if n <= 0 {
		return 0
	}
	c.emit(streams[i], c.buffer[:n])
	return n
}

// widen leaves lockstep. Packet mode goes first, so that a pipe never holds more than one packet.
func (c *capture) widen() {
	c.wide = true
	for _, w := range []*os.File{c.stdout, c.stderr} {
		_, _ = unix.FcntlInt(w.Fd(), unix.F_SETFL, 0)
		_, _ = unix.FcntlInt(w.Fd(), unix.F_SETPIPE_SZ, widePipe) // a small pipe is only slower
	}
}

// narrow returns to lockstep, unless a pipe holds too much for that.
func (c *capture) narrow() {
	if !c.wide {
		return
	}
	for _, w := range []*os.File{c.stdout, c.stderr} {
		_, err := unix.FcntlInt(w.Fd(), unix.F_SETPIPE_SZ, os.Getpagesize())
		if err == nil {
			_, err = unix.FcntlInt(w.Fd(), unix.F_SETFL, unix.O_DIRECT)
		}
		if err != nil {
			c.widen()
			return
		}
	}
	c.wide, c.burst = false, 0
}

// drain emits all that was written before the call. What follows is in lockstep again.
func (c *capture) drain() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.buffer != nil {
		c.read()
		c.narrow()
		c.burst = 0
	}
}

// close drains the pipes and frees them.
func (c *capture) close() {
	_, _ = unix.Write(c.stop, []byte{1, 0, 0, 0, 0, 0, 0, 0})
	<-c.stopped
	c.mu.Lock()
	defer c.mu.Unlock()
	c.read()
	c.buffer = nil
	for _, fd := range []int{c.readers[0], c.readers[1], c.epoll, c.stop} {
		_ = unix.Close(fd)
	}
	closeAll(c.stdout, c.stderr)
}
