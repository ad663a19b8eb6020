"""Whether a moved mesh is still sound, by the measures of OpenFOAM's `checkMesh`."""

import functools
from dataclasses import dataclass

import numpy as np

from foamwright_service.casekit import Mesh, geometry
from foamwright_service.casekit.foamfile import Reals
from foamwright_service.casekit.geometry import dot

# A mesh may reach these, or else be a little worse than the user's own.
MOST_NON_ORTHOGONALITY = 75.0
MOST_SKEWNESS = 4.0
_MORE_DEGREES = 5.0
_MORE_SKEWNESS = 1.25

_CHUNK = 16_384
_TINY = 1e-300


@dataclass(frozen=True)
class Quality:
    inverted_cells: int
    inverted_faces: int  # whose pyramid to a cell's centre has a negative volume
    non_orthogonality: float  # the greatest, in degrees
    skewness: float


class Inspector:
    """Judges the user's mesh with its points moved."""

    def __init__(self, mesh: Mesh) -> None:
        self._mesh = mesh

    @functools.cached_property
    def _own(self) -> Quality:
        return quality(self._mesh, self._mesh.points)

    def objection(self, points: Reals) -> str | None:
        """A sentence on why the mesh is unsound, if it is. The user's own mesh is measured only
        when that can decide."""
        moved = quality(self._mesh, points)
        if moved.inverted_cells and moved.inverted_cells > self._own.inverted_cells:
            return f"The shape turns {moved.inverted_cells:,} cells inside out."
        if moved.inverted_faces and moved.inverted_faces > self._own.inverted_faces:
            return f"The shape folds cells over {moved.inverted_faces:,} of their faces."
        angle = moved.non_orthogonality
        if angle > MOST_NON_ORTHOGONALITY and angle > self._own.non_orthogonality + _MORE_DEGREES:
            own = self._own.non_orthogonality
            return f"The shape raises the mesh's non-orthogonality from {own:.0f}° to {angle:.0f}°."
        if moved.skewness > MOST_SKEWNESS and moved.skewness > self._skewness_allowed:
            own = self._own.skewness
            return f"The shape raises the mesh's skewness from {own:.2g} to {moved.skewness:.2g}."
        return None

    @property
    def _skewness_allowed(self) -> float:
        """A mesh that passes checkMesh must go on passing."""
        own = self._own.skewness
        return _MORE_SKEWNESS * own if own > MOST_SKEWNESS else MOST_SKEWNESS


def quality(mesh: Mesh, points: Reals) -> Quality:
    face_centres, areas = geometry.face_geometry(points, mesh.faces)
    centres, volumes = geometry.cell_geometry(mesh, face_centres, areas)
    inner = len(mesh.neighbour)
    chunks = [slice(start, min(start + _CHUNK, inner)) for start in range(0, inner, _CHUNK)]
    chunks += [
        patch.span
        for patch in mesh.patches.values()
        if patch.type != "empty" and not patch.type.startswith("cyclic")
    ]
    inverted = 0
    least_cosine = 1.0
    skewness = 0.0
    for chunk in chunks:
        area = areas[:, chunk]
        to_face = face_centres[:, chunk] - centres.take(mesh.owner[chunk], axis=1)
        near = dot(area, to_face)
        if chunk.start < inner:
            link = centres.take(mesh.neighbour[chunk], axis=1) - face_centres[:, chunk] + to_face
            across = dot(area, link)
            cosines = across / (np.sqrt(dot(area, area) * dot(link, link)) + _TINY)
            least_cosine = min(least_cosine, cosines.min())
            inverted += int(((near < 0) | (across < near)).sum())
            miss = to_face - link * (near / (across + _TINY))
            least_scale = 0.2 * np.sqrt(dot(link, link))
        else:
            inverted += int((near < 0).sum())
            link = area * (near / (dot(area, area) + _TINY))
            miss = to_face - link
            least_scale = 0.4 * np.sqrt(dot(link, link))
        # Skewness is how far the link misses the face's centre, against the face's size that way.
        distances = np.sqrt(dot(miss, miss))
        suspects = np.flatnonzero(distances > np.maximum(skewness * least_scale, _TINY))
        if len(suspects):
            faces = mesh.faces.take(chunk.start + suspects)
            towards = np.repeat(miss[:, suspects] / distances[suspects], faces.sizes, axis=1)
            middles = np.repeat(face_centres[:, chunk.start + suspects], faces.sizes, axis=1)
            reaches = abs(dot(points[faces.vertices].T - middles, towards))
            sizes = np.maximum.reduceat(reaches, faces.starts[:-1])
            scales = np.maximum(sizes, least_scale[suspects]) + _TINY
            skewness = max(skewness, (distances[suspects] / scales).max())
    angle = float(np.degrees(np.arccos(np.clip(least_cosine, -1, 1))))
    return Quality(int(np.count_nonzero(~(volumes > 0))), inverted, angle, float(skewness))
