"""Rebuild esp_designs.csv: random designs, good ones, and those with one option everywhere.

The good ones come from six local searches at the coarse fidelity. The first two searches' designs
are marked `tuning`, and are the only good ones that the solver's settings were chosen on.
"""

import csv
from pathlib import Path

import numpy as np
from esp_variants import run_attempt, variant

from foamwright_cases.esp.plane import TARGET

DESIGNS = Path(__file__).with_suffix(".csv")
SEARCHES, STEPS, KEPT = 6, 50, 10


def features(designs):
    """Each slot's option, and its resistance, so that similar plates share what is learnt."""
    resistance = np.array([0, 3, 2, 1.7, 1.4, 1.1, 0.8, 0.3])[designs]
    return np.hstack([0.5 * np.eye(8)[designs].reshape(len(designs), -1), resistance])


def search(problem, random):
    """Each step tries the mutant that a linear model of the plane's velocities likes best."""
    designs, misfits = [], []

    def tried(design):
        outcome = run_attempt(problem, design, "coarse")
        if not outcome.feasible:
            return np.inf, design, None
        designs.append(design)
        misfits.append(np.ravel(outcome.outputs["velocity"] - TARGET))
        return outcome.objective, design, misfits[-1]

    def by_value(entries):
        return sorted(entries, key=lambda entry: entry[0])

    first = by_value(tried(design) for design in random.integers(0, 8, (50, 49)))
    trails = [[entry] for entry in first[:SEARCHES]]
    for _ in range(STEPS):
        x, y = features(np.array(designs)), np.array(misfits)
        x, y = x - x.mean(axis=0), y - y.mean(axis=0)
        slopes = x.T @ np.linalg.solve(x @ x.T + 3 * np.eye(len(x)), y)
        for trail in trails:
            _, best, misfit = by_value(trail)[0]
            changed = random.random((300, 49)) < 0.1
            mutants = np.where(changed, random.integers(0, 8, changed.shape), best)
            mutants = mutants[(mutants != best).sum(axis=1) > 1]
            predicted = misfit + (features(mutants) - features(best[None])) @ slopes
            trail.append(tried(mutants[np.argmin((predicted**2).sum(axis=1))]))
    return [[design for _, design, _ in by_value(trail)[: 2 * KEPT : 2]] for trail in trails]


def main():
    problem = variant("coarse")
    rows = [["random", *x] for x in np.random.default_rng(2020).integers(0, 8, (200, 49))]
    found = search(problem, np.random.default_rng(7))
    for rank in range(KEPT):
        rows += [["tuning" if n < 2 else "good", *each[rank]] for n, each in enumerate(found)]
    rows += [["uniform", *[option] * 49] for option in range(8)]
    with DESIGNS.open("w") as file:
        csv.writer(file, lineterminator="\n").writerows([["kind", *problem.spec.variables], *rows])


if __name__ == "__main__":
    main()
