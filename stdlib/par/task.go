package par

import (
	"slices"

	"github.com/gophernb/gophernb/stdlib/internal/pool"
)

// Tasks calls body, which starts tasks with [Go], and returns when those and all their descendants have ended.
// It is OpenMP's taskgroup, and at the outermost level also its parallel and single. It takes [Threads] and [Context].
func Tasks(body func(), options ...Option) {
	var s settings
	s.read("Tasks", optThreads|optContext, options)
	c := begin(s)
	if s.threads > 0 {
		c.hire(s.threads)
	}
	if c.record == nil {
		pool.Run(c.local, c.config, func(*pool.Worker) { body() })
		return
	}
	inside := c.children(1, c.record.kind)
	inside[0].name = c.record.name
	c.run(step{op: opGroup, children: inside}, func(*pool.Worker) { inside[0].run(c.local, body) })
}

// Go starts a task: a child of the calling task, which some worker will run.
// It takes [In], [Out], [InOut], [MutexInOut], [Priority] and [Name].
// It must be called inside another construct, usually [Tasks], and the task ends before that construct returns.
//
// A caller with hundreds of tasks waiting may have to run some before Go returns,
// so it must not hold a lock that they need.
func Go(task func(), options ...Option) {
	local := inside("Go")
	w, parent := local.Worker, recordOf(local)
	w.Poll()
	if len(options) == 0 && parent == nil {
		w.Spawn(task)
		return
	}
	var s settings
	s.read("Go", optUses|optPriority|optName, options)
	uses := make([]pool.Use, 0, 8)
	for _, o := range options {
		uses = append(uses, o.uses...)
	}
	if search, body := w.Search(), task; search != nil && s.name != "" {
		name := s.name
		task = func() {
			search.Name(name, -1)
			body()
		}
	}
	terms := pool.Terms{Priority: s.priority}
	var child *record
	if parent != nil {
		child = parent.tape.newRecord(kindTask, parent.threads)
		child.name, child.priority = s.name, s.priority
		terms.Tag, task = child, child.wrap(task)
		parent.suspend(step{op: opSpawn, children: []*record{child}})
		defer parent.resume()
	}
	if len(uses) == 0 && s.priority == 0 {
		w.Spawn(task)
		return
	}
	w.SpawnOn(terms, uses, task, func(after []any, turns []*pool.Turn) {
		for _, tag := range after {
			child.after = append(child.after, tag.(*record))
		}
		child.turns = slices.Clone(turns)
	})
}

// Wait returns when the tasks that the calling task has started have returned. Their own children may go on.
// It is OpenMP's taskwait.
func Wait() {
	local := inside("Wait")
	if r := recordOf(local); r != nil {
		r.suspend(step{op: opWait})
		defer r.resume()
	}
	local.Worker.WaitChildren()
}

func inside(call string) *pool.Local {
	local := pool.Current()
	if local == nil || local.Worker == nil {
		const hint = "call it inside par.Tasks(func() { ... }), and not from a goroutine of your own"
		fail("%s is outside all parallel work: %s", call, hint)
	}
	return local
}
