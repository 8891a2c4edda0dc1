package simt

import (
	"math"
	"math/bits"
	"slices"
)

// A mask has a bit for each active lane of a warp.
type mask uint32

// lanes yields the active lanes.
func (m mask) lanes(yield func(int) bool) {
	for ; m != 0 && yield(m.first()); m &= m - 1 {
	}
}

func (m mask) first() int { return bits.TrailingZeros32(uint32(m)) }

func (m mask) count() int { return bits.OnesCount32(uint32(m)) }

// A warp replays the traces of its threads in lock-step.
// At a branch it runs one side and then the other, and joins them at the end.
type warp struct {
	*launch
	traces [WarpSize][]event
	at     [WarpSize]int32
	depth  int
	story  *story // or nil
}

func (l *launch) replay(threads []Thread) {
	w := warp{launch: l}
	for lane := range threads {
		w.traces[lane] = threads[lane].trace
	}
	number, last := l.Warps, l.Blocks*ceilDiv(l.BlockSize, WarpSize)-1
	if number < keptWarps || number > last-keptWarps {
		w.story = &story{lanes: len(threads)}
		l.stories[number] = w.story
	}
	l.Warps++
	w.part(^mask(0) >> (WarpSize - len(threads)))
}

func (w *warp) next(lane int) event { return w.traces[lane][w.at[lane]] }

// part runs the lanes to the end of the part that they are in, and returns those whose end says "taken".
func (w *warp) part(active mask) (taken mask) {
	last := active // the lanes that ran the previous instruction
	for {
		var s stretch
		busy := w.measure(active, &s)
		for busy != 0 {
			group := w.choose(busy, last, &s)
			if group&last != 0 && last&^group != 0 { // A Go if statement has split the lanes that ran together.
				w.Branches++
				w.Divergent++
				w.Estimated = true
			}
			last = group
			w.issue(group)
			for lane := range group.lanes {
				s.left[lane]--
				if s.left[lane] == 0 {
					busy &^= 1 << lane
				}
			}
		}
		var waiting mask
		for lane := range active.lanes {
			if e := w.next(lane); e.kind == barrier {
				waiting |= 1 << lane
			} else if e.taken {
				taken |= 1 << lane
			}
			w.at[lane]++
		}
		if waiting == 0 {
			return taken
		}
		w.tell(step{event: event{kind: barrier}, active: waiting}, 1)
		active, last = waiting, waiting
	}
}

// A stretch is the lanes' instructions before their next barrier or end. A whole branch or loop counts as one.
type stretch struct {
	left [WarpSize]int32 // how many instructions each lane has left
	// until has, for each instruction, the value of left when each lane comes to that instruction for the last time.
	// It is worked out only when lanes disagree.
	until map[instruction]*[WarpSize]int32
}

// measure counts each lane's instructions in the stretch that begins here, and returns the lanes that have any.
func (w *warp) measure(active mask, s *stretch) (busy mask) {
	for lane := range active.lanes {
		trace := w.traces[lane]
		for i := w.at[lane]; trace[i].kind != barrier && trace[i].kind != end; i = after(trace, i) {
			busy |= 1 << lane
			s.left[lane]++
		}
	}
	if busy != 0 && !w.Estimated {
		w.Estimated = w.repeatsSite(busy.first(), s.left[busy.first()])
	}
	return busy
}

// repeatsSite reports whether a lane's next n instructions repeat a site, which means a Go for statement.
// Lanes that are at the same site may then be in different rounds of that loop.
func (w *warp) repeatsSite(lane int, n int32) bool {
	w.sites.stretches++
	for trace, i := w.traces[lane], w.at[lane]; n > 0; i, n = after(trace, i), n-1 {
		visit := &w.sites.visits[trace[i].site]
		if *visit == w.sites.stretches {
			return true
		}
		*visit = w.sites.stretches
	}
	return false
}

// alike returns the lanes whose next instruction is that of the first.
func (w *warp) alike(lanes mask) (group mask) {
	next := w.next(lanes.first()).instruction()
	for lane := range lanes.lanes {
		if w.next(lane).instruction() == next {
			group |= 1 << lane
		}
	}
	return group
}

// choose returns the lanes that go next. These are all busy lanes, unless a Go if statement has brought them to
// different instructions. In that case, a group waits if other lanes will still come to its instruction.
// Among the groups that need not wait, the one that ran last goes on. In a loop every group may have to wait,
// and then the one with the most instructions left catches up.
func (w *warp) choose(busy, last mask, s *stretch) (chosen mask) {
	if w.alike(busy) == busy {
		return busy
	}
	if s.until == nil {
		w.lookAhead(busy, s)
	}
	var best int32
	for rest := busy; rest != 0; {
		group := w.alike(rest)
		rest &^= group
		until, waits := s.until[w.next(group.first()).instruction()], false
		for lane := range (busy &^ group).lanes {
			waits = waits || until[lane] != 0 && until[lane] <= s.left[lane]
		}
		if !waits && group&last != 0 {
			return group
		}
		var rank int32 = math.MaxInt32
		if waits {
			rank = 0
			for lane := range group.lanes {
				rank = max(rank, s.left[lane])
			}
		}
		if rank > best {
			chosen, best = group, rank
		}
	}
	return chosen
}

func (w *warp) lookAhead(busy mask, s *stretch) {
	s.until = map[instruction]*[WarpSize]int32{}
	for lane := range busy.lanes {
		trace, i := w.traces[lane], w.at[lane]
		for left := s.left[lane]; left > 0; left-- {
			in := trace[i].instruction()
			if s.until[in] == nil {
				s.until[in] = new([WarpSize]int32)
			}
			s.until[in][lane] = left
			i = after(trace, i)
		}
	}
}

// issue runs the next instruction, branch or loop of a group.
func (w *warp) issue(group mask) {
	s := step{event: w.next(group.first()), active: group}
	for lane := range group.lanes {
		s.elements[lane] = w.next(lane).n
		w.at[lane]++
	}
	switch s.kind {
	case branch:
		taken := w.condition(s)
		w.side(taken)
		w.side(group &^ taken)
	case loop:
		for s.active != 0 {
			s.active = w.condition(s)
			w.side(s.active)
		}
	case work:
		w.work(s)
	default:
		w.memory(s)
	}
}

func (w *warp) condition(s step) (taken mask) {
	s.taken = w.part(s.active)
	w.Branches++
	if s.taken != 0 && s.taken != s.active {
		w.Divergent++
	}
	w.tell(s, 1)
	return s.taken
}

func (w *warp) side(active mask) {
	if active != 0 {
		w.depth++
		w.part(active)
		w.depth--
	}
}

// work issues arithmetic. Lanes that have less of it drop out first.
func (w *warp) work(s step) {
	for done := int32(0); s.active != 0; done += s.n {
		s.n = MaxSteps
		for lane := range s.active.lanes {
			s.n = min(s.n, s.elements[lane]-done)
		}
		w.tell(s, int(s.n))
		for lane := range s.active.lanes {
			if s.elements[lane] == done+s.n {
				s.active &^= 1 << lane
			}
		}
	}
}

func (w *warp) memory(s step) {
	u := w.arrays[s.array]
	s.name, s.shared = u.Name, u.Shared
	var words int
	if u.Shared {
		words = s.splitByBank()
	} else {
		var segments [WarpSize]int32
		words = s.splitBySegment(int32(w.device.Segment/4), &segments)
		for i := 0; i < s.transactions && s.kind == load; i++ {
			u.segments.Read(int(segments[i]))
		}
	}
	u.Requests++
	u.Transactions += s.transactions
	u.Words += words
	w.tell(s, 1)
}

// tell counts a step that is issued the given number of times, and adds it to the warp's story.
func (w *warp) tell(s step, times int) {
	w.Instructions += times
	w.ActiveLanes += times * s.active.count()
	if w.story != nil {
		s.depth = w.depth
		w.story.add(s)
	}
}

// A step is an instruction of a warp.
type step struct {
	event
	active, taken mask
	depth         int
	// Of an access:
	name         string
	shared       bool
	elements     [WarpSize]int32
	transactions int
	served       [WarpSize]uint8 // by which transaction
}

// repeats returns an earlier active lane that has the same element, or -1.
func (s *step) repeats(lane int, among mask) int {
	for other := range among.lanes {
		if s.elements[other] == s.elements[lane] {
			return other
		}
	}
	return -1
}

// splitBySegment makes a transaction for each segment that is touched, and returns the number of different words.
func (s *step) splitBySegment(size int32, segments *[WarpSize]int32) (words int) {
	var used [WarpSize]uint64
	shift := bits.TrailingZeros32(uint32(size))
	for lane := range s.active.lanes {
		segment := s.elements[lane] >> shift
		i := slices.Index(segments[:s.transactions], segment)
		if i < 0 {
			i, segments[s.transactions] = s.transactions, segment
			s.transactions++
		}
		s.served[lane] = uint8(i)
		used[i] |= 1 << (s.elements[lane] & (size - 1))
	}
	for _, u := range used[:s.transactions] {
		words += bits.OnesCount64(u)
	}
	return words
}

// splitByBank lets each bank serve one word in a transaction, to all lanes that want it.
// Atomic additions to one word take turns. It returns the number of different words.
func (s *step) splitByBank() (words int) {
	var banks [WarpSize]mask // the lanes that have a turn of their own
	for lane := range s.active.lanes {
		bank := &banks[s.elements[lane]%WarpSize]
		if other := s.repeats(lane, *bank); other < 0 {
			words++
		} else if s.kind != atomicAdd {
			s.served[lane] = s.served[other]
			continue
		}
		s.served[lane] = uint8(bank.count())
		*bank |= 1 << lane
		s.transactions = max(s.transactions, bank.count())
	}
	return words
}
