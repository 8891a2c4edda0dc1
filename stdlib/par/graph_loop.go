package par

// share adds a loop of t's team.
func (b *builder) share(l *loopTape, t *thread) loopNodes {
	var shared loopNodes
	for id := range t.team.size {
		shared.entries = append(shared.entries, b.add(node{home: b.homeOf(id)}, t.team.barriers[t.barriers]))
	}
	shared.exits = b.loop(l, t.team.size, shared.entries, t, t.loose)
	return shared
}

// loop cuts a loop into chunks for the given number of threads, and adds the ends of all its work to loose.
// A team's threads come in by the entries, and loop returns where each leaves. Without entries, t forks the threads.
func (b *builder) loop(l *loopTape, threads int, entries []int32, t *thread, loose *[]int32) (exits []int32) {
	s := l.schedule
	if !l.fixed {
		s = b.schedule.or(s)
	}
	cut := plan{s.inSteps(l.grain), l.steps(), threads}
	c := &cutter{builder: b, loop: l, plan: cut, pieces: l.pieces(), loose: loose}
	for _, p := range c.pieces {
		b.work += p.cost + c.units(p.lo, p.hi)
	}
	if s.policy == static {
		return c.fixed(entries, t)
	}
	return c.onDemand(entries, t)
}

// A cutter makes the chunks of one loop, in order.
type cutter struct {
	*builder
	loop    *loopTape
	plan    plan
	pieces  []piece // that are not used up
	loose   *[]int32
	ordered int32
}

// fixed makes a line of chunks for each thread.
func (c *cutter) fixed(entries []int32, t *thread) []int32 {
	ends := append([]int32(nil), entries...)
	for i, lo := 0, 0; lo < c.plan.n; i, lo = i+1, c.plan.end(lo) {
		id := i % c.plan.threads
		if id == len(ends) {
			ends = append(ends, t.at)
		}
		ends[id] = c.chunk(lo, ends[id], c.homeOf(id))
	}
	*c.loose = append(*c.loose, ends...)
	return ends
}

// onDemand makes a line of nodes that each wait for a free thread and then let a chunk begin.
func (c *cutter) onDemand(entries []int32, t *thread) (exits []int32) {
	free, next := []int32{c.newSemaphore(c.plan.threads - len(entries))}, t.at
	if entries != nil {
		next = t.team.barriers[t.barriers]
	}
	for lo := 0; lo < c.plan.n; lo = c.plan.end(lo) {
		next = c.add(node{takes: free}, next)
		end := c.chunk(lo, next, 0)
		c.give(end, free...)
		*c.loose = append(*c.loose, end)
	}
	for id, entry := range entries {
		c.give(entry, free...)
		exits = append(exits, c.add(node{takes: free, home: c.homeOf(id)}, entry, next))
	}
	return exits
}

// chunk adds the chunk that begins with step lo, and returns its end.
// A piece that lies in several chunks is spread evenly, unless it has a record, which goes to the first.
func (c *cutter) chunk(lo int, after, home int32) int32 {
	hi := c.plan.end(lo)
	t := &thread{label: c.loop.label(lo, hi), home: home, loose: c.loose, ordered: &c.ordered}
	c.advance(t, after).cost = c.overhead
	for ; len(c.pieces) > 0 && c.pieces[0].lo < hi; c.pieces = c.pieces[1:] {
		p := c.pieces[0]
		from, to := max(lo, p.lo), min(hi, p.hi)
		c.nodes[t.at].cost += float64(p.cost*(float64(to-from)/float64(p.hi-p.lo))) + c.units(from, to)
		if p.record != nil && from == p.lo {
			c.walk(p.record, t)
		}
		if p.hi > hi {
			break
		}
	}
	return t.at
}

// units returns what some steps cost besides what they declare.
func (c *cutter) units(lo, hi int) float64 {
	iterations := min(c.loop.n, hi*c.loop.grain) - lo*c.loop.grain
	// The conversion forbids a fused multiply-add, so that every processor rounds alike.
	return float64(c.unit * float64(iterations))
}
