"""What the benchmarks of the default method and of screening share."""

import argparse
import json
from pathlib import Path

import numpy as np

import foamwright_cases
from foamwright.model import Result
from foamwright_optimisers import Settings, drive
from foamwright_optimisers.report.blocks import Table
from foamwright_optimisers.report.tables import as_text
from foamwright_service.catalogue import load_problem
from foamwright_service.worker.attempt import run_attempt

CASES = Path(foamwright_cases.__file__).parent
KEPT = ("objectives", "margins", "reason", "cpu_s")


class Attempts:
    """A problem solved in this process by a worker's own code, which spares the server's time.
    As with the service, a design is solved once: answers are kept in the `results` folder."""

    def __init__(self, folder, results):
        self._problem, self.results = load_problem(Path(folder)), results
        self.description = self._problem.description
        results.mkdir(parents=True, exist_ok=True)
        self._file = results / f"solved-{self._problem.revision}.jsonl"
        self._file.touch()
        self._solved = dict(map(json.loads, self._file.read_text().split("\n")[:-1]))

    def admissible(self, designs):
        return self._problem.admissible(self._problem.canonical(designs))

    def evaluate(self, designs, fidelity):
        return [self._evaluate(design, fidelity) for design in designs]

    def _evaluate(self, design, fidelity):
        key = self._problem.key(design, fidelity)
        if key not in self._solved:
            outcome = run_attempt(self._problem, design, fidelity)
            if outcome.archive:
                outcome.archive.close()
            self._solved[key] = {name: getattr(outcome, name) for name in KEPT}
            with self._file.open("a") as file:
                print(json.dumps([key, self._solved[key]]), file=file)
        return Result(**self._solved[key])


def parser(doc, seeds):
    parser = argparse.ArgumentParser(description=doc)
    parser.add_argument("results", type=Path, help="a folder; what it holds is not done again")
    parser.add_argument("--seeds", type=int, default=seeds, help="how many seeds")
    return parser


def run(target, optimiser=None, label=None, **settings):
    settings = Settings(**settings)
    label = label or settings.label
    name = f"{target.description.name} {settings.fidelity} {label} {settings.budget}"
    path = target.results / f"{name} {settings.seed}.jsonl".replace(" ", "-")
    return drive(target, settings, path=path, optimiser=optimiser, label=label)


def mean_best(runs, budgets):
    return np.mean([each.best_at(budgets) for each in runs], axis=0)


def runs_to_reach(runs, value):
    """How many solver runs until the mean best value is at most `value`."""
    budget = runs[0].settings.budget
    reached = mean_best(runs, np.arange(budget + 1)) <= value
    return int(reached.argmax()) if reached.any() else f"more than {budget}"


def show_progress(by_label, budgets):
    rows = [
        [
            runs[0].label,
            *(float(mean_best(runs, b)) if b <= runs[0].settings.budget else None for b in budgets),
            " ".join(f"{each.best.objective:.4g}" for each in runs),
        ]
        for runs in by_label
    ]
    header = ["Method", *map(str, budgets), "Each seed's last"]
    print(as_text(Table("", "Mean best value, by solver runs.", header, rows)), end="\n\n")


def show(sections):
    for block in (block for section in sections for block in section.blocks):
        if isinstance(block, str | Table):
            print(block if isinstance(block, str) else as_text(block), end="\n\n")
