"""Is the ESP's early stop honest? Compares it with the same run, carried on to convergence.

    python benchmarks/esp_stopping.py benchmarks/esp_designs.csv --rows 0:200

A run is repeatable, so the answer of `standard` is found by applying its rule to the first
iterations of the long run. Results are appended to a file, and an interrupted run resumes.
"""

import argparse
import json
from pathlib import Path

from esp_variants import solve, variant  # isort: skip  (it limits NumPy's threads)

import numpy as np
from accuracy import add_design_options, read_designs

from foamwright_cases.esp import hooks, plane

TIGHTER, LIMIT = 25, 400
ALLOWED = 0.005


def compare(design, recipe, long_run):
    solved = solve(long_run, design, "standard")
    velocity = solved.velocities()[: solved.outcome.iterations]
    objective = np.array([plane.deviation(each) for each in velocity])
    record = {"design": design.tolist(), "reason": solved.outcome.reason, "stopped": None}
    # A run that is still moving at the limit is represented by the mean of its last quarter.
    tail = objective[-1:] if solved.outcome.feasible else objective[-LIMIT // 4 :]
    record |= {"final": tail.mean(), "iterations": len(objective), "cpu_s": solved.outcome.cpu_s}
    for count in range(recipe.convergence.min_iterations, len(objective) + 1):
        history = {"deviation": objective[:count], "velocity": velocity[:count]}
        if hooks.converged(history, recipe.settings):
            return record | {"stopped": count, "early": objective[count - 1]}
    return record


def report(records):
    stopped = [record for record in records if record["stopped"]]
    errors = np.array([abs(record["early"] / record["final"] - 1) for record in stopped])
    median, high, worst = 100 * np.percentile(errors, [50, 99, 100])
    print(f"{(errors <= ALLOWED).sum()} of {len(records)} designs are within {ALLOWED:.1%}")
    print(f"error: median {median:.3f}%, 99th percentile {high:.3f}%, worst {worst:.3f}%")
    print(f"{len(records) - len(stopped)} never met the rule, and count as misses")
    print(f"{sum(r['reason'] != 'converged' for r in records)} long runs did not settle")
    for name in ("stopped", "iterations"):
        print(f"median {name}: {np.median([record[name] for record in stopped]):.0f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_design_options(parser)
    parser.add_argument("--results", type=Path, default=Path("esp_stopping.jsonl"))
    options = parser.parse_args()

    problem = variant("standard")
    recipe = problem.fidelities["standard"].recipe
    tight = {k: recipe.settings[k] / TIGHTER for k in ("objective_tolerance", "field_tolerance")}
    long_run = variant("standard", stop=True, iterations=LIMIT, **tight)
    options.results.touch()
    lines = map(json.loads, options.results.read_text().splitlines())
    known = {tuple(r["design"]): r for r in lines if r["fingerprint"] == problem.fingerprint}
    _, designs = read_designs(problem, options)
    for design in designs:
        if tuple(design) not in known:
            record = compare(design, recipe, long_run) | {"fingerprint": problem.fingerprint}
            known[tuple(design)] = record
            with options.results.open("a") as file:
                print(json.dumps(record), file=file)
    report([known[tuple(design)] for design in designs])


if __name__ == "__main__":
    main()
