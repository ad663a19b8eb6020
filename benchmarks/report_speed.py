"""How long `foamwright report` takes on many evaluations.

    python benchmarks/report_speed.py FOLDER

The folder keeps the evaluations, so a second measurement need not make them again.
"""

import argparse
import resource
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

import foamwright
from foamwright_optimisers import FunctionTarget, Settings, Space, drive

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("--evaluations", type=int, default=10_000)
arguments = parser.parse_args()
folder = arguments.folder
count = arguments.evaluations


def children_cpu_s():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(title, name, *words):
    output = folder / f"{name}.html"
    cpu_s = children_cpu_s()
    started = time.monotonic()
    command = [sys.executable, "-m", "foamwright_service.cli", "report", *words, "-o", output]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    print(
        f"{title}: {time.monotonic() - started:.1f} s, {children_cpu_s() - cpu_s:.1f} s of CPU, "
        f"{output.stat().st_size / 1e6:.1f} MB"
    )


def wide(x):
    """Three objectives and ten limits of 30 variables. A tenth of the designs fail."""
    rest = 1 + np.mean((x[2:] - 0.5) ** 2)
    objectives = rest * np.array([x[0] * x[1], x[0] * (1 - x[1]), 1 - x[0]])
    return None if x[3] > 0.9 else (objectives, x[4:14] + x[14:24] - 0.3)


run = folder / f"wide-{count}.jsonl"
target = FunctionTarget("wide", wide, Space([0] * 30, [1] * 30, objectives=3, limits=10))
drive(target, Settings(method="random", budget=count), path=run)
measure(f"A saved run of {count:,}, with 3 objectives, 10 limits and 30 variables", "wide", run)

data = folder / f"data-{count}"
with foamwright.local(data_dir=data) as client:
    problem = client.problem("engine")
    if len(client.evaluations("engine", state="done")) < count:
        problem.evaluate_many([problem.example, *problem.sample(count - 1, seed=0)], progress=False)
measure(f"{count:,} stored evaluations of the engine", "engine", "engine", "--data-dir", data)
