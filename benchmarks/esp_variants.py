"""The ESP problem with some settings changed, and the files that a solve leaves."""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # as in a worker

import io
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from foamwright_cases.esp import plane
from foamwright_service import artefacts
from foamwright_service.casekit import Field
from foamwright_service.catalogue import BUILT_IN, load_problem
from foamwright_service.worker.attempt import Outcome, run_attempt

FOLDER = BUILT_IN / "esp"


def variant(fidelity, stop=None, folder=FOLDER, **settings):
    problem = load_problem(folder)
    chosen = problem.fidelities[fidelity]
    changes = {"settings": chosen.recipe.settings | settings}
    if stop is not None:
        changes |= {"convergence": chosen.recipe.convergence.model_copy(update={"stop": stop})}
        changes |= {"retries": []}
    chosen.recipe = chosen.recipe.model_copy(update=changes)
    return problem


def to_convergence(fidelity, iterations, **settings):
    """It runs for `iterations`, whatever the stopping rule says."""
    return variant(fidelity, stop=False, iterations=iterations, **settings)


@dataclass
class Solved:
    outcome: Outcome
    files: dict[str, bytes]
    across: int

    def field(self, name):
        written = [path for path in self.files if re.fullmatch(rf"case/[1-9]\d*/{name}", path)]
        return Field(self.files[written[0]]).internal()

    def velocities(self):
        """The plane's block velocities at each iteration."""
        table = self.files["case/postProcessing/plane/0/phi"]
        rows = np.loadtxt(io.BytesIO(table), ndmin=2)[:, 1:]
        return np.array([plane.block_velocities(row.reshape(self.across, -1)) for row in rows])


def solve(problem, design, fidelity):
    outcome = run_attempt(problem, design, fidelity)
    with outcome.archive as archive:
        members = artefacts.members(Path(f"/proc/self/fd/{archive.fileno()}"))
        files = {each.name: file.read() for each, file in members if file}
    return Solved(outcome, files, problem.fidelities[fidelity].recipe.settings["cells_across"])
