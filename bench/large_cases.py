"""The inputs of large.py. Each case is a function of its size, where 1 is the usual one."""
import base64, dataclasses, json, random


@dataclasses.dataclass
class Case:
    go: list  # the cells
    python: list = None  # the same for the peers, if they can do it
    outputs: list = None  # what each cell stores, where that is not left to "gophernb run"
    help: str = None  # where a name is completed and inspected once the cells have run: in a "new cell", or at the end of the "last cell"
    lab: bool = True  # whether a lab may hold the cells. They then leave an int in "total"


def cells(size):
    """1,000 cells, each with a function and a variable"""
    n = int(1000 * size)
    go = [f"func f{i}(x int) int {{ return x + {i} }}\nv{i} := f{i}(v{i - 1})" for i in range(1, n - 1)]
    python = [f"def f{i}(x): return x + {i}\nv{i} = f{i}(v{i - 1})" for i in range(1, n - 1)]
    return Case(["v0 := 1", *go, f"total := v{n - 2}\ntotal"], ["v0 = 1", *python, f"total = v{n - 2}\ntotal"], help="new cell")


def lines(size):
    """a cell of 5,000 statements"""
    n = int(5000 * size)
    go = "total := 0\n" + "".join(f"total += len(fmt.Sprint({i}))\n" for i in range(n))
    python = "total = 0\n" + "".join(f"total += len(str({i}))\n" for i in range(n))
    return Case([go + "total"], [python + "total"], help="last cell")


def showing(mime, block, repeats, count, cells):
    """Cells that each show a bundle count times. Its main form is a block of text, repeated."""
    data = {"text/plain": "a value", mime: block * repeats}
    value = f"{json.dumps(mime)}: " + "{}"
    go = f'shown := display.Bundle{{"text/plain": "a value", {value.format(f"strings.Repeat({json.dumps(block)}, {repeats})")}}}\ntotal := 1'
    python = f'shown = {{"text/plain": "a value", {value.format(f"{block!r} * {repeats}")}}}'
    stored = dict(data, **{mime: data[mime].splitlines(True)}) if mime.startswith("text/") else data
    return Case([go] + [f"for range {count} {{\n\tdisplay.Show(shown)\n}}"] * cells,
                [python] + [f"for _ in range({count}):\n    display(shown, raw=True)"] * cells,
                [[]] + [[dict(output_type="display_data", metadata={}, data=stored)] * count] * cells)


def outputs(size):
    """50 MB of outputs: 10,000 tables of 5 kB"""
    row = '<div class="row"><b>node 17</b> has sent 1,024 messages in 12 rounds, and <i>decided</i> on 31</div>\n'
    return showing("text/html", row, 50, int(1000 * size), 10)


def images(size):
    """50 MB of outputs: 10 images of 5 MB"""
    return showing("image/png", base64.b64encode(random.Random(1).randbytes(750)).decode(), 5000, 1, max(1, int(10 * size)))


def stream(size):
    """50 MB of outputs: a million printed lines"""
    line, blocks = "node 17 has sent 1024 messages in 12 rounds so far\n", int(1000 * size)
    return Case([f"total := 1\nblock := strings.Repeat({json.dumps(line)}, 1000)", f"for range {blocks} {{\n\tfmt.Print(block)\n}}"],
                [f"block = {line!r} * 1000", f"for _ in range({blocks}):\n    print(block, end='')"],
                [[], [dict(output_type="stream", name="stdout", text=[line] * 1000 * blocks)]])


def slice(size):
    """showing a slice of 10 million elements"""
    n = int(1e7 * size)
    return Case([f"make([]float64, {n})"], [f"[0.0] * {n}"], lab=False)


def timeline(size):
    """the timeline of a run of a million messages"""
    return Case([f"sim.DescendingRing({int((2e6 * size) ** .5)}).Run(election.LCR)"], lab=False)


def chart(size):
    """a scatter chart of a million points"""
    return Case([f"xs, ys := make([]float64, {int(1e6 * size)}), make([]float64, {int(1e6 * size)})\nr := rand.New(rand.NewPCG(1, 2))\n"
                 "for i := range xs {\n\txs[i], ys[i] = r.NormFloat64(), r.NormFloat64()\n}\nplot.Scatter(xs, ys)"], lab=False)


CASES = {case.__name__: case for case in (cells, lines, outputs, images, stream, slice, timeline, chart)}
