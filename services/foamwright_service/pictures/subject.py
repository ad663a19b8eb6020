"""The case kit's `Subject`, from a stored evaluation and its archive."""

import csv
import functools
import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from foamwright_service import artefacts
from foamwright_service.casekit import Case, Missing
from foamwright_service.casekit.foamfile import Reals
from foamwright_service.casekit.pictures import Picture
from foamwright_service.problems.fidelity import Fidelity
from foamwright_service.problems.problem import Problem
from foamwright_service.shapes.boundary import Boundary
from foamwright_service.shapes.geometries import Geometry


@dataclass(frozen=True)
class StoredSubject:
    evaluation: dict[str, Any]  # as the HTTP API gives it
    problem: Problem  # the version that was evaluated, if the gateway still has it
    archive: Path | None
    scratch: Path  # an empty folder, which is removed afterwards

    @functools.cached_property
    def design(self) -> Reals:
        return np.asarray(self.problem.canonical([self.evaluation["design"]])[0])

    @functools.cached_property
    def point(self) -> int | None:
        count = len(self.fidelity.points)
        if not (count and self.archive) or self.evaluation["objectives"]:
            return count or None
        names = {member.name for member, _ in artefacts.members(self.archive)}
        return max((n for n in range(1, count + 1) if f"case/point{n}" in names), default=count)

    @property
    def fidelity(self) -> Fidelity:
        return self.problem.fidelities[self.evaluation["fidelity"]]

    @functools.cached_property
    def values(self) -> dict[str, Any]:
        points = list(self.fidelity.points.values())
        settings = points[self.point - 1].settings if self.point else {}
        return self.fidelity.values(self.problem.variables.numbered(self.design), settings)

    @property
    def outputs(self) -> dict[str, Reals]:
        return {name: np.array(value, float) for name, value in self.evaluation["outputs"].items()}

    @functools.cached_property
    def history(self) -> dict[str, Reals]:
        header, *rows = csv.reader(io.StringIO(self.artefact("residuals.csv").decode()))
        table = np.array([[cell or "nan" for cell in row] for row in rows], float)
        return dict(zip(header, table.reshape(-1, len(header)).T, strict=True))

    def artefact(self, name: str) -> bytes:
        if not self.archive or name not in self._kept:
            raise Missing(f"It has no artefact {name}.")
        return b"".join(artefacts.read(self.archive, name))

    @functools.cached_property
    def case(self) -> Case:
        if not self.archive:
            raise Missing("It has no case.")
        artefacts.unpack_case(self.archive, self.scratch)
        root = self.scratch / (f"case/point{self.point}" if self.point else "case")
        # A script may run the solver in a folder below, and the runner marks that one.
        marks = sorted(root.rglob("case.foam"), key=lambda path: len(path.parts))
        return Case(marks[0].parent if marks else root)

    @functools.cached_property
    def geometries(self) -> list[Geometry]:
        """What the problem's shapes deform: as it has saved them, or as the attempt found them."""
        found = []
        for source in self.fidelity.shapes.sources:
            if source.saved and source.baseline_artefact not in self._kept:
                found.append(source.saved)
            else:
                content = self.artefact(source.baseline_artefact)
                found.append(Geometry(source.specs, Boundary.from_bytes(content)))
        return found

    @property
    def _kept(self) -> list[str]:
        return list(self.evaluation["artefacts"]) if self.archive else []

    @property
    def has_geometries(self) -> bool:
        sources = self.fidelity.shapes.sources
        return bool(sources) and all(
            each.saved or each.baseline_artefact in self._kept for each in sources
        )

    def options(self, variable: str) -> list[str]:
        return list(self.problem.spec.variables[variable].options)

    def lacks(self, picture: Picture) -> str | None:
        """Why the picture cannot be drawn of this evaluation, if it cannot."""
        record = self.evaluation
        fate = f"It is {record['reason'] or record['state']}."
        is_solved = record["reason"] in ("converged", "unmet_constraint")
        if picture.needs == "design":
            return None
        if picture.needs == "outputs":
            return None if is_solved else fate
        if not record["iterations"]:
            return f"No solver has left a result. {fate}"
        if picture.needs == "fields" and not (is_solved or record["reason"] == "not_converged"):
            return f"The solver wrote no fields. {fate}"
        if not self.archive:
            return "Its files were dropped to save space; `fresh` solves it again."
        if picture.needs == "history" and "residuals.csv" not in record["artefacts"]:
            return f"Its last run ended before the solver started. {fate}"
        return None
