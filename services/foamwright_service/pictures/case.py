"""A solved case's mesh and last fields, read without OpenFOAM."""

import contextlib
import functools
import gzip
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from foamwright_service.pictures.lists import Lists

Reals = NDArray[np.float64]
Index = NDArray[np.intp]


class Missing(Exception):
    """This evaluation lacks what the picture shows. The message tells the reader why."""


class Patch(NamedTuple):
    type: str
    faces: Index


class Case:
    """Text, binary and compressed files are read. A decomposed case must be reconstructed."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        times = {}
        for child in folder.iterdir():
            with contextlib.suppress(ValueError):
                times[float(child.name)] = child
        self._latest_first = [times[time] for time in sorted(times, reverse=True)]

    def field(self, name: str) -> Reals:
        """The last values written, by cell or by internal face: (n,), or (n, 3) for a vector."""
        # The start fields of an unsolved case must not pass for its flow.
        if not self._latest_first or float(self._latest_first[0].name) <= 0:
            raise Missing("The solver wrote no fields.")
        lists = Lists(_content(self._latest_first[:1], name))
        found = lists.skip_to(rb"internalField\s+(?:nonuniform\s+List<(\w+)>|uniform\s+([^;]+);)")
        if not found:
            raise Missing(f"{name} is not a field.")
        if found[1]:
            return lists.read(found[1].decode())
        value = np.array(found[2].strip(b"() ").split(), float).squeeze()
        count = len(self.neighbour) if b"surface" in lists.header else self.cell_count
        return np.broadcast_to(value, (count, *value.shape))

    @functools.cached_property
    def points(self) -> Reals:
        return Lists(self._mesh_file("points")).read("vector")

    @functools.cached_property
    def faces(self) -> tuple[Index, Index]:
        """`starts` and `vertices`: face i has the points `vertices[starts[i] : starts[i + 1]]`."""
        return Lists(self._mesh_file("faces")).read_faces()

    @functools.cached_property
    def owner(self) -> Index:
        return Lists(self._mesh_file("owner")).read("label")

    @functools.cached_property
    def neighbour(self) -> Index:
        return Lists(self._mesh_file("neighbour")).read("label")

    @functools.cached_property
    def patches(self) -> dict[str, Patch]:
        blocks = re.findall(
            r"(\S+)\s*\{([^{}]*nFaces[^{}]*)\}", self._mesh_file("boundary").decode()
        )
        found = {}
        for name, text in blocks:
            entries = dict(re.findall(r"\b(type|nFaces|startFace)\s+(\w+)\s*;", text))
            faces = int(entries["startFace"]) + np.arange(int(entries["nFaces"]))
            found[name] = Patch(entries["type"], faces)
        return found

    @property
    def cell_count(self) -> int:
        return int(max(self.owner.max(), self.neighbour.max(initial=0))) + 1

    @functools.cached_property
    def centres(self) -> Reals:
        """(cells, 3): the mean of each cell's faces' middles, which is exact for a box."""
        starts, vertices = self.faces
        middles = np.add.reduceat(self.points[vertices], starts[:-1]) / np.diff(starts)[:, None]
        cells = np.concatenate([self.owner, self.neighbour])
        middles = np.concatenate([middles, middles[: len(self.neighbour)]])
        sums = np.column_stack([np.bincount(cells, axis) for axis in middles.T])
        return np.asarray(sums / np.bincount(cells)[:, None])

    def _mesh_file(self, name: str) -> bytes:
        return _content([*self._latest_first, self.folder / "constant"], f"polyMesh/{name}")


def _content(folders: list[Path], name: str) -> bytes:
    for folder in folders:
        if (path := folder / name).is_file():
            return path.read_bytes()
        if (path := folder / f"{name}.gz").is_file():
            return gzip.decompress(path.read_bytes())
    raise Missing(f"The case holds no {folders[-1].name}/{name}.")
