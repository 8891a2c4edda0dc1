"""Prints the best seconds that numpy takes to sort the raw keys on standard input: numpy_sort.py DTYPE REPEATS."""
import sys
import time

import numpy as np

keys = np.frombuffer(sys.stdin.buffer.read(), sys.argv[1])
times = []
for _ in range(int(sys.argv[2])):
    x = keys.copy()
    start = time.perf_counter()
    x.sort()
    times.append(time.perf_counter() - start)
print(min(times))
