"""A problem's shapes, by the geometry that they deform: the mesh, or one surface file.

A gateway runs no mesher, so it knows a geometry only from the copy that `foamwright shapes` saves
in the problem's folder. With that copy, a limit on a geometric output costs no run.
"""

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from foamwright_service.casekit.foamfile import Reals
from foamwright_service.errors import ProblemError
from foamwright_service.shapes.boundary import Boundary
from foamwright_service.shapes.shape import Mover, Shape
from foamwright_service.shapes.spec import MEASURES, ShapeSpec


class Geometry:
    """The shapes on one undeformed boundary."""

    def __init__(self, specs: Mapping[str, ShapeSpec], boundary: Boundary) -> None:
        self.boundary = boundary
        self.shapes: list[Shape] = []
        for name, spec in specs.items():
            try:
                self.shapes.append(Shape(name, spec, boundary))
            except ValueError as error:
                raise ProblemError(f"shapes.{name}: {error}.", "problem.toml") from None
        # Most points of a 2-D mesh's boundary are on its front and back alone.
        self._used = np.unique(boundary.faces_of(boundary.other_than([])).vertices)
        self._mover = Mover(self.shapes, boundary.points[self._used])

    def moved(self, values: Mapping[str, Any]) -> Reals:
        """The boundary's points, for a design. Those that no wall uses are left at rest."""
        points = self.boundary.points.copy()
        points[self._used] = self._mover.moved(values)
        return points

    def is_moved_by(self, values: Mapping[str, Any]) -> bool:
        return any(values[name] for shape in self.shapes for name in shape.controls)

    def measure(
        self, values: Mapping[str, Any], wanted: set[str] | None = None
    ) -> dict[str, float]:
        """The shapes' outputs by name: all of them, or those that are `wanted`."""
        points = self.moved(values)
        outputs = {}
        for shape in self.shapes:
            corners = shape.enclosure.corners(points)
            for measure in MEASURES:
                name = f"{shape.name}_{measure}"
                if wanted is None or name in wanted:
                    outputs[name] = getattr(shape.gauge, measure)(corners)
        return outputs

    def objection(self, values: Mapping[str, Any]) -> str | None:
        points = self.moved(values)
        return next(filter(None, (shape.objection(points) for shape in self.shapes)), None)


class Source:
    """The shapes that are declared on the mesh, or on one `surface`."""

    def __init__(self, specs: Mapping[str, ShapeSpec], snapshot: Path) -> None:
        self.specs = specs
        first = next(iter(specs.values()))
        self.surface = first.surface
        self.baseline_file = first.baseline_file
        self.baseline_artefact = f"{next(iter(specs))}-baseline.npz"  # in place of a saved one
        self._snapshot = snapshot

    @functools.cached_property
    def saved(self) -> Geometry | None:
        path = self._snapshot / self.baseline_file
        if not path.is_file():
            return None
        return Geometry(self.specs, Boundary.from_bytes(path.read_bytes()))

    def geometry(self, found: Boundary, fidelity: str) -> Geometry:
        """For the boundary that an attempt found. The saved one is used if there is one, so that
        the gateway and the worker measure alike. Only another fidelity may have another mesh."""
        if self.saved and self.saved.boundary.is_like(found):
            return self.saved
        if self.saved and fidelity == "standard":
            raise ProblemError(
                f"the case's {self.surface or 'mesh'} is no longer the one that was saved here. "
                "Run `foamwright shapes` on the problem's folder. If other variables change the "
                "geometry too, delete this file instead.",
                self.baseline_file,
            )
        return Geometry(self.specs, found)


def sources(specs: Mapping[str, ShapeSpec], snapshot: Path) -> list[Source]:
    grouped: dict[str, dict[str, ShapeSpec]] = {}
    for name, spec in specs.items():
        grouped.setdefault(spec.baseline_file, {})[name] = spec
    return [Source(each, snapshot) for each in grouped.values()]
