package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/kernel/batch"
	"github.com/gophernb/gophernb/kernel/export"
	"github.com/gophernb/gophernb/kernel/notebook"
	"github.com/gophernb/gophernb/stdlib/param"
)

// A Grid has a file run once for each combination of values.
type Grid struct {
	// Axes each have several values: "8,16,32", "1..20" or a JSON list.
	Axes []param.Setting
	// Dir keeps the finished parts. Empty means NAME_parts in the working directory.
	Dir string
	// Jobs is how many points run at once on this machine. Zero means one for each core, or just one if the cells measure.
	Jobs int
	// Resume reuses the points that an earlier command has finished.
	Resume bool
	Slurm  bool
	Sbatch []string
}

// A part is the outcome of one point, as its process hands it back.
type part struct {
	Stdout, Stderr string
	Notebook       json.RawMessage
	Origin         export.Origin
}

func readPart(path string) (p part, err error) {
	data, err := os.ReadFile(path)
	if err == nil {
		if err = json.Unmarshal(data, &p); err != nil {
			err = fmt.Errorf("%s is damaged, and the same command with --resume will make it again: %w", path, err)
		}
	}
	return p, err
}

// A gridRun runs the points of a grid, each in a process of its own, and merges their parts.
type gridRun struct {
	saver
	opts   Options
	points []point
	job    batch.Job
}

func runGrid(nb *notebook.Notebook, input fs.FileInfo, opts Options) (err error) {
	g := &gridRun{opts: opts, saver: saver{input: input, console: newConsole(os.Stdout, os.Stderr, false)}}
	defer g.console.close()
	if g.points, err = points(opts.Grid.Axes); err != nil {
		return err
	}
	if err := g.checkOutputs(nb); err != nil {
		return err
	}
	g.plan(nb)
	if _, err := inject(nb, slices.Concat(opts.Params, g.points[0])); err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(context.Background())
	defer stop(nil)
	defer stopOnSignal(stop)()
	g.ctx = ctx

	unlock, err := g.job.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if err := g.prepare(); err != nil {
		return err
	}
	results, err := g.runParts()
	if err != nil {
		return err
	}
	return g.merge(nb.Path, results)
}

// checkOutputs says why the results could not be saved.
func (g *gridRun) checkOutputs(nb *notebook.Notebook) error {
	taken := map[string]bool{}
	for _, out := range g.opts.Outputs {
		if format(out) == ".csv" {
			if err := notebook.CheckWritable(out); err != nil {
				return err
			}
			continue
		}
		for _, p := range g.points {
			path := p.fill(out)
			if taken[strings.ToLower(path)] { // Many disks ignore case.
				return usagef("two points of the grid would write %s: put each parameter in the name, as in 'out-{%s}%s', or save a table as .csv",
					path, p[0].Name, filepath.Ext(out))
			}
			taken[strings.ToLower(path)] = true
			if err := checkOutput(nb, g.input, path); err != nil {
				return err
			}
		}
	}
	return nil
}

func (g *gridRun) plan(nb *notebook.Notebook) {
	name := strings.TrimSuffix(filepath.Base(nb.Path), filepath.Ext(nb.Path))
	grid := g.opts.Grid
	g.job = batch.Job{Name: name, Dir: cmp.Or(grid.Dir, name+"_parts"), Slurm: grid.Slurm, Sbatch: grid.Sbatch, Workers: grid.Jobs, Log: os.Stderr}
	g.job.Again = "Give the same command with --resume"
	version := fileVersion(nb)
	dir, _ := os.Getwd() // Relative names mean other files elsewhere.
	for _, p := range g.points {
		args := []string{"run", "--grid-part", version}
		for _, s := range slices.Concat(g.opts.Params, p) {
			args = append(args, "-p", s.Name+"="+s.Value)
		}
		args = slices.Concat(args, []string{"--", nb.Path}, g.opts.Args)
		g.job.Parts = append(g.job.Parts, batch.Part{Name: p.String(), Args: args, Key: batch.Key(fmt.Appendf(nil, "%q in %q", args, dir))})
	}
}

// fileVersion changes with anything in a notebook but its outputs.
func fileVersion(nb *notebook.Notebook) string {
	data, _ := nb.WithoutOutputs().JSON() // What has been read can be written.
	return batch.Key(data)
}

// prepare decides what becomes of the points that earlier commands have finished.
func (g *gridRun) prepare() error {
	resume := g.opts.Grid.Resume
	finished := 0
	for _, p := range g.job.Parts {
		if !g.job.Finished(p) {
			continue
		}
		if resume {
			if _, err := readPart(g.job.Path(p)); err != nil {
				_ = os.Remove(g.job.Path(p)) // If it stays, merge reports the damage.
				continue
			}
		}
		finished++
	}
	count := fmt.Sprintf("gophernb: %d of %d parts", finished, len(g.points))
	if resume {
		if finished > 0 {
			g.console.say(count + " are finished already, in " + g.job.Dir)
		}
		return nil
	}
	if err := g.job.SetAside(g.ctx); err != nil {
		return err
	}
	if finished > 0 && finished < len(g.points) { // The user may have meant to go on.
		previous := filepath.Join(g.job.Dir, batch.PreviousFolder)
		g.console.say(count + " had results, which are now in " + previous + "; without --resume, all run afresh")
	}
	return nil
}

// runParts runs the first point alone, to learn whether the cells measure. If so, points that ran together would disturb each other.
func (g *gridRun) runParts() ([]batch.Result, error) {
	if g.job.Slurm || g.job.Workers > 0 {
		return g.job.Run(g.ctx)
	}
	first, rest := g.job, g.job
	first.Parts, rest.Parts = g.job.Parts[:1], g.job.Parts[1:]
	results, err := first.Run(g.ctx)
	if err != nil {
		return nil, err
	}
	if p, err := readPart(results[0].Path); err != nil || p.Origin.Machine != "" {
		rest.Workers = 1
	}
	more, err := rest.Run(g.ctx)
	return append(results, more...), err
}

// merge prints and saves the parts, in the order of the points.
func (g *gridRun) merge(source string, results []batch.Result) error {
	const mostReported = 5
	var lastOutputs []string
	failed := 0
	for i, result := range results {
		if result.Err != nil {
			if failed++; failed <= mostReported {
				g.console.say("gophernb: " + result.Err.Error())
			}
			continue
		}
		p, err := readPart(result.Path)
		if err != nil {
			return err
		}
		nb, err := notebook.Parse("part.ipynb", p.Notebook)
		if err != nil {
			return err
		}
		nb.Path = source
		g.console.print(fmt.Sprintf("== %v\n%s", g.points[i], p.Stdout))
		g.console.say(p.Stderr)
		lastOutputs = append(lastOutputs, lastOutput(nb))
		for _, out := range g.opts.Outputs {
			if format(out) != ".csv" {
				if err := g.save(nb, export.Options{HideCode: g.opts.HideCode, Origin: p.Origin}, g.points[i].fill(out)); err != nil {
					return err
				}
			}
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of %d points failed; the same command with --resume runs just those again", failed, len(results))
	}
	problems := []error{g.console.problem()}
	for _, out := range g.opts.Outputs {
		if format(out) == ".csv" {
			problems = append(problems, notebook.WriteFile(out, []byte(mergedTable(g.points, lastOutputs))))
		}
	}
	return errors.Join(problems...)
}
