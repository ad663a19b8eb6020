"""A plane cut through any mesh, as triangles for Matplotlib."""

import numpy as np
from matplotlib.tri import Triangulation

from foamwright_service.casekit.case import Missing
from foamwright_service.casekit.foamfile import Index, Reals
from foamwright_service.casekit.mesh import Faces, Mesh


class Section:
    """The cut across `axis`, 0 to 2, at `position`. It is drawn in the two other `axes`.

    section = Section(case.mesh, axis=1, position=0.0)
    axes.tripcolor(section.triangles, section.at_points(case.field("p")), shading="gouraud")
    """

    def __init__(self, mesh: Mesh, axis: int, position: float) -> None:
        self.axes = [each for each in range(3) if each != axis]
        self._mesh = mesh
        corners, self._segments, self._faces = cut(mesh.points, mesh.faces, axis, position)
        if not len(corners):
            raise Missing("The plane of the section misses the mesh.")
        self._corners = corners[:, self.axes]
        # Each cell is a fan of triangles, from the middle of its segments to each of them.
        is_inner = self._faces < len(mesh.neighbour)
        cells = np.concatenate([mesh.owner[self._faces], mesh.neighbour[self._faces[is_inner]]])
        self._sides = np.concatenate([self._segments, self._segments[is_inner]])
        self.cells, self._fan = np.unique(cells, return_inverse=True)
        ends = self._corners[self._sides].mean(axis=1)
        middles = np.column_stack([_means(self._fan, each) for each in ends.T])
        x, y = np.concatenate([self._corners, middles]).T
        self.triangles = Triangulation(
            x, y, np.column_stack([len(corners) + self._fan, self._sides])
        )

    def at_points(self, values: Reals) -> Reals:
        """From a scalar in each of the mesh's cells to one at each point of the triangles."""
        in_cells = values[self.cells]
        at_corners = _means(self._sides.ravel(), np.repeat(in_cells[self._fan], 2))
        return np.concatenate([at_corners, in_cells])

    def outline(self, *patches: str) -> Reals:
        """(segments, 2, 2): where these patches are cut, as a LineCollection takes it."""
        is_on = np.isin(self._faces, self._mesh.faces_of(*patches))
        return np.asarray(self._corners[self._segments[is_on]])


def cut(points: Reals, faces: Faces, axis: int, position: float) -> tuple[Reals, Index, Index]:
    """Where the plane crosses the faces' edges, (n, 3); the segments between those crossings,
    (segments, 2); and each segment's face."""
    is_above = points[:, axis] > position
    above = np.add.reduceat(is_above[faces.vertices], faces.starts[:-1], dtype=int)
    crossed = np.flatnonzero((above > 0) & (above < faces.sizes))
    if not len(crossed):
        return np.empty((0, 3)), np.empty((0, 2), int), crossed
    edges, face = faces.take(crossed).edges()
    is_cut = is_above[edges[:, 0]] != is_above[edges[:, 1]]
    edges, number = np.unique(np.sort(edges[is_cut]), axis=0, return_inverse=True)
    start, end = points[edges.T]
    share = (position - start[:, axis]) / (end[:, axis] - start[:, axis])
    # A face is crossed an even number of times, so its crossings pair off in order.
    return start + share[:, None] * (end - start), number.reshape(-1, 2), crossed[face[is_cut][::2]]


def _means(groups: Index, values: Reals) -> Reals:
    return np.asarray(np.bincount(groups, values) / np.bincount(groups))
