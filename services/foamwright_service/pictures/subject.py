"""What a picture is drawn from."""

import csv
import functools
import io
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from foamwright_service import artefacts
from foamwright_service.pictures.case import Case, Missing, Reals
from foamwright_service.problems.fidelity import Fidelity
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
    def point(self) -> int | None:
        """Of a calibration, the last operating point that ran, counted from 1."""
        count = len(self.problem.spec.objective.calibrate)
        if not (count and self.archive) or self.evaluation["feasible"]:
            return count or None
        names = {member.name for member, _ in artefacts.members(self.archive)}
        return max((n for n in range(1, count + 1) if f"case/point{n}" in names), default=count)

    @property
    def fidelity(self) -> Fidelity:
        return self.problem.fidelities[self.evaluation["fidelity"]]

    @functools.cached_property
    def values(self) -> dict[str, Any]:
        """Variables, settings and derived values by name, as the hooks get them at `point`."""
        points = self.problem.spec.objective.calibrate
        settings = points[self.point - 1].settings if self.point else {}
        return self.fidelity.values(self.problem.variables.named(self.design), settings)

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
        """The case as the solver left it at `point`, without its links."""
        if not self.archive:
            raise Missing("It has no case.")
        # By hand, since `extractall` has no safe filter before Python 3.11.4.
        for member, content in artefacts.members(self.archive):
            if content and member.name.startswith("case/") and ".." not in member.name.split("/"):
                path = self.scratch / member.name
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("wb") as file:
                    shutil.copyfileobj(content, file)
        return Case(self.scratch / (f"case/point{self.point}" if self.point else "case"))
