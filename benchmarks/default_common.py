"""What the benchmarks of the default method and of screening share."""

import argparse
from pathlib import Path

import foamwright_cases
from foamwright_optimisers import Settings, drive
from foamwright_service.problems.catalogue import load_problem
from foamwright_service.worker.attempt import run_attempt

CASES = Path(foamwright_cases.__file__).parent


class Attempts:
    """A problem solved in this process by a worker's own code, which spares the server's time.
    As with the service, a design that comes again is solved once."""

    def __init__(self, folder):
        self._problem, self._solved = load_problem(Path(folder)), {}
        self.description = self._problem.describe()

    def admissible(self, designs):
        return self._problem.admissible(self._problem.canonical(designs))

    def evaluate(self, designs, fidelity):
        return [self._evaluate(tuple(design), fidelity) for design in designs.tolist()]

    def _evaluate(self, design, fidelity):
        if (design, fidelity) not in self._solved:
            outcome = run_attempt(self._problem, design, fidelity)
            if outcome.archive:
                outcome.archive.close()
            fields = {name: getattr(outcome, name) for name in ("objective", "reason", "cpu_s")}
            self._solved[design, fidelity] = fields | {"id": None}
        return self._solved[design, fidelity]


def parser(doc, seeds):
    parser = argparse.ArgumentParser(description=doc)
    parser.add_argument("results", type=Path, help="a folder; finished runs in it are reused")
    parser.add_argument("--seeds", type=int, default=seeds, help="seeds 0 to N - 1")
    return parser


def run(target, folder, optimiser=None, label=None, **settings):
    settings = Settings(**settings)
    label = label or settings.label
    name = f"{target.description['name']} {settings.fidelity} {label} {settings.budget}"
    path = folder / f"{name} {settings.seed}.jsonl".replace(" ", "-")
    return drive(target, settings, path=path, optimiser=optimiser, label=label)


def show(sections):
    for block in (block for section in sections for block in section.blocks):
        if isinstance(block, str):
            print(block, end="\n\n")
        elif hasattr(block, "rows"):
            print(block.caption)
            for row in [block.header, *block.rows]:
                cells = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row)
                print("|", " | ".join(cells), "|")
            print()
