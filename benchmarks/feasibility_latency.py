"""`engine` through the embedded service: the wall time of one call, and the share that fails."""

import tempfile
import time

import numpy as np

import foamwright

with tempfile.TemporaryDirectory() as folder, foamwright.local(1, data_dir=folder) as client:
    problem, times_ms, results = client.problem("engine"), [], []
    problem.evaluate(problem.example)
    for design in problem.sample(600, seed=0):
        started = time.perf_counter()
        results.append(problem.evaluate(design))
        times_ms.append(1000 * (time.perf_counter() - started))
median, high = np.percentile(times_ms, [50, 95])
print(f"A call: median {median:.1f} ms, 95th percentile {high:.1f} ms")
print(f"The solve: {1000 * np.mean([each.cpu_s for each in results]):.1f} ms of CPU")
print(f"Infeasible: {np.mean([not each.feasible for each in results]):.0%} of 600 uniform designs")
