"""What a large case costs Foamwright itself, in CPU and in disk, for each solve.

    python benchmarks/large_case.py [--megabytes 500] [--designs 10]

The channel example is solved through an embedded server, as it is and with a large surface file in
its case. Our own CPU is that of the server, its worker and all their programs, less the solver's.
The first design, which copies the file into the cache and the store, is shown apart.
"""

import argparse
import contextlib
import os
import re
import shutil
import tempfile
from pathlib import Path

import numpy as np

import foamwright

CHANNEL = Path(__file__).parents[1] / "examples/problems/channel"


def tree_cpu_s():
    """Of this process and its descendants, living or reaped."""
    parents = {}
    ticks = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            fields = path.read_text().rpartition(")")[2].split()
            parents[int(path.parent.name)] = int(fields[1])
            ticks[int(path.parent.name)] = sum(map(int, fields[11:15]))
    tree = [os.getpid()]
    for member in tree:
        tree += [pid for pid, parent in parents.items() if parent == member]
    return sum(ticks[pid] for pid in tree) / os.sysconf("SC_CLK_TCK")


def write_surface(path, megabytes):
    """A binary STL of random triangles, which does not compress."""
    path.parent.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(0)
    with path.open("wb") as file:
        file.write(bytes(80) + (20_000 * megabytes).to_bytes(4, "little"))
        for _ in range(megabytes):
            triangles = np.zeros(20_000, [("vectors", "<f4", 12), ("colour", "<u2")])
            triangles["vectors"] = random.random((20_000, 12), np.float32)
            file.write(triangles.tobytes())


def stored_mb(data):
    return sum(path.stat().st_size for path in data.rglob("*.zst")) / 1e6


def measure(folder, megabytes, count):
    problem = shutil.copytree(CHANNEL, folder / "channel")
    if megabytes:
        write_surface(problem / "case/constant/triSurface/large.stl", megabytes)
    data = folder / "data"
    with foamwright.local(workers=1, problems=problem, data_dir=data) as client:
        channel = client.problem("channel")
        designs = [[0.1 + 0.01 * number, 0.01] for number in range(count + 1)]
        began = tree_cpu_s()
        channel.evaluate(designs[0])
        after_first = tree_cpu_s()
        first_mb = stored_mb(data)
        results = [channel.evaluate(design) for design in designs[1:]]
        all_s = tree_cpu_s() - after_first
        logs = [client.artefact(result, "log").decode() for result in results]
    assert all(result.feasible for result in results)
    solver_s = sum(float(re.findall(r"ExecutionTime = (\S+)", log)[-1]) for log in logs)
    print(
        f"{megabytes} MB: the first design took {after_first - began:.2f} s of CPU and "
        f"{first_mb:.2f} MB; each later one {(all_s - solver_s) / count:.3f} s of our own and "
        f"{(stored_mb(data) - first_mb) / count:.3f} MB"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=500)
    parser.add_argument("--designs", type=int, default=10)
    given = parser.parse_args()
    for megabytes in (0, given.megabytes):
        with tempfile.TemporaryDirectory() as folder:
            measure(Path(folder), megabytes, given.designs)


if __name__ == "__main__":
    main()
