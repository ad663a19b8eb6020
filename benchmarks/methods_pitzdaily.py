"""The table of examples/studies/pitzdaily.toml, beside Kůdela and Dobrovský's Table 2.

    foamwright study examples/studies/pitzdaily.toml
    python benchmarks/methods_pitzdaily.py [--results DIR]

The study searches at `coarse`, whose values are not the paper's, so each run's winner is solved
again at `standard`.
"""

import argparse
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

import foamwright
from foamwright_optimisers.report.comparison import Comparison
from foamwright_optimisers.report.statistics import friedman
from foamwright_optimisers.study import finished_runs, load_study

# The mean and the Friedman rank of 24 runs of 1,000 calls.
PUBLISHED = {
    "RS": (0.0926, 11.71),
    "SHPSO": (0.0831, 5.50),
    "SSL-A-PSO": (0.0846, 5.96),
    "GORS-SSLPSO": (0.0862, 8.63),
    "MS-MTO": (0.0862, 9.08),
    "TL-SSLPSO": (0.0845, 6.04),
    "BiS-SAHA": (0.0852, 8.50),
    "IKAEA": (0.0828, 4.17),
    "SAMSO": (0.0838, 6.17),
    "TS-DDEO": (0.0829, 4.50),
    "ESA": (0.0823, 4.08),
    "LSADE": (0.0824, 3.67),
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--results", type=Path, help="as given to the study")
args = parser.parse_args()

study = load_study(Path(__file__).parents[1] / "examples/studies/pitzdaily.toml", args.results)
comparison = Comparison(finished_runs(study))
coarse = comparison.best_at(np.inf)
ranks = dict(zip(comparison.labels, friedman(coarse)[0], strict=True))

print(f"Seeds {comparison.seeds}.\n")
print("| Method | Min | Mean | Max | Rank | Solves | At `standard` | Paper's mean | Paper's rank |")
print("|---" * 9 + "|")
with foamwright.local() as client:
    problem = client.problem("pitzdaily")
    for (label, runs), values in zip(comparison.by_label.items(), coarse.T, strict=True):
        standard = problem.losses(problem.evaluate_many([run.best.design for run in runs]))
        solves = np.mean([sum(each.id is not None for each in run.records) for run in runs])
        cells = [label, *(f"{f(values):.4f}" for f in (np.min, np.mean, np.max))]
        cells += [f"{ranks[label]:.1f}", f"{solves:.0f}", f"{standard.mean():.4f}"]
        cells += "{:.4f} {:.2f}".format(*PUBLISHED[label]).split() if label in PUBLISHED else "––"
        print("|", " | ".join(cells), "|")

agreement = spearmanr([ranks[label] for label in PUBLISHED], [r for _, r in PUBLISHED.values()])
print(f"\nSpearman's correlation of our ranks with the paper's: {agreement.statistic:.2f}")
print(comparison.tests(comparison.settings.budget)[0])
