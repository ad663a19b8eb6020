"""STL and OBJ surfaces, as meshers read them: text, binary or gzipped, with named regions."""

import io
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from foamwright_service.casekit import foamfile
from foamwright_service.casekit.foamfile import Index, Reals
from foamwright_service.casekit.mesh import Faces

_STL_VERTEX = re.compile(rb"(?i)(\bvertex)((?:\s+\S+){3})")
_STL_SOLID = re.compile(rb"(?im)^[ \t]*solid\b[ \t]*(\S*)")
_OBJ_VERTEX = re.compile(rb"(?m)^([ \t]*v)((?:[ \t]+\S+){3})")
_STL_HEADER_BYTES = 84
_STL_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("region", "<u2")])


@dataclass(frozen=True, eq=False)
class SurfaceFile:
    """Only its points can be changed. Regions, comments and the order of faces stay as they are.

    surface = SurfaceFile.read(path)
    surface.write(path, 2 * surface.points)
    """

    content: bytes
    is_obj: bool
    points: Reals  # an STL repeats a point for each of its triangles
    faces: Faces
    regions: Mapping[str, Index]  # the numbers of each region's faces

    @classmethod
    def read(cls, path: Path) -> Self:
        content = foamfile.read(path)
        is_obj = path.name.removesuffix(".gz").lower().endswith(".obj")
        if is_obj:
            points = _vertices(_OBJ_VERTEX, content)
            faces, names = _obj_faces(content)
        else:
            points, names = _binary_stl(content) if _is_binary_stl(content) else _text_stl(content)
            faces = Faces.of_sizes(np.full(len(names), 3), np.arange(len(points)))
        if not len(names):
            raise ValueError("it holds no faces")
        labels = np.array(names)
        regions = {name: np.flatnonzero(labels == name) for name in dict.fromkeys(names)}
        return cls(content, is_obj, points, faces, regions)

    def write(self, path: Path, points: Reals) -> None:
        """A mesher works out the normals itself, so those in the file are left alone."""
        if not self.is_obj and _is_binary_stl(self.content):
            facets = np.frombuffer(self.content, _STL_FACET, offset=_STL_HEADER_BYTES).copy()
            facets["corners"] = points.reshape(-1, 3, 3)
            content = self.content[:_STL_HEADER_BYTES] + facets.tobytes()
        else:
            places = (b" %r %r %r" % tuple(point) for point in points.tolist())
            pattern = _OBJ_VERTEX if self.is_obj else _STL_VERTEX
            content = pattern.sub(lambda found: found[1] + next(places), self.content)
        foamfile.replace(foamfile.find(path) or path, content)


def stl_bytes(name: str, triangles: Reals) -> bytes:
    """A binary STL of (n, 3, 3) corners, each anticlockwise from outside."""
    import stl  # it takes a while to load

    solid = stl.Mesh(np.zeros(len(triangles), stl.Mesh.dtype), calculate_normals=False)
    solid.vectors[:] = triangles
    solid.update_normals(update_areas=False, update_centroids=False)
    solid.normals[:] = solid.get_unit_normals()
    content = io.BytesIO()
    solid.save(name, content, mode=stl.Mode.BINARY, update_normals=False)
    # The library's header holds the time, and a result must depend on its design alone.
    return f"Foamwright {name}".encode().ljust(80) + content.getvalue()[80:]


def _is_binary_stl(content: bytes) -> bool:
    """By its length, since some programs open a binary file with the word `solid` too."""
    count = int.from_bytes(content[_STL_HEADER_BYTES - 4 : _STL_HEADER_BYTES], "little")
    return len(content) == _STL_HEADER_BYTES + count * _STL_FACET.itemsize


def _binary_stl(content: bytes) -> tuple[Reals, list[str]]:
    facets = np.frombuffer(content, _STL_FACET, offset=_STL_HEADER_BYTES)
    names = [f"patch{region}" for region in facets["region"].tolist()]
    return facets["corners"].reshape(-1, 3).astype(float), names


def _text_stl(content: bytes) -> tuple[Reals, list[str]]:
    _, *pieces = _STL_SOLID.split(content)
    points = [np.empty((0, 3))]
    names: list[str] = []
    for name, body in zip(pieces[::2], pieces[1::2], strict=True):
        points.append(_vertices(_STL_VERTEX, body))
        names += [name.decode() or "solid"] * (len(points[-1]) // 3)
    return np.concatenate(points), names


def _vertices(pattern: re.Pattern[bytes], content: bytes) -> Reals:
    words = b"".join(numbers for _, numbers in pattern.findall(content)).split()
    return np.array(words, float).reshape(-1, 3)


def _obj_faces(content: bytes) -> tuple[Faces, list[str]]:
    sizes, vertices, names = [], [], []
    name = "patch0"
    points_so_far = 0
    for line in content.splitlines():
        keyword, *words = line.split() or [b""]
        if keyword == b"v":
            points_so_far += 1
        elif keyword == b"g" and words:
            name = words[0].decode()
        elif keyword == b"f":
            # Points count from 1, or back from the latest.
            numbers = [int(word.partition(b"/")[0]) for word in words]
            vertices += [each - 1 if each > 0 else points_so_far + each for each in numbers]
            sizes.append(len(numbers))
            names.append(name)
    return Faces.of_sizes(sizes, np.array(vertices, int)), names
