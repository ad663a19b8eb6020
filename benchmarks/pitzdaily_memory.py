"""The peak memory of an embedded worker on PitzDaily, with its solver and every other child.

    python benchmarks/pitzdaily_memory.py --fidelity standard --count 10

It adds up each process's own peak of resident memory, so shared pages count more than once.
"""

import argparse
import contextlib
import os
import re
import tempfile
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import foamwright


def children(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(word) for path in lists for word in path.read_text().split()]


def peak_mb(pid):
    """Of a process and those below it. One that has just ended has no figure."""
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return (int(found[1]) * 1024e-6 if found else 0) + sum(map(peak_mb, children(pid)))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--fidelity", default="standard")
    parser.add_argument("--count", type=int, default=10)
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        foamwright.local(workers=1, data_dir=folder) as client,
        ThreadPoolExecutor() as pool,
    ):
        (gateway,) = children(os.getpid())
        problem = client.problem("pitzdaily")
        designs = problem.sample(options.count, seed=0)
        batch = pool.submit(problem.evaluate_many, designs, fidelity=options.fidelity)
        samples = []
        while not wait([batch], 0.1).done:
            with contextlib.suppress(OSError):
                samples.append(sum(map(peak_mb, children(gateway))))
    feasible = sum(result.feasible for result in batch.result())
    print(f"{max(samples):.0f} MB at most, over {feasible} feasible designs of {options.count}.")


if __name__ == "__main__":
    main()
