"""A polyMesh: points, faces between cells, and patches."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from foamwright_service.casekit import dictionary, foamfile
from foamwright_service.casekit.foamfile import Index, Reader, Reals


class Faces(NamedTuple):
    """Face i has the points `vertices[starts[i] : starts[i + 1]]`, anticlockwise from outside
    its owner."""

    starts: Index
    vertices: Index

    @classmethod
    def of_sizes(cls, sizes: ArrayLike, vertices: ArrayLike) -> Self:
        """Each face takes the next `sizes[face]` of the flattened `vertices`."""
        return cls(np.concatenate([[0], np.cumsum(sizes)]).astype(np.int32), np.ravel(vertices))

    @property
    def sizes(self) -> Index:
        return np.diff(self.starts)

    def take(self, chosen: Index) -> Self:
        """The faces with these numbers, in this order."""
        sizes = self.starts[chosen + 1] - self.starts[chosen]
        shifts = self.starts[chosen] - (np.cumsum(sizes) - sizes)
        places = np.repeat(shifts, sizes) + np.arange(sizes.sum())
        return self.of_sizes(sizes, self.vertices[places])

    def edges(self) -> tuple[Index, Index]:
        """(edges, 2) points, going round each face in turn; and each edge's face."""
        following = np.arange(1, len(self.vertices) + 1)
        following[self.starts[1:] - 1] = self.starts[:-1]
        ends = np.column_stack([self.vertices, self.vertices[following]])
        return ends, np.repeat(np.arange(len(self.sizes)), self.sizes)

    def triangles(self) -> tuple[Index, Index]:
        """(triangles, 3) points, a fan about each face's first; and each triangle's face."""
        ends, face = self.edges()
        first = self.vertices[self.starts[face]]
        kept = (ends != first[:, None]).all(axis=1)
        return np.column_stack([first, ends])[kept], face[kept]


@dataclass(frozen=True)
class Patch:
    span: slice  # of the mesh's faces
    entries: str  # as in the `boundary` file, such as "type wall;", without the span

    @property
    def type(self) -> str:
        return self.entry("type") or "patch"

    @property
    def faces(self) -> Index:
        return np.arange(self.span.start, self.span.stop)

    def entry(self, key: str) -> str | None:
        return dictionary.lookup(self.entries, key)


@dataclass(frozen=True, eq=False)
class Mesh:
    """The internal faces come first. Every face has an `owner` cell, and those a `neighbour`.

    mesh = Mesh.read(case / "constant/polyMesh")
    wall = mesh.points[mesh.faces.take(mesh.patches["wall"].faces).vertices]
    """

    points: Reals
    faces: Faces
    owner: Index
    neighbour: Index
    patches: Mapping[str, Patch]

    @classmethod
    def read(cls, *folders: Path) -> Self:
        """Each file comes from the first of the polyMesh folders that has it."""

        def holder(name: str) -> Path:
            return next((each for each in folders if foamfile.find(each / name)), folders[-1])

        faces = Faces(*Reader(foamfile.read(holder("faces") / "faces")).read_faces())
        owner = Reader(foamfile.read(holder("owner") / "owner")).read("label")
        neighbour = Reader(foamfile.read(holder("neighbour") / "neighbour")).read("label")
        neighbour = neighbour[neighbour >= 0]  # old meshes list -1 for each boundary face
        points = read_points(holder("points"))
        return cls(points, faces, owner, neighbour, read_patches(holder("boundary")))

    def write(self, folder: Path) -> None:
        write_points(folder, self.points)
        lists = (foamfile.encode(each, "label") for each in self.faces)
        foamfile.write(folder / "faces", "faceCompactList", *lists)
        foamfile.write(folder / "owner", "labelList", foamfile.encode(self.owner, "label"))
        foamfile.write(folder / "neighbour", "labelList", foamfile.encode(self.neighbour, "label"))
        blocks = "".join(
            f"{name} {{ {patch.entries} nFaces {patch.span.stop - patch.span.start}; "
            f"startFace {patch.span.start}; }}\n"
            for name, patch in self.patches.items()
        )
        boundary = f"{len(self.patches)}\n(\n{blocks})\n"
        foamfile.write(folder / "boundary", "polyBoundaryMesh", boundary.encode(), binary=False)

    @property
    def cell_count(self) -> int:
        return int(max(self.owner.max(initial=-1), self.neighbour.max(initial=-1))) + 1

    def faces_of(self, *names: str) -> Index:
        """The numbers of these patches' faces."""
        return np.concatenate([np.empty(0, int), *(self.patches[name].faces for name in names)])

    def patches_of_type(self, *types: str) -> list[str]:
        return [name for name, patch in self.patches.items() if patch.type in types]


def read_points(folder: Path) -> Reals:
    """(points, 3), from a polyMesh folder."""
    return Reader(foamfile.read(folder / "points")).read("vector")


def write_points(folder: Path, points: ArrayLike) -> None:
    foamfile.write(folder / "points", "vectorField", foamfile.encode(points, "vector"))


def read_patches(folder: Path) -> dict[str, Patch]:
    """The patches of a polyMesh folder, in order."""
    reader = Reader(foamfile.read(folder / "boundary"))
    text = re.sub(r"(?s)//[^\n]*|/\*.*?\*/", "", reader.content[reader.position :].decode())
    text = text[text.index("(") + 1 : text.rindex(")")]
    patches = {}
    for name, block in dictionary.entries(text).items():
        entries = {key: each.value(text) for key, each in dictionary.entries(text, block).items()}
        start = int(entries.pop("startFace"))
        span = slice(start, start + int(entries.pop("nFaces")))
        lines = [
            f"{key} {value}{'' if value[:1] == '{' else ';'}" for key, value in entries.items()
        ]
        patches[name] = Patch(span, " ".join(lines))
    return patches


def write_zones(path: Path, zones: Mapping[str, ArrayLike]) -> None:
    """`path` ends in cellZones or faceZones. Each zone is the numbers of its cells or faces."""
    kind = path.name.removesuffix("Zones").encode()
    body = [b"%d\n(\n" % len(zones)]
    for name, members in zones.items():
        listed = b"%bLabels List<label> %b;" % (kind, foamfile.encode(members, "label"))
        if kind == b"face":
            listed += b" flipMap List<bool> %d(%b);" % (np.size(members), bytes(np.size(members)))
        body.append(b"%b { type %bZone; %b }\n" % (name.encode(), kind, listed))
    foamfile.write(path, "regIOobject", *body, b")\n")
