"""Puts one design's shapes into its case."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from foamwright.model import Reason
from foamwright_service.casekit import Infeasible, foamfile
from foamwright_service.casekit.surfaces import SurfaceFile, stl_bytes
from foamwright_service.errors import ProblemError
from foamwright_service.shapes import meshes
from foamwright_service.shapes.boundary import Boundary
from foamwright_service.shapes.geometries import Geometry, Source
from foamwright_service.shapes.shape import Mover


class Deformation:
    """A run calls `before_program` ahead of each program, and `finish` ahead of its solver."""

    def __init__(self, sources: Sequence[Source], values: Mapping[str, Any], start: Path) -> None:
        self._sources = sources
        self._values = values
        self._start = start  # where the steps start
        self.geometries: dict[Source, Geometry] = {}  # those that have been found so far
        self._surfaces: dict[Source, SurfaceFile] = {}
        self._arguments: list[str] = []
        self._meshed: set[Source] = set()

    def before_program(self, arguments: Sequence[str] = (), meshes: bool = False) -> None:
        """Moves each surface as soon as it is there, since a script may fetch it at any time."""
        for source in self._sources:
            path = self._path_of(source)
            if not path:
                continue
            if source not in self._surfaces:
                self._surfaces[source] = _read(path, source)
                found = Boundary.of_surface(self._surfaces[source])
                self.geometries[source] = source.geometry(found, self._values["fidelity"])
            if foamfile.read(path) == self._surfaces[source].content:
                self._move_surface(source, path)
            if meshes:
                self._meshed.add(source)
        self._arguments += arguments

    def finish(self, case: Path) -> dict[str, float]:
        """Moves the mesh, and gives the geometric outputs. Raises Infeasible for a bad mesh."""
        outputs: dict[str, float] = {}
        for source in self._sources:
            if source.surface:
                self._require_meshed(source, source.surface, case)
            else:
                mesh = meshes.movable(source, case, self._values["fidelity"])
                self.geometries[source] = mesh.geometry
                mesh.move(case, self._values)
            outputs |= self.geometries[source].measure(self._values)
        return outputs

    def artefacts(self) -> dict[str, bytes]:
        """Each shape as STL; and for pictures, any geometry that the problem has not saved."""
        files = {}
        for source, geometry in self.geometries.items():
            points = geometry.moved(self._values)
            for shape in geometry.shapes:
                files[f"{shape.name}.stl"] = stl_bytes(shape.name, shape.triangles(points))
            if geometry is not source.saved:
                files[source.baseline_artefact] = geometry.boundary.to_bytes()
        return files

    def _path_of(self, source: Source) -> Path | None:
        if not source.surface:
            return None
        return foamfile.find(self._start / source.surface.removesuffix(".gz"))

    def _move_surface(self, source: Source, path: Path) -> None:
        geometry, surface = self.geometries[source], self._surfaces[source]
        if not geometry.is_moved_by(self._values):
            return
        surface.write(path, Mover(geometry.shapes, surface.points).moved(self._values))
        objection = geometry.objection(self._values)
        if objection:
            raise Infeasible(Reason.BAD_MESH, objection)

    def _require_meshed(self, source: Source, surface: str, case: Path) -> None:
        """Otherwise every design would quietly get the same mesh."""
        name = Path(surface.removesuffix(".gz")).name
        files = [path for path in (case / "system").rglob("*") if path.is_file()]
        mentions = [*self._arguments, *(path.read_text("latin-1") for path in files)]
        if source not in self._surfaces:
            why = "the case has no such file"
        elif source not in self._meshed:
            why = "no mesher ran once it was there"
        elif not any(name in text for text in mentions):
            why = "no dictionary in system and no step names it"
        else:
            return
        key = f"shapes.{next(iter(source.specs))}.surface"
        raise ProblemError(f"{key}: moving {surface} has no effect, since {why}.", "problem.toml")


def _read(path: Path, source: Source) -> SurfaceFile:
    try:
        return SurfaceFile.read(path)
    except (ValueError, IndexError) as error:
        raise ProblemError(f"not a surface: {error}.", source.surface or "") from error
