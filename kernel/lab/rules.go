package lab

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/gophernb/gophernb/dsl/confine"
	"github.com/gophernb/gophernb/dsl/host"
)

// safeNames is what a submission may use. None of it reaches files, the network, processes, the environment,
// unsafe memory or an algorithm that a lab could ask for, and none of it gives a value whose methods do.
// What would tell of the machine or the moment is replaced; see rt.MakeRepeatable.
const safeNames = `
	bufio.* bytes.* cmp.* container/*.* encoding/binary.* errors.* fmt.* hash.* hash/fnv.* io.* iter.* maps.*
	math.* math/big.* math/bits.* math/cmplx.* math/rand.* math/rand/v2.* regexp.* slices.* sort.* strconv.* strings.*
	sync.* sync/atomic.* unicode.* unicode/utf8.*
	context.Background context.TODO context.Context context.WithCancel context.CancelFunc context.Canceled
	log.Print* log.Fatal* log.Panic* os.Stdout os.Stderr os.Exit reflect.DeepEqual
	runtime.Gosched runtime.NumCPU runtime.GOMAXPROCS
	time.Now time.Since time.Sleep time.Time time.Duration time.*second time.Second time.Minute time.Hour

	prelude.Show
	sim.Ctx sim.Node sim.Protocol sim.Timer sim.Hooks sim.Never sim.Pow2 sim.Copy sim.Label sim.TypeName
	election.Announce election.Follow election.Elected election.Direction election.Forward election.Backward
	mutex.Lock mutex.Algorithm mutex.NeedComplete mutex.Request mutex.Reply
	clock.Lamport clock.Precedes clock.Vector clock.VectorOf
	snapshot.Save snapshot.Finish snapshot.Marker snapshot.Begin snapshot.Message snapshot.Plan
	sched.Event sched.Job
	threads.Program threads.Thread threads.Var threads.Atomic threads.Mutex threads.RWMutex threads.Cond threads.Semaphore threads.Barrier
	par.Do par.For* par.Range par.Blocks par.Ordered par.*Reduce* par.Sum par.Add par.Update par.Critical par.Padded
	par.Team par.Thread par.Tasks par.Go par.Wait par.Worker par.Workers par.Option
	par.Static par.Dynamic par.Guided par.Auto par.Threads par.NoWait par.Name par.Priority par.In par.Out par.InOut par.MutexInOut`

// The limits of a master that sets none.
const (
	defaultSteps   = 1_000_000
	defaultMemory  = 1024
	defaultSeconds = 60
)

// rules are what a master's comments "// lab: …" ask for.
type rules struct {
	confine.Rules
	memory  int // of the process, in MiB
	seconds int // for one test: the last resort against what takes long in few steps
}

func readRules(pages []page) (rules, error) {
	r := rules{confine.Rules{Allowed: strings.Fields(safeNames), Steps: defaultSteps}, defaultMemory, defaultSeconds}
	for i, p := range pages {
		for line := range strings.Lines(p.Source) {
			comment, isComment := strings.CutPrefix(strings.TrimSpace(line), "//")
			if rule, ok := strings.CutPrefix(strings.TrimSpace(comment), "lab:"); ok && isComment && p.isCode() {
				if err := r.add(strings.Fields(strings.ReplaceAll(rule, ",", " "))); err != nil {
					return r, fmt.Errorf("cell %d: %s: %w", i+1, strings.TrimSpace(line), err)
				}
			}
		}
	}
	return r, nil
}

func (r *rules) add(words []string) (err error) {
	lists := map[string]*[]string{"allow": &r.Allowed, "forbid": &r.Forbidden}
	numbers := map[string]*int{"steps": &r.Steps, "memory": &r.memory, "seconds": &r.seconds}
	switch {
	case slices.Equal(words, []string{"no", "globals"}):
		r.NoGlobals = true
	case slices.Equal(words, []string{"unconfined"}):
		r.Open = true
	case len(words) > 1 && lists[words[0]] != nil:
		for _, word := range words[1:] {
			pattern, problem := namePattern(word)
			*lists[words[0]], err = append(*lists[words[0]], pattern), errors.Join(err, problem)
		}
	case len(words) == 2 && numbers[words[0]] != nil:
		n, problem := strconv.ParseInt(words[1], 0, 32)
		if *numbers[words[0]] = int(n); problem != nil || n < 1 {
			err = fmt.Errorf("%s is not a whole number from 1 to 2,147,483,647", words[1])
		}
	default:
		err = errors.New("the rules are: allow NAME…, forbid NAME…, no globals, unconfined, steps N, memory MIB, seconds N")
	}
	return err
}

// namePattern returns the pattern for a package or some of its names. A mistake in the package would forbid nothing, so it is an error.
func namePattern(word string) (string, error) {
	pkg := word
	if dot := strings.LastIndex(word, "."); dot > strings.LastIndex(word, "/") {
		pkg = word[:dot]
	} else {
		word += ".*"
	}
	const ours = "github.com/gophernb/gophernb/"
	if !host.Has(pkg) && !host.Has(ours+"stdlib/"+pkg) && pkg != "prelude" && pkg != "unsafe" {
		return "", fmt.Errorf("there is no package %s; those of Go's own library go by their paths, as container/heap does", pkg)
	}
	_, err := path.Match(word, "")
	return word, err
}
