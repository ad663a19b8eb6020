"""Compare where PitzDaily's `standard` stops with the same mesh run to full convergence.

    python benchmarks/pitzdaily_settling.py designs.csv --rows 0:200

Full convergence is ζ steady to 0.01% over twice the usual window.
A design that `standard` answers, but that never gets there, counts as a miss.
"""

import argparse
from pathlib import Path

from accuracy import Results, add_design_options, agreement, column, find_problem, read_designs

# isort: split
import numpy as np
from pitzdaily_variant import variant


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_design_options(parser)
    parser.add_argument("--results", type=Path, default=Path("accuracy.jsonl"))
    options = parser.parse_args()

    problems = find_problem("pitzdaily"), variant(retries=True, tolerance=1e-4, window=32)
    _, designs = read_designs(problems[0], options)
    early, full = (
        [results.get(design, "standard") for design in designs]
        for results in (Results(problem, options.results) for problem in problems)
    )
    values, truths = column(early, "objective"), column(full, "objective")
    close = np.abs(values / truths - 1) <= 0.005
    print(f"{close.sum()} of {np.isfinite(values).sum()} answers are within 0.5%.")
    print(agreement(values, truths))
    stopped, ran = (np.median(column(records, "iterations")) for records in (early, full))
    print(f"Median iterations: {stopped:.0f}, against {ran:.0f} to full convergence.")


if __name__ == "__main__":
    main()
