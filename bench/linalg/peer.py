"""Times OpenBLAS, LAPACK and scipy for main.go: reads 'work n seconds' lines, and answers each with the best time of one call."""
import ctypes
import functools
import sys
import time

import numpy as np
import scipy.sparse
import threadpoolctl

rng = np.random.default_rng(1)
blas = next(lib for lib in threadpoolctl.threadpool_info() if lib["internal_api"] == "openblas")


def best(seconds, run, prepare=lambda: ()):
    times, end = [], time.perf_counter() + seconds
    while not times or time.perf_counter() < end:
        args = prepare()
        start = time.perf_counter()
        run(*args)
        times.append(time.perf_counter() - start)
    return min(times)


def mul(n, dtype=np.float64):
    a, b = rng.random((n, n), dtype), rng.random((n, n), dtype)
    return (lambda: a @ b,)


def solve(n):
    """LAPACK directly, and with its copies made beforehand: np.linalg.solve would be too easy a baseline."""
    dgesv = ctypes.CDLL(blas["filepath"]).dgesv_
    a, b, pivots = np.asfortranarray(rng.random((n, n))), rng.random(n), np.zeros(n, "i4")
    size, one, info = (ctypes.byref(ctypes.c_int(v)) for v in (n, 1, 0))

    def run(a, b):
        dgesv(size, one, a.ctypes, size, pivots.ctypes, b.ctypes, size, info)

    return run, lambda: (a.copy("F"), b.copy())


def matvec(n, transposed=False):
    a, x = rng.random((n, n)), rng.random(n)
    return (lambda: (a.T if transposed else a) @ x,)


def banded(n, offsets):
    a, x = scipy.sparse.diags([1.0] * len(offsets), offsets, (n, n), format="csr"), rng.random(n)
    return (lambda: a @ x,)


works = {
    "mul": mul,
    "mul32": lambda n: mul(n, np.float32),
    "solve": solve,
    "matvec": matvec,
    "matvecT": lambda n: matvec(n, True),
    "csr5": lambda side: banded(side * side, [-side, -1, 0, 1, side]),
    "csr27": lambda side: banded(side**3, [(i * side + j) * side + k for i in (-1, 0, 1) for j in (-1, 0, 1) for k in (-1, 0, 1)]),
}


@functools.lru_cache(1)
def prepared(work, n):
    return works[work](n)


print("OpenBLAS {version} with its {architecture} kernel, on {num_threads} threads".format(**blas), flush=True)
for line in sys.stdin:
    work, n, seconds = line.split()
    print(best(float(seconds), *prepared(work, int(n))), flush=True)
