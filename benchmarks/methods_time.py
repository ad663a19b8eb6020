"""Each method's own CPU time per evaluation, on one core, over 1,000 evaluations in 49 dimensions.

python benchmarks/methods_time.py [METHOD ...] [--results DIR]
"""

import argparse
from pathlib import Path

import numpy as np

from foamwright_optimisers import Settings, cheap_problem, drive
from foamwright_optimisers.registry import PUBLISHED

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("methods", nargs="*", default=["random", "de", *PUBLISHED, "default"])
parser.add_argument("--problem", default="shifted-rosenbrock-49")
parser.add_argument("--results", type=Path, help="keep the runs here, and resume from them")
args = parser.parse_args()

print("| Method | Mean, ms | Last 100, ms | Best value |\n|---|---|---|---|")
for method in args.methods:
    path = args.results and args.results / args.problem / f"{method}.jsonl"
    run = drive(cheap_problem(args.problem), Settings(method=method, budget=1000), path=path)
    own_ms = 1000 * np.array([record.own_s for record in run.records])
    cells = run.label, f"{own_ms.mean():.2f}", f"{own_ms[-100:].mean():.2f}"
    print("|", " | ".join([*cells, f"{run.best.objective:.4g}"]), "|", flush=True)
