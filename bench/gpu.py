"""Times package gpu beside PyTorch on one NVIDIA GPU, in true float32: python3 bench/gpu.py [GOPHERNB]

PyTorch's products are cuBLAS's. A ratio above 1 means that gophernb is faster. "Compute" is the time of the kernels by the
device's clock. "Whole call" starts and ends with the data in ordinary host memory. Each figure is a median of nine.
"""
import pathlib
import statistics
import subprocess
import sys
import time

import torch

torch.backends.cuda.matmul.allow_tf32 = False


def peer(work, n):
    run, shapes = {"mul": (torch.mm, [(n, n), (n, n)]), "matvec": (torch.mv, [(n, n), (n,)]), "sum": (torch.sum, [(n, n)])}[work]
    host = [torch.rand(shape) * 2 - 1 for shape in shapes]
    device = [x.cuda() for x in host]
    result = run(*device).cpu()
    compute, whole = [], []
    for _ in range(9):
        start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        run(*device)  # keeps the device busy while the timed call is launched
        start.record()
        run(*device)
        end.record()
        end.synchronize()
        compute.append(start.elapsed_time(end) / 1e3)
    for _ in range(9):
        start = time.perf_counter()
        result.copy_(run(*(x.cuda() for x in host)))
        whole.append(time.perf_counter() - start)
    return statistics.median(compute), statistics.median(whole)


gophernb = sys.argv[1] if len(sys.argv) > 1 else "gophernb"
ours = subprocess.run([gophernb, "run", pathlib.Path(__file__).with_suffix(".gnb")], stdout=subprocess.PIPE, text=True, check=True).stdout
print(f"{'':13}{'compute':>10}{'peer':>10}{'':9}{'ratio':>6}{'whole call':>14}{'peer':>11}{'ratio':>7}")
for work, n, compute, whole in map(str.split, ours.splitlines()):
    n, compute, whole = int(n), float(compute), float(whole)
    peer_compute, peer_whole = peer(work, n)
    amount, unit = (2 * n**3 / 1e12, "TFLOP/s") if work == "mul" else (4 * n * n / 1e9, "GB/s")
    print(f"{work:7}{n:6}{amount / compute:10.1f}{amount / peer_compute:10.1f} {unit:8}{peer_compute / compute:6.2f}"
          f"{whole * 1e3:11.2f} ms{peer_whole * 1e3:8.2f} ms{peer_whole / whole:7.2f}")
