"""Solve a file of designs at several fidelities, side by side, and compare values and costs.

    python benchmarks/accuracy.py pitzdaily designs.csv --where kind=good --rows 0:40

The file is a CSV with a column for each of the problem's variables. Every solve is appended to
the results file as it ends, so an interrupted run resumes where it stopped.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # as in a worker

import argparse
import collections
import csv
import itertools
import json
import shutil
import sys
from pathlib import Path

import numpy as np

from foamwright_service.catalogue import Catalogue, load_problem
from foamwright_service.errors import Fault
from foamwright_service.worker.attempt import run_attempt

SLOWEST_FIRST = ["reference", "standard", "coarse"]
COSTS = ["iterations", "cpu_s", "mesh_cpu_s", "wall_s"]


def find_problem(name):
    return (
        load_problem(Path(name)) if Path(name, "problem.toml").is_file() else Catalogue().get(name)
    )


def add_design_options(parser):
    parser.add_argument("designs", type=Path, help="a CSV file with a column for each variable")
    parser.add_argument("--where", metavar="COLUMN=VALUE", help="take only these rows")
    parser.add_argument("--rows", default=":", help="a slice of the admissible rows, such as 0:40")


def read_designs(problem, options):
    """The chosen admissible rows, and their canonical designs."""
    with options.designs.open(newline="", encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    if options.where:
        column, wanted = options.where.split("=", 1)
        rows = [row for row in rows if row[column] == wanted]
    variables = problem.spec.variables.items()
    designs = problem.canonical(
        [[row[k] if row[k] in v.options else float(row[k]) for k, v in variables] for row in rows]
    )
    span = slice(*(int(part) if part else None for part in options.rows.split(":")))
    chosen = np.flatnonzero(problem.admissible(designs))[span]
    return [rows[index] for index in chosen], designs[chosen]


class Results:
    """Solves that are on file. Those of an edited problem count only for `reused` fidelities."""

    def __init__(self, problem, path, reused=(), keep=None):
        self.problem, self.path, self.keep = problem, path, keep
        lines = path.read_text().splitlines() if path.exists() else []
        self.records = {
            (record["fidelity"], *record["design"]): record
            for record in map(json.loads, lines)
            if record["fingerprint"] == problem.fingerprint or record["fidelity"] in reused
            if record["reason"] != "fault"
        }

    def get(self, design, fidelity):
        key = (fidelity, *design.tolist())
        if key not in self.records:
            record = self.records[key] = self._solve(design, fidelity)
            with self.path.open("a") as file:
                file.write(json.dumps(record) + "\n")
        return self.records[key]

    def _solve(self, design, fidelity):
        record = {"design": design.tolist(), "fidelity": fidelity}
        record["fingerprint"] = self.problem.fingerprint
        try:
            outcome = run_attempt(self.problem, design, fidelity)
        except Fault as fault:
            return record | {"reason": "fault", "evidence": str(fault), "objective": None}
        if outcome.archive:
            with outcome.archive:
                if self.keep:
                    self.keep.mkdir(parents=True, exist_ok=True)
                    path = self.keep / f"{self.problem.key(design, fidelity)[:16]}.tar.zst"
                    with path.open("wb") as file:
                        shutil.copyfileobj(outcome.archive, file)
                    record["archive"] = str(path)
        return record | {
            k: getattr(outcome, k) for k in ["reason", "evidence", "objective", *COSTS]
        }


def column(records, name):
    return np.array([record.get(name) for record in records], float)


def agreement(values, truths):
    """A sentence on the relative errors, over the designs that have both values."""
    from scipy.stats import spearmanr

    both = np.isfinite(values) & np.isfinite(truths)
    if both.sum() < 2:
        return "fewer than two designs have both values"
    errors = 100 * np.abs(values[both] / truths[both] - 1)
    median, high, worst = np.percentile(errors, [50, 90, 100])
    return (
        f"{both.sum()} designs, error median {median:.3f}%, 90th percentile {high:.3f}%, "
        f"worst {worst:.3f}%, rank correlation {spearmanr(values[both], truths[both])[0]:.4f}"
    )


def report(table, published):
    for fidelity, records in table.items():
        reasons = collections.Counter(record["reason"] for record in records)
        iterations, cpu, mesh, wall = (column(records, name) for name in COSTS)
        print(f"{fidelity}: " + ", ".join(f"{n} {reason}" for reason, n in reasons.most_common()))
        print(
            f"  medians: {np.nanmedian(cpu):.3f} s CPU (mesh {np.nanmedian(mesh):.3f}, "
            f"solve {np.nanmedian(cpu - mesh):.3f}), {np.nanmedian(wall):.3f} s wall, "
            f"{np.nanmedian(iterations):.0f} iterations"
        )
        if published is not None:
            print(f"  against the file: {agreement(column(records, 'objective'), published)}")
    for (slow, truths), (fast, records) in itertools.combinations(table.items(), 2):
        print(f"{fast} against {slow}:")
        print(f"  {agreement(column(records, 'objective'), column(truths, 'objective'))}")
        cpu, mesh, wall = (np.array([column(truths, k), column(records, k)]) for k in COSTS[1:])
        costs = {"CPU": cpu, "mesh": mesh, "solve": cpu - mesh, "wall": wall}
        with np.errstate(divide="ignore", invalid="ignore"):
            ratios = [f"{name} {np.nanmedian(a / b):.1f}×" for name, (a, b) in costs.items()]
        print(f"  median of per-design ratios: {', '.join(ratios)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("problem", help="a built-in problem's name, or a problem's folder")
    add_design_options(parser)
    parser.add_argument("--fidelities", nargs="+", choices=SLOWEST_FIRST, help="default: all")
    parser.add_argument("--published", metavar="COLUMN", help="also compare with this column")
    parser.add_argument("--results", type=Path, default=Path("accuracy.jsonl"))
    parser.add_argument(
        "--reuse",
        nargs="+",
        default=[],
        choices=SLOWEST_FIRST,
        help="keep these fidelities' results although the problem has been edited since",
    )
    parser.add_argument("--keep", type=Path, help="a folder for each solve's packed case")
    options = parser.parse_args()

    problem = find_problem(options.problem)
    rows, designs = read_designs(problem, options)
    results = Results(problem, options.results, options.reuse, options.keep)
    table = {
        name: [] for name in SLOWEST_FIRST if name in (options.fidelities or problem.fidelities)
    }
    for number, design in enumerate(designs, 1):
        for fidelity, records in table.items():
            records.append(record := results.get(design, fidelity))
            said = record["objective"] if record["reason"] == "converged" else record["evidence"]
            print(f"{number}/{len(designs)} {fidelity}: {said}", file=sys.stderr)
    published = options.published and np.array([float(r[options.published] or "nan") for r in rows])
    report(table, published)


if __name__ == "__main__":
    main()
