"""A two-dimensional case, in the x–y plane, as triangles for Matplotlib."""

import numpy as np
from matplotlib.tri import Triangulation
from scipy import sparse
from scipy.sparse.linalg import spsolve

from foamwright_service.casekit.case import Case, Missing
from foamwright_service.casekit.foamfile import Index, Reals

_WALL_WEIGHT = 1e3  # against an inner face, so that a wall is a streamline


class Plane:
    """The back of a mesh that is one cell thick. Lengths are multiplied by `scale`.

    plane = Plane(subject.case)
    axes.tricontourf(plane.triangles, plane.at_points(subject.case.field("p")))
    axes.tricontour(plane.triangles, plane.stream_function(), colors="white")
    """

    def __init__(self, case: Case, scale: float = 1.0) -> None:
        self._case = case
        starts, vertices = case.faces
        z = case.points[:, 2]
        self._thickness = float(np.ptp(z))
        is_back = z < (z.min() + z.max()) / 2
        self._number = np.where(is_back, np.cumsum(is_back) - 1, -1)
        faces = self._faces("empty")
        faces = faces[np.logical_and.reduceat(is_back[vertices], starts[:-1])[faces]]
        if len(faces) != case.mesh.cell_count:
            raise Missing("The case is not one cell thick in z, between empty patches.")
        triangles, face = case.faces.take(faces).triangles()
        corners = self._number[triangles[:, [0, 2, 1]]]  # a back face runs clockwise
        self._cells = case.owner[faces[face]].astype(np.intp)
        x, y, _ = scale * case.points[is_back].T
        self.triangles = Triangulation(x, y, corners)

    @property
    def walls(self) -> Reals:
        """(edges, 2, 2): the walls' pieces, as a LineCollection takes them."""
        places = np.column_stack([self.triangles.x, self.triangles.y])
        return np.asarray(places[self._edges(self._faces("wall"))[0]])

    def at_points(self, values: Reals) -> Reals:
        """From a scalar in each cell to the mean of the cells round each point."""
        size = len(self.triangles.x)
        pairs = np.unique(size * self._cells[:, None] + self.triangles.triangles)
        cells, corners = np.divmod(pairs, size)  # once each, though two triangles share a corner
        sums = np.bincount(corners, values[cells], size)
        return np.asarray(sums / np.bincount(corners, minlength=len(sums)).clip(1))

    def stream_function(self) -> Reals:
        """ψ at each point, whose contours are the streamlines; u = ∂ψ/∂y, and the lowest wall is 0.

        Its difference along a face is the solver's own flux `phi` there. Continuity holds only to
        the solver's tolerance, so the differences are met in the least-squares sense.
        """
        inner, face = self._edges(np.arange(len(self._case.neighbour)))
        flux = self._case.field("phi")[face] / np.bincount(face)[face] / self._thickness
        walls, _ = self._edges(self._faces("wall"))
        edges = np.concatenate([inner, walls])
        weights = np.concatenate([np.ones(len(flux)), np.full(len(walls), _WALL_WEIGHT)])
        rows = np.repeat(np.arange(len(edges)), 2)
        size = len(self.triangles.x)
        signed = np.outer(weights, [-1, 1]).ravel()
        along = sparse.csr_array((signed, (rows, edges.ravel())), shape=(len(edges), size))
        normal = along.T @ along + 1e-9 * sparse.eye_array(size)  # ψ is free by a constant
        psi = spsolve(normal.tocsc(), along.T @ np.concatenate([flux, np.zeros(len(walls))]))
        return np.asarray(psi - (psi[walls].min() if len(walls) else psi.min()))

    def _faces(self, kind: str) -> Index:
        return self._case.mesh.faces_of(*self._case.mesh.patches_of_type(kind))

    def _edges(self, faces: Index) -> tuple[Index, Index]:
        """The back edges of side faces, (edges, 2), with the owner on their left; and each one's
        face. A face has several where snappyHexMesh has merged it with its neighbours."""
        ends, face = self._case.faces.take(faces).edges()
        edges = self._number[ends]
        kept = (edges >= 0).all(axis=1)
        return edges[kept], faces[face[kept]]
