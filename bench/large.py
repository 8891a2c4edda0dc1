#!/usr/bin/env python
"""Time large inputs through each way in, at the usual size and at ten times it, and beside a peer at the usual size.

A growth of about 10 or less is linear. Memory is the peak of the largest process, in MB. A ratio under 1 is ahead of the peer.
"refused" and "cut" say that the input, or the output, is past a stated limit. Each figure is one run, or for help the median of three.
Needs Linux, GNU time, JupyterLab, and the kernelspec "gophernb".
"""
import argparse, contextlib, functools, json, os, pathlib, re, statistics, subprocess, sys, tempfile, time
import psutil
import kernelbench, servebench
from large_cases import CASES

now = time.perf_counter
SOLUTION = "// lab: steps 10000000\nfunc answer() int {\n\t// BEGIN SOLUTION\n\treturn total\n\t// END SOLUTION\n}"
TEST = 'Test("answers", 1, func() { Expect(answer() > 0) })'
REFUSAL = re.compile(r"limit of|(larger|more) than")


class Job:
    """A case at one size, for gophernb or for the peers, with its files."""

    def __init__(self, stack, args, case, peer=False):
        self.gophernb, self.case, self.peer = args.gophernb, case, peer
        self.program = ["timeout", args.patience, sys.executable, "-m"] if peer else [args.gophernb]
        self.kernel, self.cells = ("python3", case.python) if peer else ("gophernb", case.go)
        self.folder = pathlib.Path(stack.enter_context(tempfile.TemporaryDirectory()))

    def write(self, name, cells, outputs):
        cells = [dict(cell_type="code", id=f"c{i}", metadata={}, execution_count=i + 1, source=source.splitlines(True), outputs=stored)
                 for i, (source, stored) in enumerate(zip(cells, outputs + [[]] * len(cells)))]
        spec = dict(name=self.kernel, display_name=self.kernel, language="python" if self.peer else "go")
        (self.folder / name).write_text(json.dumps(dict(cells=cells, metadata=dict(kernelspec=spec), nbformat=4, nbformat_minor=5)))
        return self.folder / name

    @functools.cached_property
    def notebook(self):
        return self.write("in.ipynb", self.cells, self.case.outputs or [])

    @functools.cached_property
    def stored(self):
        """The notebook with its outputs."""
        if self.case.outputs or self.peer:
            return self.notebook
        if not (self.folder / "out.ipynb").exists():
            self.command("run", self.notebook, "-o", "out.ipynb")
        return self.folder / "out.ipynb"

    @functools.cached_property
    def master(self):
        """The notebook as a lab. It serves as the submission too."""
        return self.write("master.ipynb", [*self.cells, SOLUTION, TEST], self.case.outputs or [])

    def command(self, *args, expect=""):
        """Runs gophernb, or for the peers a Python module. Returns the seconds, the memory and a note."""
        start = now()
        done = subprocess.run(["time", "-qf%M", "-o", "peak", *self.program, *args], cwd=self.folder, stdin=subprocess.DEVNULL,
                              stdout=subprocess.PIPE if expect else subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        seconds, said = now() - start, (done.stdout or "") + done.stderr
        note = ">" if done.returncode == 124 else "refused" if done.returncode and REFUSAL.search(said) else ""
        assert note or done.returncode == 0 and expect in said, said[-300:]
        return seconds, int((self.folder / "peak").read_text()) / 1000, note


def peak(pid):
    first = psutil.Process(pid)
    statuses = (pathlib.Path(f"/proc/{p.pid}/status").read_text() for p in [first, *first.children(recursive=True)])
    return max(int(kb) for status in statuses for kb in re.findall(r"VmHWM:\s*(\d+)", status)) / 1000


def session(job, pid, execute, ask):
    """Runs the cells in a kernel, and then asks for help. execute returns a cell's status and outputs, and ask a reply."""
    execute("1")
    start, note = now(), ""
    for cell in job.cells:
        status, outputs = execute(cell)
        assert status == "ok", str(outputs)[-300:]
        if any(o.get("name") == "stderr" and "left out" in o["text"] for o in outputs):
            note = "cut"
    yield "", (now() - start, peak(pid), note)
    if not job.case.help:
        return
    before = job.cells[-1].removesuffix("total") if job.case.help == "last cell" else ""
    for kind, name, found in ("complete", "tota", "matches"), ("inspect", "total", "found"):
        spent = []
        for i in range(3):
            code, start = before + "\n" * i + name, now()
            assert ask(kind, dict(code=code, cursor_pos=len(code), detail_level=0))[found], f"{kind} has found nothing"
            spent.append(now() - start)
        yield kind, (statistics.median(spent), peak(pid), "")


def kernel(job):
    """ZeroMQ, through jupyter_client, with completion and inspection; beside ipykernel"""
    k = kernelbench.Kernel(job.kernel, job.folder, subprocess.DEVNULL)

    def execute(code):
        result = k.run(code)
        return result["status"], result["iopub"]

    try:
        yield from session(job, k.km.provisioner.pid, execute, lambda kind, content: k.reply(getattr(k.kc, kind)(content["code"]), 60))
    finally:
        k.stop()


def server(stack, job):
    unlimited = "--ZMQChannelsWebsocketConnection.limit_rate=False"
    return servebench.Server(stack, [*servebench.JUPYTER, unlimited] if job.peer else [job.gophernb, "serve"])


def websocket(job):
    """the same through "gophernb serve"; beside Jupyter Server"""
    with contextlib.ExitStack() as stack:
        s = server(stack, job)
        client = servebench.Client(s, v1=True)

        def execute(code):
            reply, outputs = client.ask("execute", dict(code=code, silent=False))
            return reply["status"], outputs

        yield from session(job, s.process.pid, execute, lambda kind, content: client.ask(kind, content)[0])


def contents(job):
    """opening the notebook in that server, and saving it with a change; beside Jupyter Server"""
    with contextlib.ExitStack() as stack:
        s = server(stack, job)
        os.link(job.stored, f"{s.folder}/a.ipynb")

        def timed(*request):
            start = now()
            status, answer = s.call("contents/a.ipynb", *request)
            assert status in (200, 413), answer[:300]
            return answer, (now() - start, peak(s.process.pid), "refused" if status == 413 else "")

        answer, result = timed()
        yield "open", result
        os.remove(f"{s.folder}/a.ipynb")  # Jupyter Server would write through the link.
        if result[2]:
            body = b'{"type": "notebook", "content": %b}' % job.stored.read_bytes()
        else:
            pathlib.Path(s.folder, "a.ipynb").write_bytes(job.stored.read_bytes())
            content = json.loads(answer)["content"]
            content["cells"][0]["source"] += "\n"
            body = json.dumps(dict(type="notebook", content=content)).encode()
        yield "save", timed("PUT", body)[1]


def stdout(job):
    """gophernb run"""
    if not job.peer:
        yield "", job.command("run", job.notebook)


def export(job, ext, nbconvert):
    if job.peer:
        yield "", job.command("nbconvert", "--execute", "--to", nbconvert, "--output", "out", job.notebook)
    else:
        yield "", job.command("run", job.notebook, "-o", "out" + ext)


def ipynb(job):
    """gophernb run -o OUT.ipynb; beside nbconvert --execute, which runs nbclient"""
    return export(job, ".ipynb", "notebook")


def html(job):
    """the same to .html"""
    return export(job, ".html", "html")


def md(job):
    """the same to .md"""
    return export(job, ".md", "markdown")


def check(job):
    """gophernb run --check"""
    if not job.peer:
        yield "", job.command("run", job.stored, "--check")


def convert(job):
    """gophernb convert, to a script and back; beside jupytext"""
    script = "script.py" if job.peer else "script.gnb"
    for step, source, target, form in ("to script", job.stored, script, "py:percent"), ("and back", script, "back.ipynb", "ipynb"):
        if (job.folder / source).exists():
            yield step, job.command(*(["jupytext", "--to", form, source, "-o", target] if job.peer else ["convert", source, target]))


def lab(job):
    """gophernb lab assign, try and grade, with the cells in the master and in the submission"""
    if job.peer or not job.case.lab:
        return
    yield "assign", job.command("lab", "assign", job.master, "-o", "handout.ipynb")
    if (job.folder / "handout.ipynb").exists():
        yield "try", job.command("lab", "try", "handout.ipynb", job.master, expect="1 of 1")
    os.link(job.master, job.folder / "student.ipynb")
    yield "grade", job.command("lab", "grade", job.master, "student.ipynb")


WAYS = {way.__name__: way for way in (kernel, websocket, stdout, ipynb, html, md, check, contents, convert, lab)}
ROW = "{:20}{:>17}{:>17}{:>8}{:>13}{:>10}{:>7}{:>7}"


def report(name, way, jobs):
    """Prints the rows of one way, and returns whether it has worked."""
    def shown(result):
        return f"{result[2]} {result[0]:.{2 if result[0] >= 0.1 else 4}f}" if result else ""

    try:
        usual, large, peer = (dict(way(job)) if job else {} for job in jobs)
    except Exception as e:
        print(f"  {name} FAILED: {e!r}", flush=True)
        return False
    for step, one in usual.items():
        ten, theirs = large.get(step), peer.get(step)
        growth = f"{ten[0] / one[0]:.1f}" if ten and ten[2] != "refused" else ""
        memory = " ".join(f"{result[1]:6.0f}" if result else " " * 6 for result in (one, ten))
        beside = (shown(theirs), f"{theirs[1]:.0f}", "<" * (theirs[2] == ">") + f"{one[0] / theirs[0]:.2f}") if theirs else ("",) * 3
        print(ROW.format(f"  {name} {step}", shown(one), shown(ten), growth, memory, *beside).rstrip(), flush=True)
    return True


def main():
    listing = "".join(f"\n{title}:\n" + "".join(f"  {name:11}{f.__doc__}\n" for name, f in all.items()) for title, all in (("cases", CASES), ("ways", WAYS)))
    parser = argparse.ArgumentParser(description=__doc__, epilog=listing, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("gophernb", type=os.path.abspath)
    parser.add_argument("picks", nargs="*", metavar="CASE|WAY", help="by default all of them")
    parser.add_argument("--size", type=float, default=1, help="in place of the usual size: 0.1 shows the growth up to it")
    parser.add_argument("--patience", default="4", metavar="SECONDS", help="after which a peer's command is given up: 4, or 0 for never")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--no-tenfold", action="store_true")
    args = parser.parse_intermixed_args()
    if unknown := set(args.picks) - {*CASES, *WAYS}:
        parser.error("no such case or way: " + ", ".join(sorted(unknown)))
    cases, ways = ({name: f for name, f in all.items() if name in args.picks} or all for all in (CASES, WAYS))

    print(ROW.format("", f"{args.size:g}x, s", f"{10 * args.size:g}x, s", "growth", "memory", "peer, s", "memory", "ratio"))
    worked = True
    for name, case in cases.items():
        print(f"{name}: {case.__doc__}", flush=True)
        with contextlib.ExitStack() as stack:
            usual = case(args.size)
            jobs = (Job(stack, args, usual), not args.no_tenfold and Job(stack, args, case(10 * args.size)),
                    not args.no_peers and usual.python and Job(stack, args, usual, peer=True))
            for name, way in ways.items():
                worked &= report(name, way, jobs)
    sys.exit(not worked)


if __name__ == "__main__":
    main()
