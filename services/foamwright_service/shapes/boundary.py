"""The undeformed geometry: every patch of a mesh, or every region of a surface file."""

import functools
import io
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from foamwright_service.casekit import Faces, Mesh, Patch, geometry
from foamwright_service.casekit.foamfile import Index, Reals
from foamwright_service.casekit.surfaces import SurfaceFile

FLAT_TYPES = ("empty", "wedge")
SYMMETRY_TYPES = ("symmetry", "symmetryPlane")
_SAME = 1e-4  # relative; a mesh that is written as text keeps only six digits


@dataclass(frozen=True, eq=False)
class Boundary:
    """A mesh's faces point out of the fluid. A surface file's point either way."""

    points: Reals
    faces: Faces
    patches: Mapping[str, Patch]

    @classmethod
    def of_mesh(cls, mesh: Mesh) -> Self:
        faces = {name: patch.faces for name, patch in mesh.patches.items()}
        entries = {name: patch.entries for name, patch in mesh.patches.items()}
        return cls._gathered(mesh.points, mesh.faces, faces, entries)

    @classmethod
    def of_surface(cls, surface: SurfaceFile) -> Self:
        points, numbers = np.unique(surface.points, axis=0, return_inverse=True)
        faces = Faces(surface.faces.starts, numbers.ravel()[surface.faces.vertices])
        entries = dict.fromkeys(surface.regions, "type wall;")
        return cls._gathered(points, faces, surface.regions, entries)

    @classmethod
    def _gathered(
        cls, points: Reals, faces: Faces, members: Mapping[str, Index], entries: Mapping[str, str]
    ) -> Self:
        patches = {}
        start = 0
        for name, numbers in members.items():
            if len(numbers):
                patches[name] = Patch(slice(start, start + len(numbers)), entries[name])
                start += len(numbers)
        chosen = faces.take(np.concatenate(list(members.values())))
        used, vertices = np.unique(chosen.vertices, return_inverse=True)
        return cls(points[used], Faces(chosen.starts, vertices.astype(np.int32)), patches)

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        with np.load(io.BytesIO(content)) as saved:
            columns = (saved[key].tolist() for key in ("names", "spans", "entries"))
            patches = {
                name: Patch(slice(*span), entries)
                for name, span, entries in zip(*columns, strict=True)
            }
            return cls(saved["points"], Faces(saved["starts"], saved["vertices"]), patches)

    def to_bytes(self) -> bytes:
        content = io.BytesIO()
        np.savez_compressed(
            content,
            points=self.points,
            starts=self.faces.starts,
            vertices=self.faces.vertices,
            names=list(self.patches),
            spans=[(patch.span.start, patch.span.stop) for patch in self.patches.values()],
            entries=[patch.entries for patch in self.patches.values()],
        )
        return content.getvalue()

    def named(self, words: Iterable[str]) -> list[str]:
        """The patches that `words` name: each is a patch, a group or a regular expression."""
        found = []
        for word in words:
            matches = [name for name, each in self.patches.items() if _answers_to(name, each, word)]
            if not matches:
                names = ", ".join(list(self.patches)[:30])
                raise ValueError(f"there is no patch {word} with faces. Choose from: {names}")
            found += matches
        return list(dict.fromkeys(found))

    def of_type(self, *types: str) -> list[str]:
        return [name for name, patch in self.patches.items() if patch.type in types]

    def other_than(self, names: Iterable[str]) -> list[str]:
        """The other patches, without the front and back of a 2-D case."""
        excluded = {*names, *self.of_type(*FLAT_TYPES)}
        return [name for name in self.patches if name not in excluded]

    def face_numbers(self, names: Iterable[str]) -> Index:
        return np.concatenate([np.empty(0, int), *(self.patches[name].faces for name in names)])

    def faces_of(self, names: Iterable[str]) -> Faces:
        return self.faces.take(self.face_numbers(names))

    def points_of(self, names: Iterable[str]) -> Reals:
        return self.points[np.unique(self.faces_of(names).vertices)]

    def areas_of(self, names: Iterable[str]) -> Reals:
        """(faces, 3): each face's normal, with the length of its area."""
        return self.face_geometry[1][self.face_numbers(names)]

    @functools.cached_property
    def face_geometry(self) -> tuple[Reals, Reals]:
        """Each face's centre and area vector, as (faces, 3)."""
        centres, areas = geometry.face_geometry(self.points, self.faces)
        return centres.T, areas.T

    @functools.cached_property
    def size(self) -> float:
        return float(np.ptp(self.points, axis=0).max())

    @functools.cached_property
    def flat(self) -> int | None:
        """The axis along which a 2-D or axisymmetric mesh is one cell thick."""
        return int(self._flat_facing.argmax()) if self._flat_facing.any() else None

    @property
    def is_oddly_flat(self) -> bool:
        """Whether it is 1-D, or 2-D in a tilted plane."""
        _, second, first = np.sort(self._flat_facing)
        return not self.of_type("wedge") and second > _SAME * first

    @functools.cached_property
    def _flat_facing(self) -> Reals:
        """An `empty` patch on a wedge's axis has no area, and so no say."""
        sides = self.of_type("wedge") or self.of_type("empty")
        return np.asarray(abs(self.areas_of(sides)).sum(axis=0))

    @functools.cached_property
    def wedge(self) -> tuple[int, Reals] | None:
        """Of an axisymmetric mesh: the radial axis, and a point on the axis of symmetry."""
        sides = self.of_type("wedge")
        if not sides:
            return None
        normals = np.array([self.areas_of([name]).sum(axis=0) for name in sides])
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        heights = [
            (self.points_of([name]) @ n).mean() for name, n in zip(sides, normals, strict=True)
        ]
        on_axis = np.linalg.lstsq(normals, np.array(heights), rcond=_SAME)[0]
        return int(abs(normals[0]).argsort()[1]), np.asarray(on_axis, float)

    def is_like(self, other: "Boundary") -> bool:
        """Whether the patches have the same sizes and places, however they are numbered."""
        if self.patches.keys() != other.patches.keys():
            return False
        for name, patch in self.patches.items():
            if len(patch.faces) != len(other.patches[name].faces):
                return False
            area, middle, extent = self._summary(name)
            other_area, other_middle, other_extent = other._summary(name)
            length = _SAME * extent.max() + 0.1 * _SAME * abs(middle).max()
            if abs(np.concatenate([middle - other_middle, extent - other_extent])).max() > length:
                return False
            if abs(area - other_area) > _SAME * (area + extent.max() ** 2):
                return False
        return True

    def _summary(self, name: str) -> tuple[float, Reals, Reals]:
        areas = np.linalg.norm(self.areas_of([name]), axis=1) + 1e-300
        middle = np.average(self.face_geometry[0][self.patches[name].span], axis=0, weights=areas)
        return areas.sum(), middle, np.ptp(self.points_of([name]), axis=0)


def flattened(vectors: Reals, flat: int | None) -> Reals:
    """In the plane of a 2-D case."""
    return vectors if flat is None else vectors * (np.arange(3) != flat)


def _answers_to(name: str, patch: Patch, word: str) -> bool:
    groups = re.findall(r"[^\s()]+", (patch.entry("inGroups") or "").partition("(")[2])
    if word in (name, *groups):
        return True
    try:
        return bool(re.fullmatch(word, name))
    except re.error:
        return False
