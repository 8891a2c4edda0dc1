// Package grid runs a file once for each combination of parameter values, and merges the results.
// Each point is a process of its own, which package batch starts on this machine or through Slurm.
package grid

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/internal/exit"
	"github.com/gophernb/gophernb/kernel/batch"
	"github.com/gophernb/gophernb/kernel/console"
	"github.com/gophernb/gophernb/kernel/export"
	"github.com/gophernb/gophernb/kernel/notebook"
	"github.com/gophernb/gophernb/kernel/parameters"
	"github.com/gophernb/gophernb/kernel/runner"
	"github.com/gophernb/gophernb/kernel/save"
	"github.com/gophernb/gophernb/stdlib/param"
)

// A Grid says which points to run, and where.
type Grid struct {
	// Axes each have several values: "8,16,32", "1..20" or a JSON list.
	Axes []param.Setting
	// Dir keeps the finished points. Empty means NAME_parts in the working directory.
	Dir string
	// Jobs is how many points run at once on this machine.
	// Zero means one for each core, or just one if the cells measure.
	Jobs int
	// Resume reuses the points that an earlier command has finished.
	Resume bool
	Slurm  bool
	Sbatch []string
}

// A run is a grid under way.
type run struct {
	input   *save.Input
	opts    runner.Options
	console *console.Console
	points  []point
	job     batch.Job
}

// Run runs a file for each point of the grid. An output is a .csv for all points, or has {NAME} for each axis.
func (g Grid) Run(path string, opts runner.Options) (err error) {
	r := &run{opts: opts}
	r.input, err = runner.Open(path, opts.Args)
	if err != nil {
		return err
	}
	r.points, err = points(g.Axes)
	if err != nil {
		return err
	}
	if err := r.checkOutputs(); err != nil {
		return err
	}
	r.plan(g)
	if _, err := parameters.Inject(r.input.Notebook, slices.Concat(opts.Params, r.points[0])); err != nil {
		return err
	}

	r.console = console.New(os.Stdout, os.Stderr, false)
	defer r.console.Close()
	ctx, release := exit.OnSignal()
	defer release()
	end, err := r.job.Begin(ctx)
	if err != nil {
		return err
	}
	defer end()
	if g.Resume {
		r.resume()
	}
	results, err := r.runParts(ctx)
	if err != nil {
		return err
	}
	return r.merge(ctx, results)
}

// checkOutputs says why the results could not be saved.
func (r *run) checkOutputs() error {
	taken := map[string]bool{}
	for _, out := range r.opts.Outputs {
		if save.Format(out) == ".csv" {
			if err := notebook.CheckWritable(out); err != nil {
				return err
			}
			continue
		}
		for _, p := range r.points {
			path := p.fill(out)
			if taken[strings.ToLower(path)] { // Many disks ignore case.
				return exit.Usagef("two points of the grid would write %s: put each parameter in the name, "+
					"as in 'out-{%s}%s', or save a table as .csv", path, p[0].Name, filepath.Ext(out))
			}
			taken[strings.ToLower(path)] = true
			if err := r.input.CheckOutput(path); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *run) plan(g Grid) {
	nb := r.input.Notebook
	name := strings.TrimSuffix(filepath.Base(nb.Path), filepath.Ext(nb.Path))
	r.job = batch.Job{
		Name: name, Dir: cmp.Or(g.Dir, name+"_parts"), Slurm: g.Slurm, Sbatch: g.Sbatch, Workers: g.Jobs,
		Resume: g.Resume, Log: os.Stderr,
	}
	version := fileVersion(nb)
	dir, _ := os.Getwd() // Relative names mean other files elsewhere.
	for _, p := range r.points {
		args := []string{"run", "--" + PartFlag, version}
		for _, s := range slices.Concat(r.opts.Params, p) {
			args = append(args, "-p", s.Name+"="+s.Value)
		}
		args = slices.Concat(args, []string{"--", nb.Path}, r.opts.Args)
		key := batch.Key(fmt.Appendf(nil, "%q in %q", args, dir))
		r.job.Parts = append(r.job.Parts, batch.Part{Name: p.String(), Args: args, Key: key})
	}
}

// resume keeps the results of earlier commands, apart from damaged ones.
func (r *run) resume() {
	finished := 0
	for _, p := range r.job.Parts {
		if _, err := readPart(r.job.Path(p)); err == nil {
			finished++
		} else {
			_ = os.Remove(r.job.Path(p)) // It may not exist. If a damaged one stays, merge reports it.
		}
	}
	if finished > 0 {
		r.say("%d of %d parts are finished already, in %s", finished, len(r.points), r.job.Dir)
	}
}

func (r *run) say(format string, args ...any) {
	r.console.Say("gophernb: " + fmt.Sprintf(format, args...))
}

// runParts runs the first point alone, to learn whether the cells measure.
// If they do, the others also run one at a time, because points that ran together would disturb each other.
func (r *run) runParts(ctx context.Context) ([]batch.Result, error) {
	if r.job.Slurm || r.job.Workers > 0 {
		return r.job.Run(ctx)
	}
	first, rest := r.job, r.job
	first.Parts, rest.Parts = r.job.Parts[:1], r.job.Parts[1:]
	results, err := first.Run(ctx)
	if err != nil {
		return nil, err
	}
	if p, err := readPart(results[0].Path); err != nil || p.Origin.Machine != "" {
		rest.Workers = 1
	}
	more, err := rest.Run(ctx)
	return append(results, more...), err
}

// merge prints and saves the parts, in the order of the points.
func (r *run) merge(ctx context.Context, results []batch.Result) error {
	const mostReported = 5
	var lastOutputs []string
	failed := 0
	for i, result := range results {
		if result.Err != nil {
			failed++
			if failed <= mostReported {
				r.say("%v", result.Err)
			}
			continue
		}
		nb, err := r.deliver(ctx, r.points[i], result.Path)
		if err != nil {
			return err
		}
		lastOutputs = append(lastOutputs, lastOutput(nb))
	}
	if failed > 0 {
		return fmt.Errorf("%d of %d points failed; the same command with --resume runs just those again",
			failed, len(results))
	}
	problems := []error{r.console.Problem()}
	for _, out := range r.opts.Outputs {
		if save.Format(out) == ".csv" {
			problems = append(problems, notebook.WriteFile(out, []byte(mergedTable(r.points, lastOutputs))))
		}
	}
	return errors.Join(problems...)
}

// deliver prints the output of one point and writes its files. It returns the point's notebook.
func (r *run) deliver(ctx context.Context, at point, path string) (*notebook.Notebook, error) {
	p, err := readPart(path)
	if err != nil {
		return nil, err
	}
	nb, err := notebook.Parse("part.ipynb", p.Notebook)
	if err != nil {
		return nil, err
	}
	nb.Path = r.input.Notebook.Path
	r.console.Print(fmt.Sprintf("== %v\n%s", at, p.Stdout))
	r.console.Say(p.Stderr)
	result := save.Result{Notebook: nb, Export: export.Options{HideCode: r.opts.HideCode, Origin: p.Origin}}
	for _, out := range r.opts.Outputs {
		if save.Format(out) == ".csv" {
			continue
		}
		if err := r.input.Save(ctx, r.console, result, at.fill(out)); err != nil {
			return nil, err
		}
	}
	return nb, nil
}
