"""A case's mesh and last fields, read without OpenFOAM."""

import contextlib
import functools
from collections.abc import Mapping
from pathlib import Path

from foamwright_service.casekit import decomposed, foamfile, geometry
from foamwright_service.casekit.fields import Field
from foamwright_service.casekit.foamfile import Index, Reals
from foamwright_service.casekit.mesh import Faces, Mesh, Patch


class Missing(Exception):
    """The case or the evaluation lacks what was asked for. The message tells the reader why."""


class Case:
    """A case as it is now: text, binary, gzipped or decomposed. What is read is remembered.

    case = Case(folder)
    highest = case.centres[case.field("p").argmax()]
    """

    def __init__(self, folder: Path, region: str = "") -> None:
        self.folder = folder
        self.region = region
        times = {}
        for child in folder.iterdir():
            with contextlib.suppress(ValueError):
                times[float(child.name)] = child / region
        self.times: dict[float, Path] = dict(sorted(times.items()))  # the folders, earliest first

    @functools.cached_property
    def parts(self) -> list["Case"]:
        """The `processor` folders of a decomposed case, in order."""
        folders = [each for each in self.folder.glob("processor*") if each.name[9:].isdigit()]
        return [
            Case(each, self.region) for each in sorted(folders, key=lambda each: int(each.name[9:]))
        ]

    @property
    def regions(self) -> list["Case"]:
        """Of a case with several meshes, such as a fluid and the solids round it."""
        meshes = (self.parts or [self])[0].folder.glob("constant/*/polyMesh")
        return [Case(self.folder, each.parent.name) for each in sorted(meshes)]

    @property
    def is_decomposed(self) -> bool:
        """Whether the parts hold what is newest, so that `mesh` and `field` come from them."""
        if not self.parts or not self.parts[0].has_own_mesh:
            return False
        latest = max(self.times, default=0)
        return not self.has_own_mesh or latest <= 0 or latest < max(self.parts[0].times, default=0)

    @property
    def has_own_mesh(self) -> bool:
        return any(foamfile.find(folder / "faces") for folder in self.mesh_folders)

    @property
    def mesh_folders(self) -> list[Path]:
        """Its own polyMesh folders, the newest first."""
        folders = [*reversed(self.times.values()), self.folder / "constant" / self.region]
        return [folder / "polyMesh" for folder in folders if (folder / "polyMesh").is_dir()]

    @functools.cached_property
    def mesh(self) -> Mesh:
        if self.is_decomposed:
            return decomposed.joined_mesh([part.mesh for part in self.parts])
        if not self.has_own_mesh:
            raise Missing("The case holds no constant/polyMesh.")
        return Mesh.read(*self.mesh_folders)

    def field(self, name: str) -> Reals:
        """The last values written, by cell or by internal face: (n,), or (n, 3) for a vector."""
        parts = self.parts if self.is_decomposed else [self]
        fields = [part.solved(name) for part in parts]
        try:
            return decomposed.joined_values([part.mesh for part in parts], fields)
        except ValueError as error:
            raise Missing(f"{name} cannot be read: {error}.") from error

    def solved(self, name: str) -> Field:
        """The file of that name in its own last time folder."""
        # The start fields of an unsolved case must not pass for its flow.
        latest = max(self.times, default=0)
        if latest <= 0:
            raise Missing("The solver wrote no fields.")
        if not foamfile.find(self.times[latest] / name):
            raise Missing(
                f"The case holds no {self.times[latest].relative_to(self.folder)}/{name}."
            )
        return Field.read(self.times[latest] / name)

    @functools.cached_property
    def centres(self) -> Reals:
        """(cells, 3)."""
        faces = geometry.face_geometry(self.points, self.faces)
        return geometry.cell_geometry(self.mesh, *faces)[0].T

    @property
    def points(self) -> Reals:
        return self.mesh.points

    @property
    def faces(self) -> Faces:
        return self.mesh.faces

    @property
    def owner(self) -> Index:
        return self.mesh.owner

    @property
    def neighbour(self) -> Index:
        return self.mesh.neighbour

    @property
    def patches(self) -> Mapping[str, Patch]:
        return self.mesh.patches
