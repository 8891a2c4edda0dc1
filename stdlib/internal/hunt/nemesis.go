package hunt

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gophernb/gophernb/stdlib/internal/backstage"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// habits are what the search has learnt from a run without faults.
type habits struct {
	// patience is about how long it takes for a time-out to expire.
	patience int
	// kinds has each kind of action. Those that are rare in a run are in it more often, since they matter more.
	kinds []string
}

func habitsOf(run *sim.Result, plan backstage.Plan) (h habits) {
	counts, order := map[string]int{}, []string{"Save"}
	for e := range run.Events() {
		kind := "Decide"
		switch e.Kind {
		case sim.TimerSet:
			if e.Due < plan.Until {
				h.patience = max(h.patience, e.Due-e.Time)
			}
			continue
		case sim.Sent:
			kind = sim.KindOf(e.Value)
		case sim.Recorded:
			kind = sim.TypeName(e.Value)
		case sim.StateChanged:
			kind = e.Value.(string)
		case sim.Decided:
		default:
			continue
		}
		if counts[kind] == 0 {
			order = append(order, kind)
		}
		counts[kind]++
	}
	h.patience = max(h.patience, 4*plan.MaxDelay)
	counts["Save"] = 64
	for _, kind := range order {
		weight := math.Ceil(8 / math.Sqrt(float64(counts[kind])))
		h.kinds = append(h.kinds, slices.Repeat([]string{kind}, int(weight))...)
	}
	return h
}

// A plot fixes the faults of one run.
type plot struct {
	seed   int // of the nodes' random numbers
	scenes []scene
}

// A scene fixes one episode. Its style is a mix of faults, which the scenes around it are likely to share.
type scene struct{ style, seed uint64 }

// An episode is the faults that apply for a while.
type episode struct {
	seed int
	// It ends when a node has done something of this kind so many times, or else at its deadline.
	kind     string
	times    int
	deadline int

	cuts  []bool // by the indexes of the sender and the receiver
	muted string // a kind of message for which all links are cut

	// These are chances.
	loss, delay, copies float64 // of each message
	heldBack            float64 // that a cut only delays a message
	crashes             float64 // after each action
	downAtEnd           float64 // that the action which ends the episode is followed by a crash
}

// A nemesis directs a run by a plot.
type nemesis struct {
	*Hunt
	plot plot

	referee referee
	cast    backstage.Cast
	episode
	begun  int // how many episodes
	calm   int // when the faults have ended, or 0
	sights []sight
}

// direct starts the plot afresh.
func (n *nemesis) direct(cast backstage.Cast) backstage.Director {
	*n = nemesis{Hunt: n.Hunt, plot: n.plot, referee: n.newReferee(n.plot.seed), cast: cast}
	n.begin(0, int(mix(n.plot.seed)%uint64(len(n.Plan.IDs))))
	return n
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// begin starts the next episode, after an action of the node with this index.
func (n *nemesis) begin(now, actor int) {
	if n.begun > 0 {
		n.sights = n.look(n.sights, n.begun, now)
	}
	if n.begun == len(n.plot.scenes) || now >= n.Plan.Until/2 {
		n.calm = now + 1
		return
	}
	scene := n.plot.scenes[n.begun]
	n.begun++
	style, random := rand.New(rand.NewPCG(scene.style, 0)), rand.New(rand.NewPCG(scene.seed, 1))
	kinds := n.habits.kinds
	before := n.cuts
	n.episode = episode{
		seed:      random.Int(),
		kind:      oneOf(random, oneOf(style, kinds...), oneOf(style, kinds...), oneOf(random, kinds...)),
		times:     oneOf(random, 1, 1, 1, 1, 2, 3),
		deadline:  now + 1 + int(float64(n.habits.patience)*oneOf(random, random.Float64(), 2, 4, 4)),
		loss:      oneOf(style, 0, 0, 0, 0.1, 0.3),
		delay:     oneOf(style, 0, 0, 0, 0.1, 0.3),
		copies:    oneOf(style, 0, 0, 0, 0.1, 0.5),
		heldBack:  oneOf(style, 0, 0, 0.2, 1),
		downAtEnd: oneOf(style, 0, 0, 0.2, 0.5, 1),
		crashes:   oneOf(style, 0, 0, 0, 0, 0, 0.01, 0.1),
	}
	if random.Float64() < oneOf(style, 0, 0.3) {
		n.muted = oneOf(random, kinds...)
	}
	favourite := cutKind(style.IntN(int(cutKinds)))
	n.cuts = n.cut(oneOf(random, favourite, isolateActor, cutKind(random.IntN(int(cutKinds)))), actor, before, random)
}

// A cutKind is a way to cut links.
type cutKind int

const (
	isolateActor cutKind = iota
	silenceActor         // It still receives.
	isolateAny
	split
	cutAtRandom
	keepCuts
	cutNothing
	cutKinds
)

// cut chooses the links that are down. Spared nodes, which are often clients, are on all sides or on none.
func (n *nemesis) cut(kind cutKind, actor int, before []bool, random *rand.Rand) []bool {
	size := len(n.Plan.IDs)
	cuts, sides, isAway := make([]bool, size*size), make([]bool, size), make([]bool, size)
	if kind == isolateAny || n.Plan.Spared[actor] {
		actor = random.IntN(size)
	}
	away := oneOf(random, 0, 0, 0.5, 1)
	for i := range size {
		sides[i], isAway[i] = i == actor || kind == split && random.IntN(2) == 0, random.Float64() < away
	}
	for i := range cuts {
		from, to := i/size, i%size
		switch {
		case n.Plan.Spared[from] || n.Plan.Spared[to]:
			cuts[i] = n.Plan.Spared[from] && isAway[from] || n.Plan.Spared[to] && isAway[to]
		case kind == silenceActor:
			cuts[i] = from == actor
		case kind == cutAtRandom:
			cuts[i] = random.IntN(3) == 0
		case kind == keepCuts:
			cuts[i] = before != nil && before[i]
		case kind != cutNothing:
			cuts[i] = sides[from] != sides[to]
		}
	}
	return cuts
}

// isCalm ends the episode if its time is up, and reports whether the faults are over.
func (n *nemesis) isCalm(node, now int) bool {
	if n.calm == 0 && now >= n.deadline {
		n.begin(now, slices.Index(n.Plan.IDs, node))
	}
	return n.calm != 0
}

// dice returns random numbers that depend on the episode and the key alone.
func (n *nemesis) dice(k key) rand.PCG {
	var source rand.PCG
	source.Seed(mix(n.seed, int(k.Kind), k.From, k.To, k.Time, k.Number), 0)
	return source
}

func fraction(source *rand.PCG) float64 { return float64(source.Uint64()>>11) / (1 << 53) }

// aWhile returns a time that is as likely to be a few ticks as it is to be a few time-outs.
func (n *nemesis) aWhile(source *rand.PCG) int {
	longest := float64(3 * n.habits.patience)
	if fraction(source) < 0.5 {
		return int(math.Pow(longest, fraction(source)))
	}
	return 1 + int(longest*fraction(source))
}

func (n *nemesis) Message(from, to, now, due int, kind string) (arrival, copyArrival int) {
	r := &n.referee
	k := r.next(message, from, to, now)
	if n.isCalm(from, now) {
		return r.deliver(k, due), 0
	}
	dice, ids := n.dice(k), n.Plan.IDs
	isCut := n.cuts[slices.Index(ids, from)*len(ids)+slices.Index(ids, to)] || kind == n.muted
	switch {
	case isCut && fraction(&dice) >= n.heldBack, fraction(&dice) < n.loss:
		return r.lose(k, max(due, n.deadline)), 0
	case isCut, fraction(&dice) < n.delay:
		due += n.aWhile(&dice)
	}
	arrival = r.deliver(k, due)
	if fraction(&dice) < n.copies {
		copyArrival = r.duplicate(k, arrival+either(&dice, 0, n.aWhile(&dice)))
	}
	return arrival, copyArrival
}

func either(source *rand.PCG, a, b int) int {
	if fraction(source) < 0.5 {
		return a
	}
	return b
}

// Timer leaves timers alone, so that a protocol may rely on its clocks.
func (n *nemesis) Timer(_, _, due int) int { return due }

func (n *nemesis) Rand(node, now, below int) int { return n.referee.Rand(node, now, below) }

func (n *nemesis) Acted(node, now int, kind string) (restart int) {
	k := n.referee.next(crash, node, node, now)
	if n.isCalm(node, now) {
		return 0
	}
	if kind == n.kind {
		n.times--
	}
	chance := n.crashes
	if n.times == 0 {
		chance = n.downAtEnd
	}
	if chance > 0 {
		if dice := n.dice(k); fraction(&dice) < chance {
			restart = now + either(&dice, 1, n.aWhile(&dice))
			if fraction(&dice) < 0.1 {
				restart = sim.Never
			}
			restart = n.referee.crash(k, restart)
		}
	}
	if n.times == 0 {
		n.begin(now, slices.Index(n.Plan.IDs, node))
	}
	return restart
}
