"""The centres, areas and volumes of a mesh, by the formulas of OpenFOAM's `primitiveMeshTools`.

Vectors are (3, n) here, with a row for each axis, on which NumPy is several times faster.
"""

from collections.abc import Iterator

import numpy as np

from foamwright_service.casekit.foamfile import Index, Reals
from foamwright_service.casekit.mesh import Faces, Mesh

_TINY = 1e-300
_CHUNK = 8192  # faces at a time, which keeps the work in the processor's cache


def face_geometry(points: Reals, faces: Faces) -> tuple[Reals, Reals]:
    """The centre of each face, and its normal with the length of its area. `points` is (n, 3)."""
    coordinates = np.ascontiguousarray(points.T)
    sizes = faces.sizes
    centres = np.empty((3, len(sizes)))
    areas = np.empty((3, len(sizes)))
    for start in range(0, len(sizes), _CHUNK):
        chunk = sizes[start : start + _CHUNK]
        for size in np.flatnonzero(np.bincount(chunk)):
            chosen = start + np.flatnonzero(chunk == size)
            vertices = faces.vertices[faces.starts[chosen] + np.arange(size)[:, None]]
            centres[:, chosen], areas[:, chosen] = _polygons(coordinates.take(vertices, axis=1))
    return centres, areas


def cell_geometry(mesh: Mesh, face_centres: Reals, face_areas: Reals) -> tuple[Reals, Reals]:
    """The centre and the volume of each cell, as sums over pyramids on its faces."""
    count = mesh.cell_count
    sums = np.zeros((4, count))
    for cells, faces, _ in _sides(mesh):
        _add(sums, cells, [*face_centres[:, faces], np.ones(len(cells))])
    apexes = sums[:3] / sums[3]

    sums[:] = 0
    for cells, faces, sign in _sides(mesh):
        heights = face_centres[:, faces] - apexes.take(cells, axis=1)
        pyramids = sign * dot(face_areas[:, faces], heights) / 3
        _add(sums, cells, [*(0.75 * pyramids * heights), pyramids])
    moments, volumes = sums[:3], sums[3]
    apexes += moments / np.where(volumes == 0, 1, volumes)
    return apexes, volumes.copy()


def dot(first: Reals, second: Reals) -> Reals:
    return np.asarray(first[0] * second[0] + first[1] * second[1] + first[2] * second[2])


def cross(first: Reals, second: Reals) -> Reals:
    return np.array(
        [
            first[1] * second[2] - first[2] * second[1],
            first[2] * second[0] - first[0] * second[2],
            first[0] * second[1] - first[1] * second[0],
        ]
    )


def _polygons(corners: Reals) -> tuple[Reals, Reals]:
    """`corners` is (3, size, n). Each polygon is a fan of triangles about its corners' mean."""
    middle = corners.mean(axis=1)
    spokes = corners - middle[:, None]
    following = np.roll(spokes, -1, axis=1)
    normals = cross(spokes, following)
    weights = np.sqrt(dot(normals, normals))
    offset = (weights * (spokes + following)).sum(axis=1) / (3 * weights.sum(axis=0) + _TINY)
    return middle + offset, normals.sum(axis=1) / 2


def _sides(mesh: Mesh) -> Iterator[tuple[Index, slice, int]]:
    """Some faces at a time: the cells on one side of them, and 1 if they point out of those."""
    for cells, sign in [(mesh.owner, 1), (mesh.neighbour, -1)]:
        for start in range(0, len(cells), 8 * _CHUNK):
            faces = slice(start, min(start + 8 * _CHUNK, len(cells)))
            yield cells[faces].astype(np.intp), faces, sign


def _add(sums: Reals, cells: Index, rows: list[Reals]) -> None:
    for total, row in zip(sums, rows, strict=True):
        np.add.at(total, cells, row)
