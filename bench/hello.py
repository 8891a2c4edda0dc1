"""Times "gophernb run" on a hello-world program beside "go run": python3 bench/hello.py GOPHERNB. Each figure is a median of 21."""
import pathlib, statistics, subprocess, sys, tempfile, time

with tempfile.TemporaryDirectory() as folder:
    file = pathlib.Path(folder, "hello.go")
    for case, word in ("after an edit", time.time_ns), ("unchanged, from Go's cache", lambda: "world"):
        times = {sys.argv[1]: [], "go": []}
        for _ in range(21):
            file.write_text(f'package main\nimport "fmt"\nfunc main() {{ fmt.Println("hello {word()}") }}\n')
            for program, spent in times.items():
                start = time.perf_counter()
                assert subprocess.check_output([program, "run", file]).startswith(b"hello")
                spent.append(1000 * (time.perf_counter() - start))
        ours, theirs = map(statistics.median, times.values())
        print(f"{case}: {ours:.0f} ms, go run {theirs:.0f} ms, ratio {ours / theirs:.2f}")
