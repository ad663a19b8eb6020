"""What a picture is drawn from."""

import csv
import functools
import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from foamwright_service import artefacts
from foamwright_service.pictures.case import Case, Missing, Reals
from foamwright_service.problems.problem import Problem


@dataclass(frozen=True)
class Subject:
    evaluation: dict[str, Any]  # as the HTTP API gives it
    problem: Problem  # the version that was evaluated, if the gateway still has it
    archive: Path | None
    scratch: Path  # an empty folder, which is removed afterwards

    @functools.cached_property
    def design(self) -> Reals:
        """As the solver saw it: options as numbers, and integers rounded."""
        return np.asarray(self.problem.canonical([self.evaluation["design"]])[0])

    @functools.cached_property
    def values(self) -> dict[str, Any]:
        """Variables, settings and derived values by name, as the problem's hooks get them."""
        fidelity = self.problem.fidelities[self.evaluation["fidelity"]]
        return fidelity.values(self.problem.variables.named(self.design))

    @property
    def outputs(self) -> dict[str, Reals]:
        return {name: np.array(value, float) for name, value in self.evaluation["outputs"].items()}

    @functools.cached_property
    def history(self) -> dict[str, Reals]:
        """The columns of residuals.csv, with NaN where an iteration has no value."""
        header, *rows = csv.reader(io.StringIO(self.artefact("residuals.csv").decode()))
        table = np.array([[cell or "nan" for cell in row] for row in rows], float)
        return dict(zip(header, table.reshape(-1, len(header)).T, strict=True))

    def artefact(self, name: str) -> bytes:
        if not self.archive or name not in self.evaluation["artefacts"]:
            raise Missing(f"It has no artefact {name}.")
        return b"".join(artefacts.read(self.archive, name))

    @functools.cached_property
    def case(self) -> Case:
        """The case as the solver left it; of several operating points, the last that ran."""
        if not self.archive:
            raise Missing("It has no case.")
        for member, content in artefacts.members(self.archive):
            if content and member.name.startswith("case/") and ".." not in member.name.split("/"):
                path = self.scratch / member.name
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("wb") as file:
                    file.writelines(iter(functools.partial(content.read, 1 << 20), b""))
        root = self.scratch / "case"
        numbers = range(len(self.problem.spec.objective.calibrate), 0, -1)
        points = (root / f"point{number}" for number in numbers)
        return Case(next(filter(Path.is_dir, points), root))
