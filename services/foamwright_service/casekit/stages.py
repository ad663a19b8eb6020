"""The stages of a case, at which a problem's own Python can take part.

    from foamwright_service.casekit import stages

    @stages.geometry
    def write_wall(case, values):
        (case / "constant/triSurface/wall.stl").write_text(...)

A marked function is called with the case's folder and the design's values. The stages come in the
order below. The problem's steps, up to its solver, run between `mesh` and `initial_fields`.
"""

from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Any, TypeVar

Hook = Callable[[Path, dict[str, Any]], object]
_Marked = TypeVar("_Marked", bound=Hook)
_MARK = "foamwright_stage"


class Stage(StrEnum):
    GEOMETRY = "geometry"
    MESH = "mesh"
    INITIAL_FIELDS = "initial_fields"
    SOLVE = "solve"

    def __call__(self, function: _Marked) -> _Marked:
        setattr(function, _MARK, self)
        return function

    def has(self, function: object) -> bool:
        return getattr(function, _MARK, None) is self


geometry = Stage.GEOMETRY
"""Writes surfaces, or anything else that the mesher reads."""

mesh = Stage.MESH
"""Writes a mesh, in place of a mesher or for the steps to finish."""

initial_fields = Stage.INITIAL_FIELDS
"""Looks at the finished mesh, and writes the fields that the solver starts from."""

solve = Stage.SOLVE
"""Has the last word on the solver's settings, just before it starts."""
