"""Our final values on analytic functions, beside those in the public result files of the methods'
authors (MS-MTO, TS-DDEO, SSL-A-PSO) or of JieYiSu/DE2AcPSO (SHPSO, GORS-SSLPSO).

    python benchmarks/methods_published.py [METHOD ...] [--seeds N] [--results DIR]
"""

import argparse
from pathlib import Path

import numpy as np

from foamwright_optimisers import FunctionTarget, Settings, Space, drive
from foamwright_optimisers.cheap import FUNCTIONS

# method, dimension, budget, then Ellipsoid, Rosenbrock, Ackley, Griewank
PUBLISHED = [
    ("ms-mto", 10, 110, 7.0e-11, 8.80, 0.159, 0.126),
    ("ms-mto", 30, 330, 3.6e-12, 28.5, 2.0e-4, 1.2e-4),
    ("ms-mto", 50, 1000, 3.7e-15, 46.4, 4.2e-6, 2.6e-9),
    ("ts-ddeo", 30, 1000, 9.2e-14, 27.2, 1.6e-4, 3.4e-3),
    ("ts-ddeo", 50, 1000, 2.2e-10, 47.9, 2.7e-3, 0.033),
    ("ssl-a-pso", 30, 330, 3.56, 47.6, 7.19, 1.04),
    ("shpso", 30, 1000, None, None, 1.95, 0.913),
    ("shpso", 50, 1000, None, None, 2.48, 0.948),
    ("gors-sslpso", 30, 1000, None, None, 4.88, 7.5e-3),
    ("gors-sslpso", 50, 1000, None, None, 6.96, 1.2e-3),
    ("gors-whole-archive", 50, 1000, None, None, 6.96, 1.2e-3),
]
# GORS-SSLPSO as its authors' code ships, with the model of the neighbours switched off.
ALIASES = {"gors-whole-archive": {"method": "gors-sslpso", "options": {"whole_archive": True}}}

# Where the source's function is not the usual one, we use the source's.
VARIANTS = {
    ("ts-ddeo", "ellipsoid"): (lambda x: len(x) * x @ x, 5.12),
    ("ssl-a-pso", "rosenbrock"): (
        lambda x: np.sum(30 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2),
        2.048,
    ),
    ("shpso", "ackley"): (FUNCTIONS["ackley"][0], 32),
    ("gors-sslpso", "ackley"): (FUNCTIONS["ackley"][0], 32),
    ("gors-whole-archive", "ackley"): (FUNCTIONS["ackley"][0], 32),
}


def final_value(method, name, dimension, budget, seed, results):
    function, half = VARIANTS.get((method, name), FUNCTIONS[name])
    target = FunctionTarget(name, function, Space([-half] * dimension, [half] * dimension))
    path = results and results / f"{method}-{name}-{dimension}-{seed}.jsonl"
    settings = Settings(**ALIASES.get(method, {"method": method}), budget=budget, seed=seed)
    return drive(target, settings, path=path).best.objective


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("methods", nargs="*")
parser.add_argument("--seeds", type=int, default=3)
parser.add_argument("--dimension", type=int, help="only the rows of this dimension")
parser.add_argument("--results", type=Path, help="keep the runs here, and resume from them")
args = parser.parse_args()

print("Ours (published); † marks more than a factor of ten.\n")
print("| Method | D | B | Seeds |", " | ".join(map(str.title, FUNCTIONS)), "|\n" + "|---" * 8 + "|")
for method, dimension, budget, *figures in PUBLISHED:
    if (args.methods and method not in args.methods) or args.dimension not in (None, dimension):
        continue
    cells = [method, dimension, budget, args.seeds]
    for name, published in zip(FUNCTIONS, figures, strict=True):
        if published is None:
            cells.append("–")
            continue
        values = [
            final_value(method, name, dimension, budget, seed, args.results)
            for seed in range(args.seeds)
        ]
        # The figures for SSL-A-PSO are means, and the rest medians.
        ours = np.mean(values) if method == "ssl-a-pso" else np.median(values)
        mark = "" if 0.1 <= ours / published <= 10 else " †"
        cells.append(f"{ours:.3g} ({published:.3g}){mark}")
    print("|", " | ".join(map(str, cells)), "|", flush=True)
