"""Moves the points of a case's mesh, whole or decomposed."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from foamwright.model import Reason
from foamwright_service.casekit import Case, Infeasible, foamfile
from foamwright_service.casekit.mesh import read_points, write_points
from foamwright_service.errors import ProblemError
from foamwright_service.shapes.boundary import Boundary
from foamwright_service.shapes.geometries import Source
from foamwright_service.shapes.quality import Inspector
from foamwright_service.shapes.shape import Mover

_MESH_FILES = ("points", "faces", "owner", "neighbour", "boundary")
_LARGEST_KEPT = 500_000  # points; the solver of a larger mesh needs the memory more


class MovableMesh:
    """All that designs on the same mesh share."""

    def __init__(self, source: Source, case: Case, fidelity: str) -> None:
        self.point_count = len(case.mesh.points)
        self.geometry = source.geometry(Boundary.of_mesh(case.mesh), fidelity)
        self._inspector = Inspector(case.mesh)
        self._whole = Mover(self.geometry.shapes, case.mesh.points)
        self._files = {}
        for folder in _folders_of_points(case):
            is_whole = not case.is_decomposed and folder in case.mesh_folders
            mover = self._whole if is_whole else Mover(self.geometry.shapes, read_points(folder))
            self._files[folder.relative_to(case.folder)] = mover

    def move(self, case: Path, values: Mapping[str, Any]) -> None:
        """Raises Infeasible for an unsound mesh, which is written too, for the user to see."""
        if not self.geometry.is_moved_by(values):
            return
        whole = self._whole.moved(values)
        for folder, mover in self._files.items():
            write_points(case / folder, whole if mover is self._whole else mover.moved(values))
        objection = self._inspector.objection(whole) or self.geometry.objection(values)
        if objection:
            raise Infeasible(Reason.BAD_MESH, objection)


_latest: dict[tuple[Source, bytes], MovableMesh] = {}


def movable(source: Source, folder: Path, fidelity: str) -> MovableMesh:
    """For the case in `folder`. The latest is remembered, by the content of its mesh."""
    case = Case(folder)
    if not case.has_own_mesh and not case.is_decomposed:
        raise ProblemError(
            "a shape moves the mesh in constant/polyMesh, and the solver's case has none. Cases "
            "with several regions can only be shaped through a surface file.",
            "problem.toml",
        )
    key = source, _digest(case)
    found = _latest.get(key) or MovableMesh(source, case, fidelity)
    _latest.clear()
    if found.point_count <= _LARGEST_KEPT:
        _latest[key] = found
    return found


def _folders_of_points(case: Case) -> list[Path]:
    """The newest with points, of the whole case and of each of its parts."""
    found = []
    for each in [case, *case.parts]:
        found += [folder for folder in each.mesh_folders if foamfile.find(folder / "points")][:1]
    return found


def _digest(case: Case) -> bytes:
    total = hashlib.sha256()
    for folder in (folder for each in [case, *case.parts] for folder in each.mesh_folders):
        for path in filter(None, (foamfile.find(folder / name) for name in _MESH_FILES)):
            with path.open("rb") as file:
                total.update(bytes(path.relative_to(case.folder)))
                total.update(hashlib.file_digest(file, "sha256").digest())
    return total.digest()
